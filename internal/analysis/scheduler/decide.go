package scheduler

import (
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// The causes of Decide's findings.
const (
	CannotAllFit    finding.Cause = "cannot_all_fit"
	FitInSomeOrders finding.Cause = "fit_in_some_orders"
	NotRuledOut     finding.Cause = "not_ruled_out"
	TooFewTrials    finding.Cause = "too_few_trials"
)

// Decision says whether a problem's pods are sure to find nodes.
type Decision struct {
	// Problem is the one that was decided. Its pods may have room that AssumeTheBest gave them.
	*Problem
	Findings finding.List
	// Shown is the run to show: the first with all the old pods gone at once that leaves some over, or else the usual.
	Shown *Run
	// Failed is a run that leaves pods over, and Complete one that does not. Either may be nil.
	Failed, Complete *Run
	// Stalls has the Stalled pods of each trial that has any.
	Stalls [][]*kube.PodFacts
	// Victims is the pods that Findings names as pushed out.
	Victims []Victim
	// GrowablePools lists the autoscaled pools whose new nodes would take some of the pods that are left over.
	GrowablePools []string
}

// Decide goes from the cheap to the costly: a proof that any order works, a proof that none does, trials, new nodes,
// and preemption. A no stands only if it holds with the best assumed of what cannot be seen.
// It leaves the snapshot as it was.
func (p *Problem) Decide() *Decision {
	d := p.decide()
	if !d.Findings.Has(finding.NoRoom) {
		return d
	}
	hopeful, isChanged := *p, false
	hopeful.Demands = slices.Clone(p.Demands)
	for _, left := range d.Failed.Unscheduled {
		best := p.Snapshot.AssumeTheBest(p.Demands[left.Demand].Pod)
		isChanged = isChanged || best != p.Demands[left.Demand].Pod
		hopeful.Demands[left.Demand].Pod = best
	}
	if !isChanged {
		return d
	}
	if best := hopeful.decide(); !best.Findings.Has(finding.NoRoom) {
		return best
	}
	return d
}

func (p *Problem) decide() *Decision {
	d := &Decision{Problem: p, Shown: p.Try(Usual())}
	d.Findings = d.Shown.Gaps
	var doubt finding.Cause
	if len(d.Shown.Unscheduled) == 0 {
		d.Complete = d.Shown
		doubt = d.checkEveryOrder()
	} else {
		d.Failed = d.Shown
		d.Complete, doubt = p.findPlacement(d.Failed)
	}
	if d.Failed != nil {
		doubt = d.lookForHelp(doubt)
	}
	if doubt != "" {
		d.addDoubt(doubt)
	}
	if d.Failed == nil {
		d.checkRivals()
	}
	d.checkCeiling()
	return d
}

// addDoubt adds the finding for what placement alone has left open.
func (d *Decision) addDoubt(doubt finding.Cause) {
	code := finding.SearchIncomplete
	switch doubt {
	case CannotAllFit:
		code = finding.NoRoom
	case FitInSomeOrders:
		code = finding.DependsOnOrder
	}
	var objects []finding.Object
	if d.Failed != nil {
		for _, left := range d.Failed.Unscheduled {
			if claim := d.Failed.missedDisks[left.Demand]; claim != "" && doubt == FitInSomeOrders {
				d.Findings = append(d.Findings, code.About(MayMissItsDisk.With(claim), d.subject(left.Demand)))
				continue
			}
			objects = append(objects, d.subject(left.Demand))
		}
	}
	for i := 0; i < len(d.Demands) && d.Failed == nil; i++ {
		objects = append(objects, d.subject(i))
	}
	d.Findings.Add(code, doubt.With(), objects)
}

func (p *Problem) subject(demand int) finding.Object {
	return p.Snapshot.SubjectOf(p.Demands[demand].Pod)
}

// findPlacement is for a run that has left pods over. It finds another that does not, or shows that there is none.
func (p *Problem) findPlacement(failed *Run) (complete *Run, doubt finding.Cause) {
	if p.isShort(failed, false, shortfall.isRuledOut) {
		return nil, CannotAllFit
	}
	if complete = p.pack(); complete != nil {
		return complete, FitInSomeOrders
	}
	isImpossible := p.isShort(failed, false, func(f shortfall) (isImpossible bool) {
		complete, isImpossible = f.search()
		return isImpossible
	})
	switch {
	case isImpossible:
		return nil, CannotAllFit
	case complete != nil && len(p.Deleted) == 0:
		return complete, FitInSomeOrders
	case complete != nil:
		return nil, FitInSomeOrders // the search has seen the pods of one stage only
	}
	return nil, NotRuledOut
}
