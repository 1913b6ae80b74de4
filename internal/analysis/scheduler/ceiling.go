package scheduler

import (
	"math"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
)

// The reason and cause of a node that has room, but only beyond the percentage of LimitRequests.
const (
	MaxRequested Reason = "max_requested"

	OverCeiling finding.Cause = "over_ceiling"
)

// DefaultMaxRequested leaves a node room for a surge, or for a pod that grows.
const DefaultMaxRequested = 90

// LimitRequests keeps new pods from filling any node's cpu or memory beyond a percentage of allocatable.
// The scheduler has no such filter: it is for a plan that is to leave room to spare.
func (s *Snapshot) LimitRequests(percent int64) { s.maxRequested, s.columns = percent, nil }

// Headroom is the part of an amount that is beyond a percentage of LimitRequests.
func Headroom(allocatable, percent int64) int64 {
	if percent == 0 {
		return 0
	}
	return allocatable - (allocatable/100*percent + allocatable%100*percent/100)
}

type ceilingFilter struct {
	stateless
	resources *resourceFilter
	percent   int64
}

func (c *Cycle) hasCeiling() bool { return c.snapshot.maxRequested != 0 && !c.pod.IgnoresCeiling }

// isOverCeiling is the filter's answer for a node that has the resources, which a scan can afford for every node.
func (c *Cycle) isOverCeiling(node int) bool {
	cpu, memory := &c.byResources.cpu, &c.byResources.memory
	return cpu.spare[node] < cpu.requested || memory.spare[node] < memory.requested
}

func newCeilingFilter(c *Cycle) Filter {
	if !c.hasCeiling() {
		return nil
	}
	return &ceilingFilter{resources: &c.byResources, percent: c.snapshot.maxRequested}
}

// room leaves a node that is simply full to the filter of resources.
func (f *ceilingFilter) room(node int, most int64) (int64, Status) {
	room := int64(math.MaxInt64)
	for _, n := range [...]need{f.resources.cpu, f.resources.memory} {
		switch free := n.spare[node]; {
		case free < n.requested:
			room = 0
		case most == 1:
			room = min(room, 1)
		case n.requested > 0:
			room = min(room, free/n.requested)
		}
	}
	if room == 0 && !f.resources.mayHold(node) {
		room = 1
	}
	return room, Status{Reason: MaxRequested}
}

func (f *ceilingFilter) explain(int) []Failure {
	return failure(MaxRequested, OfLoad, OverCeiling.Counting(f.percent))
}

func (f *ceilingFilter) couple(c *coupling) { c.isContested = true }
