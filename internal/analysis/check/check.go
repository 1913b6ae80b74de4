// Package check asks the other analyses about a cluster, and ranks what they find. It has no rule of its own:
// where an alert covers the same thing, the threshold and the severity are that alert's.
package check

import (
	"cmp"
	"context"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/breakdown"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/disruption"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/peak"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// Purposes says what the view must have read. It must also have every pod.
const Purposes = kube.ForUsage | peak.Purposes

// Severity is an alert's label of that name.
type Severity string

// The severities.
const (
	Critical Severity = "critical"
	Warning  Severity = "warning"
	Info     Severity = "info"
)

// Severities has the gravest first.
func Severities() []Severity { return []Severity{Critical, Warning, Info} }

// Compare is negative if the severity is the graver.
func (s Severity) Compare(other Severity) int {
	return slices.Index(Severities(), s) - slices.Index(Severities(), other)
}

// Finding is all the findings with one code and severity.
type Finding struct {
	Code     finding.Code
	Severity Severity
	Accepted bool
	// Parts has the worst first. Each has one object, but for nodes that could go.
	Parts finding.List
}

// Objects is those of all the parts.
func (f *Finding) Objects() (objects []finding.Object) {
	for _, part := range f.Parts {
		objects = append(objects, part.Objects...)
	}
	return objects
}

// Unchecked is a check that could not be made, or not in full.
type Unchecked struct {
	Code finding.Code
	// Gaps says why. One that decides is something that was needed, and refused or left out of the file.
	Gaps finding.List
}

// Question is what Ask needs besides a view.
type Question struct {
	// Packings is the view's.
	Packings []ledger.Packing
	// WasRefused says that the server refused something, or failed. Otherwise missing usage is taken to mean that the
	// cluster has no metrics-server.
	WasRefused bool
	// Progress may be nil.
	Progress func(done, total int)
}

// Answer is the result of Ask. A check that does not apply, such as that of zones in a cluster with one, is in none of
// its lists.
type Answer struct {
	// Findings has the gravest first, and the accepted last.
	Findings  []Finding
	Passed    []finding.Code
	Unchecked []Unchecked
	// Summary is the report by pool.
	Summary *breakdown.Result
	// Zones is nil unless the loss of each was simulated.
	Zones *disruption.Each
}

// run is one check of one cluster.
type run struct {
	Question
	ctx  context.Context
	view *state.View

	found []found
	gaps  finding.List
	// doesNotApply is for a cluster that has nothing of the kind.
	doesNotApply bool
	zones        *disruption.Each
	err          error
}

// found is a finding with its severity. Among those with the same, a higher weight comes first.
type found struct {
	finding.Finding
	severity Severity
	weight   float64
}

func (r *run) add(severity Severity, weight float64, f finding.Finding) {
	r.found = append(r.found, found{f, severity, weight})
}

// addWorstOf keeps one of the findings about a single object.
func (r *run) addWorstOf(own *run) {
	if len(own.found) > 0 {
		r.found = append(r.found, slices.MaxFunc(own.found, lighter))
	}
}

func lighter(a, b found) int { return cmp.Compare(a.weight, b.weight) }

// probe is one row of the table of checks.
type probe struct {
	code finding.Code
	ask  func(*run)
	// needsPods marks one that says nothing without them, and movesPods one that needs every node too.
	needsPods, movesPods bool
}

// probes is in the order in which findings of one severity are shown.
func probes() []probe {
	return []probe{
		{code: finding.NodeDanger, ask: (*run).findDanger},
		{code: finding.PodsPending, ask: (*run).findPending, needsPods: true},
		{code: finding.QuotaSpent, ask: (*run).findSpentQuotas},
		{code: finding.NearCeiling, ask: (*run).findPoolsNearCeiling, needsPods: true},
		{code: finding.PoolNearlyFull, ask: (*run).findFullPools, needsPods: true},
		{code: finding.BudgetBlocks, ask: (*run).findBudgets, needsPods: true},
		{code: finding.CannotLoseNode, ask: (*run).findNodeLosses, needsPods: true, movesPods: true},
		{code: finding.CannotLoseZone, ask: (*run).findZoneLosses, needsPods: true, movesPods: true},
		{code: finding.PeakDoesNotFit, ask: (*run).findPeak, needsPods: true, movesPods: true},
		{code: finding.SystemOverReservation, ask: (*run).findSmallReservations, needsPods: true},
		{code: finding.ReservationDrift, ask: (*run).findDrift},
		{code: finding.SpareNodes, ask: (*run).findSpareNodes, needsPods: true, movesPods: true},
	}
}

// Codes has one for each check.
func Codes() (codes []finding.Code) {
	for _, p := range probes() {
		codes = append(codes, p.code)
	}
	return codes
}

// Why a check was not made.
const (
	NodesAreHidden finding.Cause = "nodes_are_hidden"
	UsageIsUnknown finding.Cause = "usage_is_unknown"
	NotJudged      finding.Cause = "not_judged"
	NotSettled     finding.Cause = "not_settled"
)

// Ask makes every check. They run side by side, since each reads only the view.
func Ask(ctx context.Context, view *state.View, question Question) (*Answer, error) {
	all := probes()
	runs, ended := make([]run, len(all)), make(chan struct{})
	for i, p := range all {
		runs[i] = run{Question: question, ctx: ctx, view: view}
		go func() {
			runs[i].ask(p)
			ended <- struct{}{}
		}()
	}
	for done := range all {
		if <-ended; question.Progress != nil {
			question.Progress(done+1, len(all))
		}
	}
	a := &Answer{Passed: []finding.Code{}, Summary: breakdown.Summarize(view, breakdown.OfAllocatable)}
	for i, r := range runs {
		if r.err != nil {
			return nil, r.err
		}
		a.add(all[i].code, &r)
	}
	slices.SortStableFunc(a.Findings, func(x, y Finding) int {
		if x.Accepted == y.Accepted {
			return x.Severity.Compare(y.Severity)
		} else if x.Accepted {
			return 1
		}
		return -1
	})
	return a, nil
}

func (r *run) ask(p probe) {
	switch {
	case p.needsPods && !r.view.Books.Known.Pods:
		r.gaps = finding.List{finding.UnreadWhole(kube.Pod)}
	case p.movesPods && !r.view.NodeSelector.Empty():
		r.gaps = finding.List{finding.Assumption.About(NodesAreHidden.With())}
	default:
		p.ask(r)
	}
}

func (a *Answer) add(code finding.Code, r *run) {
	accept := r.view.Config.Accept
	slices.SortStableFunc(r.found, func(x, y found) int { return lighter(y, x) })
	for _, one := range r.found {
		for _, part := range accept.Split(one.Finding) {
			at := slices.IndexFunc(a.Findings, func(f Finding) bool {
				return f.Code == part.Code && f.Severity == one.severity && f.Accepted == part.Accepted
			})
			if at < 0 {
				like := Finding{Code: part.Code, Severity: one.severity, Accepted: part.Accepted}
				at, a.Findings = len(a.Findings), append(a.Findings, like)
			}
			a.Findings[at].Parts = append(a.Findings[at].Parts, part)
		}
	}
	switch a.Zones = cmp.Or(r.zones, a.Zones); {
	case len(r.gaps) > 0:
		a.Unchecked = append(a.Unchecked, Unchecked{code, r.gaps.Judge(accept).Findings})
	case len(r.found) == 0 && !r.doesNotApply:
		a.Passed = append(a.Passed, code)
	}
}

// Open leaves out the findings that are accepted.
func (a *Answer) Open() []Finding {
	return slices.DeleteFunc(slices.Clone(a.Findings), func(f Finding) bool { return f.Accepted })
}

// Count is how many open findings have a severity.
func (a *Answer) Count(severity Severity) int {
	return len(slices.DeleteFunc(a.Open(), func(f Finding) bool { return f.Severity != severity }))
}

// Reaches reports whether some open finding is at least so grave.
func (a *Answer) Reaches(severity Severity) bool {
	return slices.ContainsFunc(a.Open(), func(f Finding) bool { return f.Severity.Compare(severity) <= 0 })
}

// IsIncomplete reports whether something that a check needs could not be read.
func (a *Answer) IsIncomplete() bool {
	return slices.ContainsFunc(a.Unchecked, func(u Unchecked) bool {
		return slices.ContainsFunc(u.Gaps, finding.Finding.Decides)
	})
}
