package fit

import (
	"errors"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/rollout"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
)

// The causes for workloads that do not replace a running one of their name.
const (
	AlreadyRunning finding.Cause = "already_running"
	RunsElsewhere  finding.Cause = "runs_elsewhere"
)

// findPresent looks the workloads up in the cluster, and so settles whether the question is an upgrade.
func (s *solver) findPresent() {
	var replacing []finding.Object
	for _, w := range s.Workloads {
		if w.Update != nil {
			replacing = append(replacing, w.object())
		}
	}
	s.present = rollout.FindPresent(s.snapshot.View, replacing)
	for _, present := range s.present {
		s.Upgrade = s.Upgrade || s.upgradesIfPresent && present.Exists()
	}
}

// findNamesakes names the workloads that are counted a second time, and those that may be meant for another namespace.
func (s *solver) findNamesakes() (findings finding.List) {
	for _, w := range s.Workloads {
		switch present := s.present[w.object()]; {
		case present == nil:
		case len(present.Pods) > 0 && !s.Upgrade:
			findings = append(findings, finding.Assumption.About(AlreadyRunning.With(), w.object()))
		case !present.Exists() && len(present.Elsewhere) > 0:
			some := present.Elsewhere[:min(len(present.Elsewhere), 3)]
			findings = append(findings,
				finding.Assumption.About(RunsElsewhere.With(strings.Join(some, " and ")), w.object()))
		}
	}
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
		quotas, refusal := outcome.Quotas(r), outcome.Refusals[i]
		if refusal != nil {
			quotas = refusal.Quotas
		}
		if c.applyQuotas(quotas, s.snapshot.View.Books); outcome.IsRefused[i] {
			limits[i] = Quota
		} else if refusal == nil {
			c.quotas = nil
		}
		a.add(c, r.Replicas-outcome.Short[i], limits[i])
		a.Workloads[i].Running, a.Workloads[i].Surge = new(int64(len(r.Old))), new(r.Surge)
		if refusal != nil {
			a.Findings = append(a.Findings, c.refusals(refusal.Pods)...)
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
		Present: s.present[c.object()], Admitted: c.admitted, FirstOrdinal: c.FirstOrdinal,
		PodAt: func(ordinal int64) (*scheduler.Pod, error) {
			one := c.Workload
			one.Pod = c.podAt(ordinal)
			admitted, err := newCandidate(one, s.rules)
			if err != nil {
				return nil, err
			}
			return admitted.replica, nil
		},
	}
}
