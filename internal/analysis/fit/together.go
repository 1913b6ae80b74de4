package fit

import (
	"fmt"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/placement"
)

const unmodelledOrder = "the order of scheduling: the pods fit in some orders, and the scheduler may take another"

// mostExplained keeps the size of an answer from following workloads times nodes.
const mostExplained = 20

// shortfall is a workload for whose next pod no node has room.
type shortfall struct {
	name   string
	placer *placement.Placer
	// wanted is nil unless the workload is a DaemonSet, and then has the nodes that lack its pod.
	wanted map[int]bool
}

func (s shortfall) wants(node int) bool { return s.wanted == nil || s.wanted[node] }

// fillTogether places several workloads, or a DaemonSet, at their own replica counts.
func (a *Answer) fillTogether(world *placement.World, candidates []*candidate) {
	demands := make([]placement.Demand, len(candidates))
	for i, c := range candidates {
		demands[i] = c.demand()
	}
	arrangement := world.Arrange(demands)
	a.Together = true
	var explained []shortfall
	var short int
	for i, c := range candidates {
		placed := arrangement.Counts[i]
		var limit Reason
		if placed < c.Replicas {
			s := newShortfall(arrangement, i, c)
			limit = s.limit(len(a.Nodes), c.allowed-placed)
			// Where the API server is what stops a workload, no node is to blame.
			if placed < c.allowed {
				short++
				explained = append(explained, s)[:min(short, mostExplained)]
			}
		}
		a.add(c, placed, limit)
		for _, step := range arrangement.Placed[i] {
			a.Nodes[step.Node].Fits += step.Count
			a.Nodes[step.Node].Placed += step.Count
		}
		for _, what := range appendNew(slices.Clip(c.unmodelled), arrangement.Unmodelled[i]...) {
			if c.Replicas > 0 {
				a.Unmodelled = append(a.Unmodelled, c.String()+": "+what)
			}
		}
	}
	a.FitsAtLeast = a.Fits
	a.addOutcome(arrangement.Outcome)
	if short > mostExplained {
		const format = "The nodes' reasons cover the first %d of the %d workloads that lack room."
		a.Notes = append(a.Notes, fmt.Sprintf(format, mostExplained, short))
	}
	a.blockNodes(explained)
}

func (a *Answer) addOutcome(outcome placement.Outcome) {
	if outcome == placement.DependsOnOrder {
		a.Unmodelled = append(a.Unmodelled, unmodelledOrder)
	}
	a.unproven = outcome == placement.NotFound
}

func newShortfall(arrangement *placement.Arrangement, i int, c *candidate) shortfall {
	s := shortfall{name: c.String(), placer: arrangement.World.NewPlacer(c.replica)}
	if c.EveryNode {
		s.wanted = map[int]bool{}
		for _, node := range arrangement.OpenNodes(i, c.demand()) {
			s.wanted[node] = true
		}
	}
	return s
}

// limit is what stops the next pod, given how many more the API server would let be created.
func (s shortfall) limit(nodes int, allowed int64) Reason {
	var tally roomTally
	for node := range nodes {
		if s.wants(node) {
			tally.add(0, s.placer.Limit(node))
		}
	}
	_, limit := tally.result(allowed)
	return limit
}

func (a *Answer) blockNodes(shortfalls []shortfall) {
	for node := range a.Nodes {
		var workloads []workloadFailures
		for _, s := range shortfalls {
			if s.wants(node) {
				workloads = append(workloads, workloadFailures{s.name, s.placer.Failures(node)})
			}
		}
		a.Nodes[node].block(workloads...)
	}
}
