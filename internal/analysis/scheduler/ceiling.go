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

// LimitRequests keeps new pods from filling any node's cpu or memory beyond a percentage of allocatable.
// The scheduler has no such filter: it is for a plan that is to leave room to spare.
func (s *Snapshot) LimitRequests(percent int64) { s.maxRequested = percent }

type ceilingFilter struct {
	stateless
	resources *resourceFilter
	percent   int64
}

func newCeilingFilter(c *Cycle) Filter {
	if c.snapshot.maxRequested == 0 {
		return nil
	}
	return &ceilingFilter{resources: &c.byResources, percent: c.snapshot.maxRequested}
}

// room leaves a node that is simply full to the filter of resources.
func (f *ceilingFilter) room(node int, _ int64) (int64, Status) {
	room := int64(math.MaxInt64)
	for _, n := range [...]need{f.resources.cpu, f.resources.memory} {
		allocatable := n.allocatable[node]
		ceiling := allocatable/100*f.percent + allocatable%100*f.percent/100
		switch free := n.unrequested[node] - (allocatable - ceiling); {
		case free < 0:
			room = 0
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
