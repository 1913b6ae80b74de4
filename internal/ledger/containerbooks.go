package ledger

import (
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// ContainerBooks is one container's part of a pod, in the form of a pod, so that the same sums apply.
type ContainerBooks struct {
	// Container is empty for the rest of the pod.
	Container string
	PodBooks
}

// ByContainer splits a pod, which must have its Parts, among the containers that keep running. A last part has
// the rest, if any: overhead, pod-level resources, and what init containers ask for beyond the others.
// The parts add up to the pod, so a pod-level limit caps those of the containers. The price is its node's.
func (p PodBooks) ByContainer(price *NodePrice) []ContainerBooks {
	rest := p.part("", slices.Clone(p.Requirements))
	rest.sample, rest.reported = p.sample, p.reported
	var parts []ContainerBooks
	for _, container := range p.Details.Parts.Containers {
		if container.Role == kube.InitContainer {
			continue
		}
		part := p.part(container.Name, take(rest.Requirements, container.Requirements))
		isIts := func(usage kube.ContainerUsage) bool { return usage.Name == container.Name }
		at := slices.IndexFunc(p.ContainerReadings, isIts)
		if p.reported && at >= 0 {
			usage := p.ContainerReadings[at]
			part.sample, part.reported = sample{cpuNanos: usage.CPUNanos, memory: usage.Memory}, true
			rest.sample.cpuNanos = max(rest.sample.cpuNanos-part.sample.cpuNanos, 0)
			rest.sample.memory = max(rest.sample.memory-part.sample.memory, 0)
		}
		parts = append(parts, part)
	}
	rest.Requirements = slices.DeleteFunc(rest.Requirements, func(r kube.Requirement) bool {
		return r.Requested == 0 && r.Limit == 0
	})
	if len(rest.Requirements) > 0 || rest.sample.cpuNanos > 0 || rest.sample.memory > 0 {
		parts = append(parts, rest)
	}
	if p.Node != "" {
		shareCost(p.Cost, price, parts)
	}
	return parts
}

func (p PodBooks) part(container string, requirements kube.Requirements) ContainerBooks {
	facts := *p.PodFacts
	facts.Requirements = requirements
	return ContainerBooks{Container: container, PodBooks: PodBooks{PodFacts: &facts}}
}

// take takes what is wanted out of what is left, as far as that goes.
func take(left, wanted kube.Requirements) kube.Requirements {
	var taken kube.Requirements
	for i := range left {
		part := wanted.Of(left[i].Resource)
		part.Requested, part.Limit = min(part.Requested, left[i].Requested), min(part.Limit, left[i].Limit)
		left[i].Requested -= part.Requested
		left[i].Limit -= part.Limit
		if part.Requested > 0 || part.Limit > 0 {
			taken = append(taken, part)
		}
	}
	return taken
}

// shareCost leaves what is lost in rounding with the last part.
func shareCost(whole amount.Cost, price *NodePrice, parts []ContainerBooks) {
	for i := range parts {
		parts[i].Cost = whole
		if i < len(parts)-1 {
			parts[i].Cost.PerHour = min(price.Of(parts[i].Requirements).PerHour, whole.PerHour)
			whole.PerHour -= parts[i].Cost.PerHour
		}
	}
}
