package rollout

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// MostSteps is the most pods that the rollouts of one question may add and remove.
const MostSteps = 300_000

// ErrTooManySteps is the error for more than that.
var ErrTooManySteps = fmt.Errorf("it adds and removes more than the limit of %d pods", MostSteps)

// The causes of what the orders show.
const (
	SomeOrdersStick  finding.Cause = "some_orders_stick"
	MayStick         finding.Cause = "may_stick"
	PendingPodsQuota finding.Cause = "pending_pods_quota"
)

// Simulation follows some rollouts to where they end.
type Simulation struct {
	Rollouts []*Rollout
	snapshot *scheduler.Snapshot
	// quotas is by namespace, and as they are at the start.
	quotas map[string][]*corev1.ResourceQuota
	steps  int64

	// finished and stuck are the first ends of each sort that were found.
	finished, stuck *End
	// metQuota and metFullNodes say that some pod had to wait for these.
	metQuota, metFullNodes bool
	// hasGaps is set once a run has shown what cannot be checked of each pod.
	hasGaps bool
	// contenders is the waiting pods that a run lets go first. Only judgeRivals has any.
	contenders []*kube.PodFacts
}

// New plans the rollouts. It takes the pods that are ending, or have no node, out of the snapshot.
func New(s *scheduler.Snapshot, workloads []Workload, quotas []*corev1.ResourceQuota) (*Simulation, error) {
	all := &Simulation{snapshot: s, quotas: map[string][]*corev1.ResourceQuota{}}
	for _, quota := range quotas {
		all.quotas[quota.Namespace] = append(all.quotas[quota.Namespace], quota)
	}
	for _, w := range workloads {
		r, now := &Rollout{Workload: w}, cmp.Or(w.Present, &Present{})
		for _, pod := range now.Pods {
			if pod.Details.Terminating || pod.Node == "" {
				s.RemovePod(pod)
				all.quotas[w.Namespace] = refund(all.quotas[w.Namespace], pod)
			} else {
				r.Old = append(r.Old, pod)
			}
		}
		if err := r.plan(s, now); err != nil {
			return nil, fmt.Errorf("%s %s: %w", w.Kind, w.Name, err)
		}
		if all.Rollouts, all.steps = append(all.Rollouts, r), all.steps+r.adds+r.removals; all.steps > MostSteps {
			return nil, ErrTooManySteps
		}
	}
	return all, nil
}

// Adds reports whether the rollout makes any pod.
func (r *Rollout) Adds() bool { return r.adds > 0 }

// Quotas is those of a rollout's namespace at an end.
func (e *End) Quotas(r *Rollout) []*corev1.ResourceQuota { return e.quotas[r.Namespace] }

// Outcome says whether some rollouts finish.
type Outcome struct {
	// End is that of a run which finishes or, if none was found, of one that sticks.
	*End
	// Stuck is nil if no run sticks.
	Stuck *End
	// Findings leaves it to the caller to say why the API server refuses a pod, for each rollout that has one of the
	// Refusals.
	Findings      finding.List
	Refusals      []*Refusal
	GrowablePools []string
}

// Decide tries a few orders, and every order of a small rollout. Whatever is a matter of room it leaves to the solver,
// for which newProblem adds what the question knows.
func (s *Simulation) Decide(newProblem func(*scheduler.Snapshot, []scheduler.Demand) *scheduler.Problem) Outcome {
	areEnough := true
	for i, policy := range []scheduler.Policy{scheduler.Usual(), scheduler.Packing(scheduler.Fullest)} {
		for _, removesFirst := range []bool{true, false} {
			if areEnough = areEnough && (i == 0 && removesFirst || !s.snapshot.Budget.IsSpent()); areEnough {
				s.follow(policy, removesFirst, (*rolloutState).record)
			}
		}
	}
	onlyAdds := !slices.ContainsFunc(s.Rollouts, func(r *Rollout) bool { return r.removals > 0 })
	isComplete := !onlyAdds && s.explore()
	o := Outcome{End: cmp.Or(s.finished, s.stuck), Stuck: s.stuck, Refusals: make([]*Refusal, len(s.Rollouts))}
	if s.stuck == nil {
		s.dropHarmlessDoubts(newProblem)
	}
	var all []finding.Object
	for _, r := range s.Rollouts {
		all, isComplete = append(all, r.Object), isComplete && !r.isUncertain
		o.Findings = append(append(o.Findings, r.describe()), r.gaps...)
		if r.rolls && r.Update.IsGuessed {
			o.Findings = append(o.Findings, finding.Assumption.About(UnknownStrategy.With(), r.Object))
		}
		if s.finished != nil && !onlyAdds {
			o.Findings = append(o.Findings, r.judgeDisks()...)
		}
	}
	if s.finished == nil {
		s.proveRefusalsAtTheEnd(&o)
	}
	switch {
	case onlyAdds && !s.metQuota:
		o.adopt(s.decideEndState(newProblem))
	case s.finished == nil:
		s.judgeStuck(&o, isComplete || onlyAdds, newProblem)
	case s.stuck != nil:
		o.Findings.Add(finding.DependsOnOrder, SomeOrdersStick.With(), s.shortOf(s.stuck))
	case !areEnough:
		o.Findings.Add(finding.SearchIncomplete, scheduler.TooFewTrials.With(), all)
	default:
		o.Findings = append(o.Findings, s.judgeRivals(newProblem)...)
	}
	if s.finished != nil && s.metQuota && s.metFullNodes && len(s.Rollouts) > 1 {
		o.Findings = append(o.Findings, finding.NotModelled.About(PendingPodsQuota.With()))
	}
	return o
}

