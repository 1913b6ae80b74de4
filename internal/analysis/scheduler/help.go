package scheduler

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// The causes of room that the snapshot does not show.
const (
	AutoscalerAdds finding.Cause = "autoscaler_adds"
	SelectorHides  finding.Cause = "selector_hides"
)

// lookForHelp asks what new nodes, hidden nodes and preemption could do for the pods that are left over.
// It adds their findings, and returns the doubt that remains.
func (d *Decision) lookForHelp(doubt finding.Cause) finding.Cause {
	preemptors, areVictimsKnown := map[int]bool{}, true
	for _, left := range d.Failed.Unscheduled {
		if pod := d.Demands[left.Demand].Pod; d.Snapshot.MayPreempt(pod) {
			preemptors[left.Demand] = true
			areVictimsKnown = areVictimsKnown && d.Snapshot.View.HasPodsBelow(pod.Facts.Priority)
		}
	}
	var elsewhere finding.List
	firm := d.Problem
	if doubt != FitInSomeOrders {
		if firm, elsewhere = d.withoutThoseHelpedElsewhere(preemptors); firm != d.Problem {
			doubt = firm.judgeAlone()
		}
	}
	isNo := func() bool { return doubt == CannotAllFit && firm.failsEvenWithPreemption(preemptors) }
	if len(preemptors) > 0 && areVictimsKnown && !isNo() {
		run := d.Try(Usual().Preempting())
		if len(run.Unscheduled) == 0 {
			d.GrowablePools = nil
			return d.checkPreemption(run)
		}
		// Only now is it known which of the pods could push any others out.
		if !d.Snapshot.Budget.IsSpent() {
			maps.DeleteFunc(preemptors, func(demand int, _ bool) bool {
				return !slices.ContainsFunc(run.Victims, func(v Victim) bool { return v.Demand == demand })
			})
		}
		if doubt == CannotAllFit && len(preemptors) > 0 && !isNo() {
			d.Victims, doubt = run.Victims, NotRuledOut
			elsewhere = append(elsewhere, JudgeVictims(run.Victims)...)
		}
	}
	if doubt == CannotAllFit {
		doubt = firm.judgeWithoutPlaceholders()
	}
	if doubt != CannotAllFit {
		d.Findings = append(d.Findings, elsewhere...)
	}
	return doubt
}

// judgeWithoutPlaceholders is the last test of a no. Nobody misses a placeholder, and once one pod has pushed it out,
// any other may take the rest of its room.
func (p *Problem) judgeWithoutPlaceholders() finding.Cause {
	s, highest := p.Snapshot, int32(math.MinInt32)
	for _, demand := range p.Demands {
		if demand.Count > 0 && !demand.Pod.NeverPreempts() {
			highest = max(highest, demand.Pod.Facts.Priority)
		}
	}
	defer s.Revert(s.Mark())
	if !s.removePodsBelow(min(highest, kube.OrdinaryPriority)) {
		return CannotAllFit
	}
	return cmp.Or(p.judgeAlone(), FitInSomeOrders)
}

// withoutThoseHelpedElsewhere is the problem without the demands that may find room which the snapshot does not show.
// It has a finding for those of them that were left over. If there are none at all, it is the same problem.
func (d *Decision) withoutThoseHelpedElsewhere(preemptors map[int]bool) (firm *Problem, findings finding.List) {
	view, leftIn := d.Snapshot.View, map[int]*Snapshot{}
	for _, left := range d.Failed.Unscheduled {
		leftIn[left.Demand] = left.Snapshot
	}
	var growing []finding.Object
	firm = d.without(func(i int) bool {
		var pools []string
		var mayGrow bool
		if d.Autoscaler != nil {
			pools, mayGrow = d.Autoscaler(cmp.Or(leftIn[i], d.Snapshot), i)
		}
		isHidden := !d.OnlyTheseNodes && !d.Demands[i].Pod.isConfinedTo(view.NodeSelector)
		mayPreempt := preemptors[i] && !view.HasPodsBelow(d.Demands[i].Pod.Facts.Priority)
		switch {
		case leftIn[i] == nil:
		case mayGrow:
			growing, d.GrowablePools = append(growing, d.subject(i)), append(d.GrowablePools, pools...)
		case isHidden:
			findings = append(findings,
				finding.NodesHidden.About(SelectorHides.With(view.NodeSelector.String()), d.subject(i)))
		case mayPreempt:
			findings = append(findings, finding.Preempts.About(VictimsNotKnown.With(), d.subject(i)))
		}
		return mayGrow || isHidden || mayPreempt
	})
	d.GrowablePools = slices.Compact(slices.Sorted(slices.Values(d.GrowablePools)))
	findings.Add(finding.NeedsNewNodes, AutoscalerAdds.With(strings.Join(d.GrowablePools, ", ")), growing)
	if len(findings) == 0 {
		// Those that were placed can still make way for the others, once they have room elsewhere.
		findings.Add(finding.DependsOnOrder, FitInSomeOrders.With(),
			[]finding.Object{d.subject(d.Failed.Unscheduled[0].Demand)})
		if firm == d.Problem {
			findings = nil
		}
	}
	return firm, findings
}

