package disruption

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/eviction"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/nearest"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/origin"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scaleup"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// UpgradeQuestion asks whether a pool can be rolled.
type UpgradeQuestion struct {
	// Pool may be empty if the cluster has only one.
	Pool string
	// Strategy, MaxSurge and MaxUnavailable may be left to the nodes' platform.
	Strategy                 Strategy
	MaxSurge, MaxUnavailable *intstr.IntOrString
	// Add, NoScaleUp and Progress are as in a Question. Progress starts again for each remedy that is tried.
	Add       []Addition
	NoScaleUp bool
	Progress  func(done, total int)
}

// UpgradeAnswer is the result of AskUpgrade.
type UpgradeAnswer struct {
	finding.Result
	Pool string `json:"pool"`
	Settings
	// Nodes counts the nodes to upgrade, and PeakNodes the most that the pool has at once.
	Nodes         int  `json:"nodes"`
	PeakNodes     int  `json:"peakNodes"`
	PassesCeiling bool `json:"passesCeiling"`
	// Steps is one order that the platform may choose. It ends with the first step that sticks.
	Steps []Step `json:"steps"`
	// Unplaced and Workloads are those of the last step.
	Unplaced  []UnplacedPod      `json:"unplaced"`
	Workloads []UnplacedWorkload `json:"-"`
	Budgets   []eviction.Budget  `json:"budgets"`
	Added     []scaleup.NewNodes `json:"added"`
	ScaleUp   []scaleup.ScaleUp  `json:"scaleUp"`
	// Remedies has changes of which each alone gives every pod a node. The Budgets must be loosened as well.
	Remedies []Remedy `json:"remedies"`
	origin.Origin
}

// Step is the nodes that are drained together.
type Step struct {
	Nodes   []string        `json:"nodes"`
	Verdict finding.Verdict `json:"verdict"`
}

// The causes of an upgrade's findings.
const (
	UpgradeMayStick    finding.Cause = "upgrade_may_stick"
	UpgradeOftenSticks finding.Cause = "upgrade_often_sticks"
	SurgeZoneMatters   finding.Cause = "surge_zone_matters"
	UpgradePreempts    finding.Cause = "upgrade_preempts"
	MovesAreNotTracked finding.Cause = "moves_are_not_tracked"
	SurgePassesCeiling finding.Cause = "surge_passes_ceiling"
)

// AskUpgrade rolls a pool as its platform would. The view must have every pod, and eviction.Purposes.
func AskUpgrade(ctx context.Context, view *state.View, q UpgradeQuestion) (*UpgradeAnswer, error) {
	u, err := newUpgrade(ctx, view, q)
	if err != nil {
		return nil, err
	}
	a := &UpgradeAnswer{
		Pool: u.pool.Name, Settings: u.Settings, Nodes: len(u.members()), Added: u.catalog.Describe(u.added),
		ScaleUp: []scaleup.ScaleUp{}, Remedies: []Remedy{}, Origin: origin.Of(view),
	}
	r := u.rehearse(nil)
	var ofPlacement, findings finding.List
	if r.stuck != nil {
		if findings = u.removeSparePods(); len(findings) > 0 {
			r = u.rehearse(nil)
		}
	}
	if r.stuck != nil {
		r, ofPlacement = u.explain(r)
		o := u.catalog.Resolve(ofPlacement, u.leftInWhole(r), u.whole.replacements(),
			u.try(func(u *upgrade, plan scaleup.Plan) { u.scaledUp = plan }))
		if ofPlacement = o.Findings; len(o.Plan) > 0 {
			u.scaledUp, a.ScaleUp = o.Plan, o.ScaleUp
			r = u.rehearse(nil)
		}
	}
	findings = slices.Concat(ofPlacement, findings, r.findings, u.judgePods(a), u.addPeak(a))
	if r.stuck != nil {
		a.Remedies = u.remedies(r)
	}
	a.Result = findings.Judge(view.Config.Accept)
	u.addSteps(a, r, ofPlacement.Judge(view.Config.Accept).Verdict)
	return a, ctx.Err()
}

