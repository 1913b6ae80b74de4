package fit

import (
	"errors"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/rollout"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// AlreadyRunning is the cause for workloads that are counted a second time.
const AlreadyRunning finding.Cause = "already_running"

// findRunning is for an answer without --upgrade.
func findRunning(view *state.View, workloads []Workload) (findings finding.List) {
	var replacing []finding.Object
	for _, w := range workloads {
		if w.Update != nil {
			replacing = append(replacing, w.object())
		}
	}
	present := rollout.FindPresent(view, replacing)
	isAbsent := func(w finding.Object) bool { return len(present[w].Pods) == 0 }
	findings.Add(finding.Assumption, AlreadyRunning.With(), slices.DeleteFunc(replacing, isAbsent))
	return findings
}

// upgrade answers whether the rollouts of all the workloads finish.
func (s *solver) upgrade() (*Answer, error) {
	defer s.snapshot.Revert(s.snapshot.Mark())
	candidates, err := s.admitAll(s.Workloads)
	if err != nil {
		return nil, err
	}
	workloads := make([]rollout.Workload, len(candidates))
	for i, c := range candidates {
		workloads[i] = s.rolloutOf(c)
	}
	simulation, err := rollout.New(s.snapshot, workloads, s.rules.Quotas)
	if errors.Is(err, rollout.ErrTooManySteps) {
		return nil, paramError("upgrade", "%w", err)
	} else if err != nil {
		return nil, err
	}
	outcome := simulation.Decide(func(snapshot *scheduler.Snapshot, demands []scheduler.Demand) *scheduler.Problem {
		return s.newProblem(snapshot, demands, candidates)
	})
	a := s.newAnswer()
	a.Together, a.Upgrade, a.Findings = true, true, outcome.Findings
	a.GrowablePools = append(a.GrowablePools, outcome.GrowablePools...)
	if outcome.Stuck != nil {
		a.left = outcome.Stuck.Unscheduled
	}
	for _, node := range outcome.Placed {
		a.Nodes[node].Fits++
		a.Nodes[node].Placed++
	}
	limits := a.explainShortfalls(candidates, outcome.Unscheduled, func(i int) []int {
		return outcome.Waiting[i].OnNodes
	})
	for i, r := range simulation.Rollouts {
		c := candidates[i]
		c.Replicas = r.Replicas
		if c.applyQuotas(outcome.Quotas(r), s.snapshot.View.Books); outcome.IsRefused[i] {
			limits[i] = Quota
		} else {
			c.quotas = nil
		}
		a.add(c, r.Replicas-outcome.Short[i], limits[i])
		a.Workloads[i].Running, a.Workloads[i].Surge = new(int64(len(r.Old))), new(r.Surge)
		if outcome.IsRefused[i] && outcome.RefusalIsSure {
			a.Findings = append(a.Findings, c.refusals(1)...)
		}
		if r.Adds() {
			a.Findings = append(a.Findings, c.gaps...)
		}
	}
	a.FitsAtLeast = a.Fits
	s.finish(a, candidates)
	return a, nil
}

func (s *solver) rolloutOf(c *candidate) rollout.Workload {
	c.pickTargets(s.snapshot)
	return rollout.Workload{
		Object: c.object(), Update: c.Update, Replicas: c.Replicas, Targets: c.targets, Pod: c.replica,
		Admitted: c.admitted, FirstOrdinal: c.FirstOrdinal,
		PodAt: func(ordinal int64) (*scheduler.Pod, error) {
			one := c.Workload
			one.Pod = c.podAt(ordinal)
			admitted, err := newCandidate(one, &s.rules.Policies)
			if err != nil {
				return nil, err
			}
			return admitted.replica, nil
		},
	}
}