// without is the problem with no replicas of some demands, or else the same problem.
func (p *Problem) without(isDropped func(demand int) bool) *Problem {
	less := p
	for i, demand := range p.Demands {
		if demand.Count == 0 || !isDropped(i) {
			continue
		}
		if less == p {
			less = new(*p)
			less.Demands = slices.Clone(p.Demands)
		}
		less.Demands[i].Count, less.Demands[i].Replaces = 0, nil
	}
	return less
}

// judgeAlone is the doubt about a part of a problem. It is empty if the usual run leaves none of its pods over.
func (p *Problem) judgeAlone() (doubt finding.Cause) {
	if run := p.Try(Usual()); len(run.Unscheduled) > 0 {
		_, doubt = p.findPlacement(run)
	}
	return doubt
}

// failsEvenWithPreemption proves that the pods which cannot preempt do not fit, or that those up to some priority do
// not even once every lower pod has gone.
func (p *Problem) failsEvenWithPreemption(preemptors map[int]bool) bool {
	const mostPriorities = 4
	if p.without(func(i int) bool { return preemptors[i] }).judgeAlone() == CannotAllFit {
		return true
	}
	s := p.Snapshot
	var priorities []int32
	for i := range preemptors {
		priorities = append(priorities, p.Demands[i].Pod.Facts.Priority)
	}
	priorities = slices.Compact(slices.Sorted(slices.Values(priorities)))
	defer s.Revert(s.Mark())
	return slices.ContainsFunc(priorities[:min(len(priorities), mostPriorities)], func(priority int32) bool {
		s.removePodsBelow(priority)
		lower := p.without(func(i int) bool { return preemptors[i] && p.Demands[i].Pod.Facts.Priority > priority })
		return lower.isShort(lower.Try(Usual()), true, func(f shortfall) bool {
			if f.isRuledOut() {
				return true
			}
			_, isImpossible := f.search()
			return isImpossible
		})
	})
}

func (s *Snapshot) removePodsBelow(priority int32) (hasRemoved bool) {
	for node := range s.viewNodes {
		if !s.Nodes[node].IsClosed && s.Nodes[node].LowestPriority < priority {
			for _, pod := range s.lowerPods(node, priority) {
				s.RemovePod(pod)
				hasRemoved = true
			}
		}
	}
	return hasRemoved
}

// checkPreemption is for pods that all find nodes in the usual run, once they may push others out.
func (d *Decision) checkPreemption(usual *Run) (doubt finding.Cause) {
	isHarmless := func(victims []Victim) bool {
		return !slices.ContainsFunc(JudgeVictims(victims), finding.Finding.Decides)
	}
	d.Victims = usual.Victims
	failed, areEnough := d.runTrials(true, func(run *Run) {
		if isHarmless(d.Victims) && (len(d.Victims) == 0 || !isHarmless(run.Victims)) {
			d.Victims = run.Victims
		}
	})
	d.Findings = slices.Concat(d.Findings, usual.Gaps, JudgeVictims(d.Victims))
	switch {
	case failed != nil:
		return FitInSomeOrders
	case !areEnough:
		return TooFewTrials
	case isHarmless(d.Victims):
		d.Shown, d.Complete, d.Failed = usual, usual, nil
	}
	return ""
}
