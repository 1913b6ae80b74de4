package scaleup

import (
	"slices"
	"sort"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
)

// The limits of the search for the fewest nodes.
const (
	// mostRounds is how often nodes are added before the search gives up.
	mostRounds = 10
	// trimSteps is the share of the budget for taking nodes away again.
	trimSteps = 30_000_000
	// manyNodes is where each try is so costly that a total which has failed is not tried again in another mix.
	manyNodes = 20
)

// Try says whether some pods are sure to fit with a plan's nodes, but for the demands that are ignored.
// If they are not, it gives those that some run leaves over.
type Try func(plan Plan, ignored map[int]bool) (left []scheduler.Unscheduled, isSure bool)

// Needed is new nodes with which every pod is sure to fit, but those of the demands that no new node takes.
type Needed struct {
	Plan     Plan
	Hopeless map[int]bool
	// IsFound is false if the search gave up, and IsLeast if it stopped before it had tried to spare each node.
	IsFound, IsLeast bool
}

// Fewest packs the pods that were left over on new nodes, tries those, and then takes away what it can.
// The templates have the preferred first.
func (c *Catalog) Fewest(left []scheduler.Unscheduled, templates []Template, try Try) Needed {
	return c.fewest(left, templates, try, limits{})
}

// limits keeps a search to the nodes that autoscalers may add. Its zero value allows any.
type limits struct {
	// allow says whether a plan may have one more node.
	allow func(Plan, Template) bool
	// mayExceed goes beyond what is allowed for a pod that finds no node within it.
	mayExceed bool
}

func (l limits) forbid(plan Plan, t Template) bool {
	return l.allow != nil && !l.mayExceed && !l.allow(plan, t)
}

// fewest with limits finds only a plan that holds every pod.
func (c *Catalog) fewest(left []scheduler.Unscheduled, templates []Template, try Try, limits limits) Needed {
	budget, n := left[0].Snapshot.Budget, Needed{Hopeless: map[int]bool{}}
	var before int
	for round := 0; !n.IsFound; round++ {
		more := n.Plan
		before = n.Plan.Total()
		if len(left) > 0 {
			more = c.pack(left, templates, n.Hopeless, limits, n.Plan)
		}
		// The scheduler spreads other pods over new nodes too, so what packing needs may fall short again and again.
		for _, nodes := range more {
			count := nodes.Count << max(round-1, 0)
			isTooMany := func(added int) bool {
				return limits.forbid(n.Plan.With(nodes.Template, added), nodes.Template)
			}
			n.Plan = n.Plan.With(nodes.Template, sort.Search(count, isTooMany))
		}
		isStuck := limits.allow != nil && (len(n.Hopeless) > 0 || n.Plan.Total() == before)
		if isStuck || round == mostRounds || n.Plan.Total() > MostNodes || budget.IsSpent() {
			return Needed{}
		}
		left, n.IsFound = try(n.Plan, n.Hopeless)
	}
	n.IsLeast = budget.Within(trimSteps, func() { n.trim(budget, try, before) })
	return n
}

// pack returns the new nodes that hold some pods, beside those planned already, and marks the demands that none can.
func (c *Catalog) pack(
	left []scheduler.Unscheduled, templates []Template, hopeless map[int]bool, limits limits, planned Plan,
) (plan Plan) {
	s := left[0].Snapshot
	defer s.Revert(s.Mark())
	// Those that wait for a deletion are in another snapshot, and have their turn in a later round.
	left = slices.DeleteFunc(slices.Clone(left), func(u scheduler.Unscheduled) bool { return u.Snapshot != s })
	demands := make([]scheduler.Demand, len(left))
	for i, u := range left {
		demands[i] = scheduler.Demand{Pod: u.Pod, Count: u.Count}
	}
	packer := Packer{Catalog: c, Policy: scheduler.Packing(scheduler.Fullest), Templates: templates}
	packer.limits, packer.planned = limits, planned
	run := packer.Pack(s, demands)
	for _, u := range run.Unscheduled {
		hopeless[left[u.Demand].Demand] = true
	}
	for _, placed := range run.Placed {
		if t, isNew := packer.Added[placed.Node]; isNew && !hopeless[left[placed.Demand].Demand] {
			plan = plan.With(t, 1)
			delete(packer.Added, placed.Node)
		}
	}
	return plan
}

// trim lowers each count as far as it goes, from the last to be added. Some plan of tooFew nodes has failed.
func (n *Needed) trim(budget *scheduler.Budget, try Try, tooFew int) {
	for _, own := range slices.Backward(n.Plan) {
		canSpare := func(count int) bool {
			fewer := n.Plan.With(own.Template, -count)
			if budget.IsSpent() || len(fewer)+len(n.Hopeless) == 0 {
				return false
			}
			_, isSure := try(fewer, n.Hopeless)
			return isSure
		}
		least, most := 0, own.Count
		switch {
		case tooFew >= manyNodes:
			most = min(most, n.Plan.Total()-tooFew-1)
		case canSpare(1): // packing has often found the least already
			least = 1
		default:
			continue
		}
		spare := least + sort.Search(most-least, func(i int) bool { return !canSpare(least + i + 1) })
		n.Plan = n.Plan.With(own.Template, -spare)
	}
}
