package fit

import (
	"cmp"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
)

// ReasonsCutShort is the cause for an answer whose nodes do not name every workload that lacks room.
const ReasonsCutShort finding.Cause = "reasons_cut_short"

// mostExplained keeps the size of an answer from following workloads times nodes.
const mostExplained = 20

// fillTogether shows several workloads, or a DaemonSet, at their own replica counts.
func (a *Answer) fillTogether(d *scheduler.Decision, candidates []*candidate) {
	a.Together = true
	run := cmp.Or(d.Complete, d.Shown)
	type podOn struct{ demand, node int }
	isPlaced := map[podOn]bool{}
	for _, placed := range run.Placed {
		a.Nodes[placed.Node].Fits += placed.Count
		a.Nodes[placed.Node].Placed += placed.Count
		isPlaced[podOn{placed.Demand, placed.Node}] = true
	}
	limits := a.explainShortfalls(candidates, run.Unscheduled, func(i int) []int {
		demand := run.Unscheduled[i].Demand
		hasItsPod := func(node int) bool { return isPlaced[podOn{demand, node}] }
		return slices.DeleteFunc(slices.Clone(candidates[demand].targets), hasItsPod)
	})
	for i, c := range candidates {
		if run.Counts[i] < c.Replicas && limits[i] == "" {
			limits[i] = Quota
		}
		a.add(c, run.Counts[i], limits[i])
	}
	a.FitsAtLeast = a.Fits
}

// explainShortfalls says on each node what keeps the pods that are left over off it, and returns each candidate's
// limit. For the i-th of those pods, onlyOn has the nodes that it is meant for, or nil if any will do.
func (a *Answer) explainShortfalls(
	candidates []*candidate, unscheduled []scheduler.Unscheduled, onlyOn func(i int) []int,
) []Reason {
	limits, failures := make([]Reason, len(candidates)), make([][]workloadFailures, len(a.Nodes))
	everyNode := make([]int, len(a.Nodes))
	for node := range everyNode {
		everyNode[node] = node
	}
	for i, left := range unscheduled {
		cycle, nodes := left.Snapshot.NewCycle(left.Pod), onlyOn(i)
		if nodes == nil {
			nodes = everyNode
		}
		var tally scheduler.Tally
		for _, node := range nodes {
			if tally.Add(node, cycle.Status(node)); i < mostExplained {
				failures[node] = append(failures[node],
					workloadFailures{candidates[left.Demand].String(), cycle.Failures(node)})
			}
		}
		limits[left.Demand] = tally.Reason()
	}
	for node := range a.Nodes {
		a.Nodes[node].block(failures[node]...)
	}
	if short := int64(len(unscheduled)); short > mostExplained {
		a.Findings = append(a.Findings, finding.AdviceIncomplete.About(ReasonsCutShort.Counting(mostExplained, short)))
	}
	return limits
}
