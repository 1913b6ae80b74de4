package check

import (
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/disruption"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/peak"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/shrink"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// What the simulations find.
const (
	ZoneLeavesPods  finding.Cause = "zone_leaves_pods"
	ZoneIsNotBorne  finding.Cause = "zone_is_not_borne"
	WorkloadIsShort finding.Cause = "workload_is_short"
	NodesCouldGo    finding.Cause = "nodes_could_go"
	NodesWouldSave  finding.Cause = "nodes_would_save"
	PeakIsTooLarge  finding.Cause = "peak_is_too_large"
)

// settles notes the gaps of an answer, and reports whether it is a no.
func (r *run) settles(result finding.Result) (isNo bool) {
	if result.Verdict != finding.CannotTell {
		return result.Verdict == finding.TooFew
	}
	for _, f := range result.Deciding() {
		if f.Code != finding.UnreadKind {
			f = finding.Assumption.About(NotSettled.With(string(f.Code)))
		}
		r.gaps = append(r.gaps, f)
	}
	return false
}

// findBudgets leaves out those of operators, which are meant to allow nothing until a node is cordoned.
func (r *run) findBudgets() {
	var findings finding.List
	findings, r.err = disruption.BudgetsInTheWay(r.ctx, r.view)
	r.gaps = findings.Only(finding.UnreadKind)
	isListed := sets.New[finding.Object]()
	for _, f := range slices.Concat(findings.Only(finding.BudgetBlocks), findings.Only(finding.BudgetMayBlock)) {
		if !isListed.Has(f.Objects[0]) {
			isListed.Insert(f.Objects[0])
			r.add(warningIf(f.Code == finding.BudgetBlocks), 0, f)
		}
	}
}

func (r *run) findZoneLosses() {
	zones := sets.New[string]()
	for _, node := range r.view.Books.Nodes {
		zones.Insert(node.Zone)
	}
	if r.doesNotApply = len(zones.Delete("")) < 2; r.doesNotApply {
		return
	}
	question := disruption.Question{Event: disruption.Lose, Quick: true}
	if r.zones, r.err = disruption.AskEach(r.ctx, r.view, question, "zone"); r.err != nil {
		return
	}
	for _, loss := range r.zones.Scenarios {
		// A workload that is down until somebody deletes the Nodes has not borne the loss.
		if !loss.Deciding().Has(finding.AwaitsNodeDeletion) && !r.settles(loss.Result) {
			continue
		}
		detail := ZoneIsNotBorne.With(string(loss.Findings[0].Code))
		if len(loss.Unplaced) > 0 && loss.Verdict == finding.TooFew {
			detail = ZoneLeavesPods.Counting(int64(len(loss.Unplaced)))
		}
		r.add(Info, 0, finding.CannotLoseZone.About(detail, finding.Object{Kind: "Zone", Name: *loss.Value}))
	}
}

func (r *run) findPeak() {
	answer, err := disruption.AskPeak(r.ctx, r.view, disruption.Question{Scale: peak.Max, Quick: true})
	if errors.Is(err, peak.ErrTooManyPods) {
		r.gaps = finding.List{finding.Assumption.About(PeakIsTooLarge.With())}
		return
	}
	if r.err = err; err != nil {
		return
	}
	if r.doesNotApply = answer.Findings.Has(finding.NothingScales); r.doesNotApply || !r.settles(answer.Result) {
		return
	}
	for _, w := range answer.Scaled {
		if w.Fits < w.To {
			detail := WorkloadIsShort.Counting(w.Fits, w.To)
			r.add(Info, float64(w.To-w.Fits), finding.PeakDoesNotFit.About(detail, w.Object))
		}
	}
	if len(r.found) == 0 {
		r.gaps = finding.List{finding.Assumption.About(NotSettled.With(string(answer.Findings[0].Code)))}
	}
}

func (r *run) findSpareNodes() {
	answer, err := shrink.Ask(r.ctx, r.view, shrink.Question{Quick: true})
	if r.err = err; err != nil {
		return
	}
	if r.settles(answer.Result); answer.Verdict != finding.Enough || len(answer.Removable) == 0 {
		return
	}
	detail := NodesCouldGo.With()
	if saving := answer.Saving; saving.Known() {
		detail = NodesWouldSave.With(saving.PerHour.HumanMonthlyIn(answer.Currency)).
			Counting(saving.Unpriced)
	}
	r.add(Info, 0, finding.SpareNodes.About(detail, finding.Named(kube.Node.Name, answer.Removable...)...))
}