func newUpgrade(ctx context.Context, view *state.View, q UpgradeQuestion) (*upgrade, error) {
	s, err := newSimulator(ctx, view, Question{Event: Drain, Add: q.Add, NoScaleUp: q.NoScaleUp, Progress: q.Progress})
	if err != nil {
		return nil, err
	}
	u := &upgrade{simulator: s, rivals: view.Pods[""], demandOf: map[*kube.PodFacts]int{}}
	if u.pool, err = nearest.PoolOrOnly(view.Books, q.Pool); err != nil {
		return nil, err
	}
	if u.largest = s.catalog.Largest(u.pool.Name); len(u.largest) == 0 {
		return nil, fmt.Errorf("the pool %s has no node that could be upgraded", u.pool.Name)
	}
	u.smallest = slices.Clone(u.largest)
	for _, t := range s.catalog.Shapes() {
		if s.catalog.Pool(t) == u.pool.Name {
			u.smallest[slices.IndexFunc(u.smallest, func(own scaleup.Template) bool { return own.Zone == t.Zone })] = t
		}
	}
	var nodes []int
	for _, node := range u.pool.Nodes {
		index, _ := s.snapshot.NodeIndex(node.Name)
		nodes = append(nodes, index)
	}
	slices.Sort(nodes)
	u.whole = s.newScenario(nodes, nil)
	u.whole.addEvenly()
	u.added = u.whole.added
	// A Job that has retries left for one node's pods gets them back, even if it has too few for the whole pool's.
	var replaced []*kube.PodFacts
	isPinned := sets.New(u.whole.pinned...)
	for _, node := range nodes {
		replaced = append(replaced, slices.DeleteFunc(s.rules.Evict(s.evictedFrom(node)).Replaced, isPinned.Has)...)
	}
	u.whole.demands = s.rules.Replacements(replaced)
	for i, demand := range u.whole.demands {
		for _, pod := range demand.Replaces {
			u.demandOf[pod] = i
		}
	}
	u.Settings, err = q.settle(u.pool, len(u.members()), len(u.largest))
	return u, err
}

// removeSparePods takes the placeholders out of the cluster, since the others would push them out.
func (u *upgrade) removeSparePods() finding.List {
	isOrdinary := func(d scheduler.Demand) bool { return !d.Pod.Facts.IsPlaceholder() }
	if !slices.ContainsFunc(u.whole.demands, isOrdinary) ||
		slices.ContainsFunc(u.whole.demands, func(d scheduler.Demand) bool { return d.Pod.NeverPreempts() }) {
		return nil
	}
	var spare []scheduler.Victim
	for _, node := range u.view.Books.Nodes {
		for _, pod := range u.view.Pods[node.Name] {
			if pod.IsPlaceholder() && !pod.ComesWithNode() {
				spare = append(spare, scheduler.Victim{PodFacts: pod})
				u.snapshot.RemovePod(pod)
				delete(u.demandOf, pod)
			}
		}
	}
	return scheduler.JudgeVictims(spare)
}

// explain has the findings for a rehearsal that stuck. If only waiting pods were in the way, it goes on without them,
// and returns the rehearsal that sticks even so, if there is one.
func (u *upgrade) explain(r *rehearsal) (shown *rehearsal, findings finding.List) {
	rivals := r.stuck.Contenders()
	if len(rivals) == 0 || !r.stuck.IsSureToFit() {
		return r, u.explainStuck(r)
	}
	findings.Add(finding.PendingPodsCompete, scheduler.RivalsTakeRoom.With(), finding.Pods(rivals))
	alone := *u
	alone.rivals = nil
	again := alone.rehearse(nil)
	if again.stuck == nil {
		r.findings = again.findings
		return r, findings
	}
	return again, append(findings, alone.explainStuck(again)...)
}

func (u *upgrade) explainStuck(r *rehearsal) finding.List {
	findings, stuckLayouts := u.proveStuck(r)
	if findings.Has(finding.NoRoom) {
		return findings
	}
	r.stuck.Autoscaler = u.catalog.Autoscaler(r.stuck.Demands)
	u.snapshot.Budget.Renew()
	d := r.stuck.Decide()
	if len(findings) == 0 {
		findings = d.Findings.Only(finding.NeedsNewNodes, finding.NodesHidden)
	} else {
		stuckLayouts = 0 // they stuck at the ceiling, and the findings say so
	}
	if findings.Has(finding.NeedsNewNodes, finding.AtCeiling) {
		// Whoever trusts the autoscaler, or will raise its ceiling, must still hear of the pods that it cannot help.
		mayGrow := map[int]bool{}
		for i, demand := range u.whole.demands {
			mayGrow[i] = len(u.catalog.PoolsFor(r.stuck.Snapshot, demand.Pod, ledger.AutoscaledTrue)) > 0
		}
		if r = u.rehearse(mayGrow); r.stuck == nil {
			return findings
		}
	}
	var waiting []finding.Object
	for _, left := range r.left {
		waiting = append(waiting, u.snapshot.SubjectOf(left.Pod))
	}
	switch {
	case len(waiting) == 0 && !d.Findings.Has(finding.DependsOnOrder):
		return append(findings, finding.SearchIncomplete.About(scheduler.TooFewTrials.With()))
	case len(waiting) == 0:
		return append(findings, d.Findings.Only(finding.DependsOnOrder)...)
	case stuckLayouts > 0:
		return append(findings, finding.DependsOnZone.About(SurgeZoneMatters.With(), waiting...))
	case len(d.Victims) > 0:
		return append(findings, finding.Preempts.About(UpgradePreempts.With(), waiting...))
	}
	detail := UpgradeMayStick.With()
	if stuck, rolls := u.countStuck(); stuck > 0 {
		detail = UpgradeOftenSticks.Counting(stuck, rolls)
	}
	return append(findings, finding.DependsOnOrder.About(detail, waiting...))
}

