package rollout

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/admission"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// These proofs hold whatever the other rollouts do, so that a doubt about one of those hides no firm no.

// Refusal is a proof that the API server does not let a rollout make so many more Pods, with its quotas as they then
// are.
type Refusal struct {
	Quotas []*corev1.ResourceQuota
	Pods   int64
}

// refuse records that the run which is shown ends as every run must, if the API server has stopped a rollout in it.
func (o *Outcome) refuse(i int, r *Rollout) {
	if o.IsRefused[i] {
		o.Refusals[i] = &Refusal{o.Quotas(r), 1}
	}
}

// proveRefusalsAtTheEnd finds the pods that are never admitted, and the namespaces whose quotas do not allow all the
// new pods even once the old have gone.
func (s *Simulation) proveRefusalsAtTheEnd(o *Outcome) {
	quotas := maps.Clone(s.quotas)
	for _, r := range s.Rollouts {
		for _, pod := range r.mayRemove() {
			quotas[r.Namespace] = refund(quotas[r.Namespace], pod)
		}
	}
	for i, r := range s.Rollouts {
		if r.adds == 0 {
			continue
		}
		if !r.mayMake(r.adds, quotas) {
			o.Refusals[i] = &Refusal{quotas[r.Namespace], r.adds}
			o.refuse(i, r)
			continue
		}
		quotas[r.Namespace] = admission.Charge(quotas[r.Namespace], r.Admitted.Pod, r.adds)
	}
}

// proveDeadlock looks for rollouts that cannot take their first step, even with every old pod of all the others gone.
// It starts from all that may remove no pod at first, and lets go of each that could then add one. It reports
// whether it has proved that one of them has no room.
func (s *Simulation) proveDeadlock(
	o *Outcome, newProblem func(*scheduler.Snapshot, []scheduler.Demand) *scheduler.Problem,
) bool {
	defer s.snapshot.Revert(s.snapshot.Mark())
	state, first := s.start(), make([]*step, len(s.Rollouts))
	release := func(i int) {
		r := s.Rollouts[i]
		for _, pod := range r.mayRemove() {
			s.snapshot.RemovePod(pod)
			state.quotas[r.Namespace] = refund(state.quotas[r.Namespace], pod)
		}
		first[i] = nil
	}
	for i, r := range s.Rollouts {
		add, removable := r.next(&state.progress[i])
		if first[i] = add; add == nil || len(removable) > 0 || r.isUncertain {
			release(i)
		}
	}
	// With affinity or spread, the new pods of another rollout may give room as well as take it.
	mayStart := func(i int) bool {
		r := s.Rollouts[i]
		return r.isAdmitted(state.quotas) &&
			(len(s.Rollouts) > 1 && first[i].add.MayBeHelped() || len(state.nodesFor(first[i])) > 0)
	}
	for isChanged := true; isChanged; {
		isChanged = false
		for i := range first {
			if first[i] != nil && mayStart(i) {
				release(i)
				isChanged = true
			}
		}
	}
	var waiting []scheduler.Demand
	for i, add := range first {
		if add != nil && s.Rollouts[i].isAdmitted(state.quotas) {
			waiting = append(waiting, add.demand())
		} else if add != nil {
			o.refuse(i, s.Rollouts[i])
		}
	}
	if len(waiting) == 0 {
		return false
	}
	d := newProblem(s.snapshot, waiting).Decide()
	if d.Findings.Has(finding.NoRoom) {
		o.adopt(d)
	}
	return d.Findings.Has(finding.NoRoom)
}

// dropHarmlessDoubts is for Deployments whose controller may first make more pods of the old template, or waits for
// some that are not running. Neither matters if all of those and all the new pods have room and quota side by side.
func (s *Simulation) dropHarmlessDoubts(newProblem func(*scheduler.Snapshot, []scheduler.Demand) *scheduler.Problem) {
	isAboutOldPods := func(f finding.Finding) bool {
		return f.Detail.Cause == PodsNotRunning || f.Detail.Cause == ScalesOldTemplate
	}
	isDoubted := func(r *Rollout) bool { return r.script == nil && slices.ContainsFunc(r.gaps, isAboutOldPods) }
	if !slices.ContainsFunc(s.Rollouts, isDoubted) {
		return
	}
	defer s.snapshot.Revert(s.snapshot.Mark())
	quotas, mayWait := maps.Clone(s.quotas), map[int]bool{}
	var demands []scheduler.Demand
	for _, r := range s.Rollouts {
		demands = append(demands, r.demands()...)
		if !isDoubted(r) {
			for _, pod := range r.removed() {
				s.snapshot.RemovePod(pod)
				quotas[r.Namespace] = refund(quotas[r.Namespace], pod)
			}
		} else if missing := r.Replicas - int64(len(r.Old)); missing > 0 {
			// In mid-rollout they differ, and the newest are of the template that the cluster has.
			like := slices.MaxFunc(r.Present.Pods, func(a, b *kube.PodFacts) int {
				return cmp.Compare(a.Created, b.Created)
			})
			mayWait[len(demands)], quotas[r.Namespace] = true, chargeLike(quotas[r.Namespace], like, missing)
			demands = append(demands, scheduler.Demand{Pod: s.snapshot.Replacement(like), Count: missing})
		}
	}
	for _, r := range s.Rollouts {
		if r.adds > 0 && !r.mayMake(r.adds, quotas) {
			return
		}
		quotas[r.Namespace] = admission.Charge(quotas[r.Namespace], r.Admitted.Pod, r.adds)
	}
	problem := newProblem(s.snapshot, demands)
	if problem.Ignored = mayWait; !problem.IsSureToFit() {
		return
	}
	for _, r := range s.Rollouts {
		if isDoubted(r) {
			r.gaps = slices.DeleteFunc(r.gaps, isAboutOldPods)
		}
	}
}
