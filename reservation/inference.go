package reservation

import (
	"cmp"
	"fmt"
	"slices"
)

// Inference says how an input to the memory formula that no Node shows was
// found. The zero value means that none was needed.
type Inference struct {
	Method Method
	// Value is a nominal size in bytes or a count of pods, as Method says.
	Value int64
}

// Method is a way of finding a formula's hidden input.
type Method uint8

// The methods. The two that are estimated or assumed occur only on nodes that
// match no rule, whose expected reservation is then approximate.
const (
	NotInferred             Method = iota
	NominalFromInstanceType        // the instance type's name gives the size
	NominalSolved                  // a plausible size just above capacity gives the reservation
	NominalEstimated               // the likeliest size for the capacity
	ENIPodsFromCapacity            // the node's pod capacity gives the reservation
	ENIPodsSolved                  // another plausible ENI limit gives it
	ENIPodsAssumed                 // no limit gives it, so the pod capacity stands in
)

// String describes the inference in a phrase, and is empty if there was none.
func (i Inference) String() string {
	switch i.Method {
	case NominalFromInstanceType:
		return fmt.Sprintf("nominal memory of %dMi, from the instance type", i.Value/mib)
	case NominalSolved:
		return fmt.Sprintf("nominal memory of %dMi, solved from the reservation", i.Value/mib)
	case NominalEstimated:
		return fmt.Sprintf("nominal memory of %dMi, estimated from capacity", i.Value/mib)
	case ENIPodsFromCapacity:
		return fmt.Sprintf("reserved for %d pods, the node's pod capacity", i.Value)
	case ENIPodsSolved:
		return fmt.Sprintf("reserved for an ENI limit of %d pods, solved from the reservation", i.Value)
	case ENIPodsAssumed:
		return fmt.Sprintf("ENI limit assumed to be the node's pod capacity, %d", i.Value)
	}
	return ""
}

// unconfirmed is the inference when the node's memory did not confirm it.
func (i Inference) unconfirmed() Inference {
	switch i.Method {
	case NominalSolved:
		i.Method = NominalEstimated
	case ENIPodsFromCapacity:
		i.Method = ENIPodsAssumed
	}
	return i
}

// withNominalSizes lists m at every size that it may have been sold as, the
// likeliest first. Sizes come in steps of 256Mi up to 16Gi and of 1Gi beyond,
// except for a provider's odd ones.
func withNominalSizes(m machine, oddMiB ...int64) []machine {
	const largestMachine = 64 << 10 * gib
	reported := m.capacity.MemoryBytes
	if reported == 0 || reported > largestMachine {
		return []machine{m}
	}
	// Firmware and the kernel typically keep 1.7% and 100Mi. The bound is over twice that.
	likeliest := reported + reported*17/1000 + 100*mib
	largest := reported + min(reported/8, reported/25+384*mib)

	var sizes []int64
	for size := floorTo(largest, 256*mib); size >= reported; size -= 256 * mib {
		if size <= 16*gib || size%gib == 0 {
			sizes = append(sizes, size)
		}
	}
	for _, size := range oddMiB {
		if size*mib >= reported && size*mib <= largest {
			sizes = append(sizes, size*mib)
		}
	}
	if len(sizes) == 0 {
		sizes = append(sizes, floorTo(reported, mib))
	}
	distance := func(size int64) int64 { return max(size-likeliest, likeliest-size) }
	slices.SortStableFunc(sizes, func(a, b int64) int { return cmp.Compare(distance(a), distance(b)) })

	machines := make([]machine, len(sizes))
	for i, size := range sizes {
		m.nominalMemory, m.inference = size, Inference{NominalSolved, size}
		machines[i] = m
	}
	return machines
}