// judgePods has what stands against the upgrade in any order, besides a lack of room.
func (u *upgrade) judgePods(a *UpgradeAnswer) (findings finding.List) {
	drained := &Answer{Budgets: []eviction.Budget{}}
	for _, f := range u.whole.judgeDrain(drained, &scheduler.Decision{Shown: &scheduler.Run{}}) {
		findings = append(findings, forced(f)...)
	}
	a.Budgets = drained.Budgets
	// A pod that is moved twice would hold other devices or requests than those of the pod that it stands for.
	var untracked []finding.Object
	for _, demand := range u.whole.demands {
		old := demand.Replaces[0]
		hasDevices := old.Details.Constraints != nil && len(old.Details.Constraints.ResourceClaims) > 0
		if hasDevices || !slices.Equal(old.Requirements, demand.Pod.Facts.Requirements) {
			untracked = append(untracked, u.snapshot.SubjectOf(demand.Pod))
		}
	}
	findings.Add(finding.NotModelled, MovesAreNotTracked.With(), untracked)
	return findings
}

// addPeak counts the pool's nodes at their most.
func (u *upgrade) addPeak(a *UpgradeAnswer) (findings finding.List) {
	more := slices.Concat(u.added, u.scaledUp)
	if u.Strategy == GKE {
		widest := slices.MaxFunc(u.rounds(u.members()), func(a, b []member) int { return len(a) - len(b) })
		more = more.With(widest[0].Template, min(u.MaxSurge, len(widest)))
	} else {
		more = more.WithEvenly(u.largest, u.mostSurge)
	}
	more = slices.DeleteFunc(more, func(nodes scaleup.Nodes) bool { return u.catalog.Pool(nodes.Template) != a.Pool })
	a.PeakNodes, a.PassesCeiling = len(u.pool.Nodes)+more.Total(), !u.catalog.IsUnderCeilings(more)
	if a.PassesCeiling {
		findings.Add(finding.Assumption, SurgePassesCeiling.Counting(int64(a.PeakNodes)), finding.Named("Pool", a.Pool))
	}
	return findings
}

// addSteps gives each step the verdict of the findings about its own nodes, pods and budgets.
func (u *upgrade) addSteps(a *UpgradeAnswer, r *rehearsal, ofLastStep finding.Verdict) {
	verdictOf := map[finding.Object]finding.Verdict{}
	for _, f := range slices.Backward(a.Deciding()) {
		for _, object := range f.Objects {
			verdictOf[object] = f.Verdict
		}
	}
	a.Unplaced = []UnplacedPod{}
	var evicted []*kube.PodFacts
	for i, now := range r.steps {
		shown, objects := Step{Verdict: finding.Enough}, []finding.Object{}
		for _, node := range now.drains {
			pods := u.evictedFrom(node)
			shown.Nodes, evicted = append(shown.Nodes, u.catalog.NodeName(node)), append(evicted, pods...)
			objects = append(objects, finding.Pods(pods)...)
		}
		objects = append(objects, finding.Named(kube.Node.Name, shown.Nodes...)...)
		if len(a.Budgets) > 0 {
			blocking, _ := u.rules.Budgets.Check(evicted, slices.Concat(u.whole.pinned, u.whole.outcome.NotReplaced))
			for _, budget := range blocking {
				objects = append(objects, budget.Object())
			}
		}
		for _, object := range objects {
			shown.Verdict = shown.Verdict.OrWorse(verdictOf[object])
			delete(verdictOf, object)
		}
		if r.stuck != nil && i == len(r.steps)-1 {
			stuck, last := &scenario{simulator: u.simulator, demands: r.stuck.Demands}, &Answer{}
			stuck.addUnplaced(last, &scheduler.Decision{Shown: &scheduler.Run{Unscheduled: r.left}})
			a.Unplaced, a.Workloads, shown.Verdict = last.Unplaced, last.Workloads, shown.Verdict.OrWorse(ofLastStep)
		}
		if a.Steps = append(a.Steps, shown); shown.Verdict == finding.TooFew {
			break
		}
	}
}
