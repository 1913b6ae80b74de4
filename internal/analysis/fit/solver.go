package fit

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/rollout"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scaleup"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// solver answers one question.
type solver struct {
	*Question
	rules    *policies
	snapshot *scheduler.Snapshot
	catalog  *scaleup.Catalog
	// rivals is the waiting pods that the question is not about.
	rivals []*kube.PodFacts
	// present has what the cluster has of each workload that can replace anything.
	present map[finding.Object]*rollout.Present
	// isTrial marks the solver of a changed question, for which no more nodes are looked for.
	isTrial bool
	// isBrief leaves out, of a pod that has room, each node's share of it and what limits it.
	isBrief bool
}

func newSolver(ctx context.Context, view *state.View, q *Question) *solver {
	catalog := scaleup.NewCatalog(view)
	catalog.NoScaleUp = q.NoScaleUp
	return &solver{
		Question: q, rules: newPolicies(view, q), snapshot: scheduler.NewSnapshot(ctx, view, q.manifest.Policies...),
		catalog: catalog,
	}
}

// solve answers again if a no may rest on what was only guessed of admission. If it does, that is the finding.
func (s *solver) solve() (*Answer, error) {
	a, err := s.solveWaiving()
	if err != nil || a.Verdict != finding.TooFew || len(a.guesses) == 0 {
		return a, err
	}
	hopeful := *s
	hopeful.rules = new(*s.rules)
	hopeful.rules.AssumesTheBest = true
	best, err := hopeful.solveWaiving()
	if err != nil || best.Verdict == finding.TooFew {
		return a, err
	}
	best.Findings = append(best.Findings, a.guesses...)
	best.judge(s.snapshot.View.Config.Accept)
	return best, nil
}

// solveWaiving answers again if the user has accepted a refusal, since the pods that are then made need room too.
func (s *solver) solveWaiving() (*Answer, error) {
	a, err := s.solveOnce()
	if err != nil {
		return nil, err
	}
	waived := slices.DeleteFunc(a.Findings.Only(finding.QuotaExceeded, finding.NotAdmitted), finding.Finding.Decides)
	if len(waived) == 0 {
		return a, nil
	}
	lenient := *s
	lenient.rules = s.rules.waivingRefusals()
	if a, err = lenient.solveOnce(); err == nil {
		a.Result = append(a.Findings, waived...).Judge(s.snapshot.View.Config.Accept)
	}
	return a, err
}

func (s *solver) solveOnce() (*Answer, error) {
	if s.Upgrade {
		a, err := s.upgrade()
		if err == nil {
			s.scaleUp(a)
		}
		return a, err
	}
	candidates, err := s.admitAll(splitByClaims(s.snapshot, s.Workloads))
	if err != nil {
		return nil, err
	}
	return s.answer(candidates), nil
}

func (s *solver) admitAll(workloads []Workload) ([]*candidate, error) {
	var candidates []*candidate
	s.catalog.DaemonSets = nil
	for _, workload := range workloads {
		c, err := newCandidate(workload, s.rules)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", cmp.Or(workload.String(), "the pod"), err)
		}
		c.gaps = slices.Concat(c.gaps, s.rules.unreadFor(c, state.Given), s.rules.unreadNamespace(c))
		if c.admitted.Refusal != nil && s.rules.waived.Cover(c.refusals(1)[0]) {
			c.admitted.Refusal = nil
		}
		if candidates = append(candidates, c); c.EveryNode {
			s.catalog.DaemonSets = append(s.catalog.DaemonSets, scaleup.DaemonSet{Template: c.template, Pod: c.replica})
		}
	}
	return candidates, nil
}

// problemOf has the pods that the API server would let be created. Each workload gets what those before it have left.
func (s *solver) problemOf(candidates []*candidate) *scheduler.Problem {
	quotas := map[string][]*corev1.ResourceQuota{}
	for _, quota := range s.rules.Quotas {
		quotas[quota.Namespace] = append(quotas[quota.Namespace], quota)
	}
	demands := make([]scheduler.Demand, len(candidates))
	for i, c := range candidates {
		c.pickTargets(s.snapshot)
		quotas[c.pod.Namespace] = c.applyQuotas(quotas[c.pod.Namespace], s.snapshot.View.Books)
		demands[i] = scheduler.Demand{Pod: c.replica, Count: min(c.Replicas, c.allowed), OnNodes: c.targets}
	}
	return s.newProblem(s.snapshot, demands, candidates)
}

func (s *solver) newProblem(in *scheduler.Snapshot, demands []scheduler.Demand, all []*candidate) *scheduler.Problem {
	overrides := map[finding.Object]*bool{}
	for _, c := range all {
		overrides[c.object()] = c.Autoscaled
	}
	byPools := s.catalog.Autoscaler(demands)
	return &scheduler.Problem{
		Snapshot: in, Demands: demands, Rivals: s.rivals, OnlyTheseNodes: s.OnlyTheseNodes,
		Ceiling: s.catalog.Ceiling,
		Autoscaler: func(left *scheduler.Snapshot, demand int) ([]string, bool) {
			override := overrides[demands[demand].Pod.Subject]
			if s.NoScaleUp || override != nil && !*override {
				return nil, false
			}
			pools, mayGrow := byPools(left, demand)
			return pools, mayGrow || override != nil
		},
	}
}

func (s *solver) answer(candidates []*candidate) *Answer {
	d, a := s.problemOf(candidates).Decide(), s.newAnswer()
	a.Findings, a.GrowablePools = d.Findings, append(a.GrowablePools, d.GrowablePools...)
	if d.Failed != nil {
		a.left = d.Failed.Unscheduled
	}
	if len(candidates) == 1 && !candidates[0].EveryNode {
		a.fillAlone(d, candidates[0], s.isBrief)
	} else {
		a.fillTogether(d, candidates)
	}
	for _, c := range candidates {
		if c.allowed < c.Replicas {
			a.Findings = append(a.Findings, c.refusals(c.Replicas)...)
		}
		if c.Replicas > 0 || !a.Together {
			a.Findings = append(a.Findings, c.gaps...)
		}
	}
	a.Findings = slices.Concat(a.Findings, a.findSharedClaims(s.snapshot, candidates))
	s.finish(a, candidates)
	a.rejoin(candidates)
	s.scaleUp(a)
	return a
}
