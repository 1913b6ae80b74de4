package reservation

import (
	"math"
	"math/bits"
)

const (
	core int64 = 1000 // millicores
	mib  int64 = 1 << 20
	gib  int64 = 1 << 30

	unbounded int64 = math.MaxInt64

	// Rates are in parts per million, so that tiers need no floating point.
	whole   = 1_000_000
	percent = whole / 100
)

// Amounts holds one figure for each resource that a kubelet can reserve.
type Amounts struct {
	CPUMillis    int64
	MemoryBytes  int64
	StorageBytes int64 // ephemeral storage
}

func (a Amounts) notNegative() Amounts {
	return Amounts{max(a.CPUMillis, 0), max(a.MemoryBytes, 0), max(a.StorageBytes, 0)}
}

// sum adds amounts that are not negative, stopping at the largest int64.
func sum(amounts ...int64) int64 {
	var total int64
	for _, amount := range amounts {
		total += min(amount, unbounded-total)
	}
	return total
}

// product multiplies amounts that are not negative, stopping at the largest int64.
func product(a, b int64) int64 {
	if b != 0 && a > unbounded/b {
		return unbounded
	}
	return a * b
}

func floorTo(amount, unit int64) int64 { return amount - amount%unit }

// A tier takes its rate of whatever lies between the tier before it and upTo, like a tax band.
type tier struct{ upTo, rate int64 }

type tiers []tier

// of sums the tiers' shares of amount and rounds down once, to a multiple of unit.
func (ts tiers) of(amount, unit int64) int64 {
	var total, millionths int64
	ts.each(amount, func(share, remainder int64) {
		total += share
		millionths += remainder
	})
	return floorTo(total+millionths/whole, unit)
}

// ofEachFloored rounds every tier's share down before summing.
func (ts tiers) ofEachFloored(amount, unit int64) int64 {
	var total int64
	ts.each(amount, func(share, _ int64) { total += floorTo(share, unit) })
	return total
}

func (ts tiers) each(amount int64, visit func(share, millionths int64)) {
	var from int64
	for _, t := range ts {
		if amount <= from {
			return
		}
		high, low := bits.Mul64(uint64(min(amount, t.upTo)-from), uint64(t.rate))
		share, millionths := bits.Div64(high, low, whole)
		visit(int64(share), int64(millionths))
		from = t.upTo
	}
}

// standardCPU is GKE's CPU schedule, which EKS, ACK and OpenShift adopted.
var standardCPU = tiers{
	{1 * core, 6 * percent},
	{2 * core, 1 * percent},
	{4 * core, 0.5 * percent},
	{unbounded, 0.25 * percent},
}

// standardMemory is GKE's memory schedule. Its users disagree on the size of a gigabyte.
func standardMemory(gigabyte int64) tiers {
	return tiers{
		{4 * gigabyte, 25 * percent},
		{8 * gigabyte, 20 * percent},
		{16 * gigabyte, 10 * percent},
		{128 * gigabyte, 6 * percent},
		{unbounded, 2 * percent},
	}
}
