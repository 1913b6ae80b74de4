package scheduler

import (
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
)

// Outcome is the part of a Decision that says which pods are left over, and not why.
type Outcome struct {
	// LeftOver is that of the run which the Decision shows.
	LeftOver []Unscheduled
	Gaps     finding.List
	// IsSure says that today's nodes take the pods in every order.
	IsSure bool
	// NeedsTrials marks an outcome that only the trials, which were not run, can settle.
	NeedsTrials bool
	// FailsAsUsual says that even the usual run leaves pods over.
	FailsAsUsual bool
}

// Foresee is quicker than Decide: it places no pod where there is a proof of room, and proves no "no". Without trials
// it is also quick where the pods fit only just. It leaves the snapshot as it was.
func (p *Problem) Foresee(withTrials bool) Outcome {
	var gaps finding.List
	if p.proveRoom(func(c *Cycle) { gaps = append(gaps, c.Gaps()...) }) {
		return Outcome{Gaps: gaps, IsSure: true}
	}
	d := &Decision{Problem: p, Shown: p.Try(Usual())}
	failsAsUsual := len(p.LeftOver(d.Shown)) > 0
	if !failsAsUsual {
		if !withTrials && len(p.Demands) > 1 {
			return Outcome{Gaps: d.Shown.Gaps, NeedsTrials: true}
		}
		if doubt := d.checkEveryOrder(); d.Failed == nil {
			return Outcome{Gaps: d.Shown.Gaps, IsSure: doubt == ""}
		}
	}
	if p.mayShowAnotherRun(d.Shown) {
		d = p.Decide()
	}
	return Outcome{LeftOver: p.LeftOver(d.Shown), Gaps: d.Shown.Gaps, FailsAsUsual: failsAsUsual}
}

// mayShowAnotherRun reports whether preemption, or room that cannot be seen, may spare Decide a run that has failed.
func (p *Problem) mayShowAnotherRun(failed *Run) bool {
	s, left := p.Snapshot, p.LeftOver(failed)
	if slices.ContainsFunc(left, func(u Unscheduled) bool { return s.AssumeTheBest(u.Pod) != u.Pod }) {
		return true
	}
	return slices.ContainsFunc(left, func(u Unscheduled) bool { return s.MayPreempt(u.Pod) }) &&
		len(p.LeftOver(p.Try(Usual().Preempting()))) == 0
}