func (o *Outcome) adopt(d *scheduler.Decision) {
	o.Findings, o.GrowablePools = append(o.Findings, d.Findings...), d.GrowablePools
}

func (s *Simulation) shortOf(e *End) (objects []finding.Object) {
	for i, r := range s.Rollouts {
		if e.Short[i] > 0 {
			objects = append(objects, r.Object)
		}
	}
	return objects
}

// decideEndState asks whether all the new pods fit once the old ones have gone.
func (s *Simulation) decideEndState(
	newProblem func(*scheduler.Snapshot, []scheduler.Demand) *scheduler.Problem,
) *scheduler.Decision {
	defer s.snapshot.Revert(s.snapshot.Mark())
	return s.endState(newProblem).Decide()
}

// endState removes the old pods, and has the new ones as its demands.
func (s *Simulation) endState(
	newProblem func(*scheduler.Snapshot, []scheduler.Demand) *scheduler.Problem,
) *scheduler.Problem {
	var demands []scheduler.Demand
	for _, r := range s.Rollouts {
		for _, pod := range r.mayRemove() {
			s.snapshot.RemovePod(pod)
		}
		demands = append(demands, r.demands()...)
	}
	return newProblem(s.snapshot, demands)
}

// mayRemove is every pod that some order of the rollout removes.
func (r *Rollout) mayRemove() []*kube.PodFacts {
	if r.script == nil && r.removals > 0 {
		return r.Old
	}
	return r.removed()
}

// judgeStuck is for rollouts of which no run has finished. A no needs every order to have been tried, a rollout that
// cannot take its first step, or new pods that are not admitted or do not fit even once the old have gone.
func (s *Simulation) judgeStuck(
	o *Outcome, isSure bool, newProblem func(*scheduler.Snapshot, []scheduler.Demand) *scheduler.Problem,
) {
	for i := 0; i < len(s.Rollouts) && isSure; i++ {
		o.refuse(i, s.Rollouts[i])
	}
	if !isSure && s.proveDeadlock(o, newProblem) {
		return
	}
	if len(o.Waiting) == 0 {
		if !slices.ContainsFunc(o.Refusals, func(r *Refusal) bool { return r != nil }) {
			o.Findings.Add(finding.SearchIncomplete, MayStick.With(), s.shortOf(o.End))
		}
		return
	}
	// The pods that wait may be helped by an autoscaler, by their priority, or by what cannot be seen.
	waiting := newProblem(o.Unscheduled[0].Snapshot, o.Waiting).Decide()
	if waiting.IsNo() && isSure {
		o.adopt(waiting)
		return
	}
	if end := s.decideEndState(newProblem); end.IsNo() {
		o.adopt(end)
		return
	}
	switch {
	case len(waiting.Victims) > 0:
		o.Findings = append(o.Findings, s.judgePreemption()...)
	case waiting.IsNo() || len(waiting.Findings) == 0:
		o.Findings.Add(finding.SearchIncomplete, MayStick.With(), s.shortOf(o.End))
	default:
		o.adopt(waiting)
	}
}

// judgePreemption follows the rollouts again, with new pods that push others out.
func (s *Simulation) judgePreemption() (findings finding.List) {
	for _, removesFirst := range []bool{true, false} {
		s.follow(scheduler.Usual().Preempting(), removesFirst, func(state *rolloutState) {
			end := state.end()
			findings = append(findings, scheduler.JudgeVictims(end.victims)...)
			findings.Add(finding.SearchIncomplete, MayStick.With(), s.shortOf(end))
		})
	}
	return findings
}
