package fit

import (
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scaleup"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
)

// addNodes offers the pools that need the fewest new nodes.
func (s *remedySearch) addNodes(base trial) (found []trial) {
	if slices.ContainsFunc(s.short, func(i int) bool { return s.candidates[i].EveryNode }) {
		return nil
	}
	try := func(plan scaleup.Plan, hopeless map[int]bool) ([]scheduler.Unscheduled, bool) {
		if len(hopeless) > 0 {
			return nil, true // such a plan is no remedy, so the search may end
		}
		t := base
		t.added = plan
		return s.findUnscheduled(t)
	}
	left, _ := try(nil, nil)
	if len(left) == 0 {
		return nil
	}
	var pods []*scheduler.Pod
	for _, one := range left {
		pods = append(pods, one.Pod)
	}
	templates := s.catalog.TemplatesFor(s.snapshot, pods...)
	for _, pool := range s.snapshot.View.Books.Pools {
		isOfAnotherPool := func(t scaleup.Template) bool { return s.catalog.Pool(t) != pool.Name }
		needed := s.catalog.Fewest(left, slices.DeleteFunc(slices.Clone(templates), isOfAnotherPool), try)
		if needed.IsFound && len(needed.Hopeless) == 0 && len(needed.Plan) > 0 &&
			s.catalog.IsUnderCeilings(needed.Plan) {
			t := base
			t.added = needed.Plan
			found = append(found, t)
		}
	}
	slices.SortStableFunc(found, func(a, b trial) int { return a.added.Total() - b.added.Total() })
	found = found[:min(len(found), mostAlternatives)]
	for i := range found {
		found[i] = s.describeNodes(found[i])
	}
	return found
}

// describeNodes names no zone if the nodes could all be in any one of their pool's.
func (s *remedySearch) describeNodes(t trial) trial {
	first, described := t.added[0].Template, t.added
	allIn := func(zone string) scaleup.Plan {
		return scaleup.Plan{{Template: scaleup.Template{Like: first.Like, Zone: zone}, Count: t.added.Total()}}
	}
	failsIn := func(other scaleup.Template) bool {
		moved := t
		moved.added = allIn(other.Zone)
		return !s.passes(moved)
	}
	if !slices.ContainsFunc(s.catalog.Largest(s.catalog.Pool(first)), failsIn) {
		described = allIn("")
	}
	for _, nodes := range s.catalog.Describe(described) {
		t = t.with(Change{Action: AddNodes, Pool: nodes.Pool, Zone: nodes.Zone, Count: int64(nodes.Count),
			Like: nodes.Like})
	}
	return t
}
