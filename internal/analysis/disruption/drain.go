package disruption

import (
	"context"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/eviction"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// judgeDrain has what stands against a drain besides a lack of room.
func (s *scenario) judgeDrain(a *Answer, d *scheduler.Decision) finding.List {
	findings := slices.Concat(s.addBudgets(a, d), s.outcome.Findings)
	findings.Add(finding.PinnedByVolume, eviction.VolumeStaysBehind.With(), finding.Pods(s.pinned))
	return findings
}

// addBudgets takes a budget for a no only if it would stop the drain however well the pods were placed.
func (s *scenario) addBudgets(a *Answer, d *scheduler.Decision) (findings finding.List) {
	if len(s.pods) > 0 {
		findings = s.rules.Budgets.Gaps()
	}
	blocking, pacing := s.rules.Budgets.Check(s.pods, s.outcome.NotReplaced)
	isFirm := map[finding.Object]bool{}
	for _, budget := range blocking {
		isFirm[budget.Object()] = budget.Cause.IsForGood()
	}
	away := slices.Concat(s.pinned, s.outcome.NotReplaced)
	for _, left := range d.Shown.Unscheduled {
		away = append(away, s.leftOver(left)...)
	}
	if len(away) > 0 {
		blocking, pacing = s.rules.Budgets.Check(s.pods, away)
	}
	// Pods that wait for others to go can use up a budget that would otherwise only pace them.
	for _, stalled := range d.Stalls {
		usedUp, _ := s.rules.Budgets.Check(s.pods, stalled)
		for _, budget := range usedUp {
			isIt := func(b eviction.Budget) bool { return b.Object() == budget.Object() }
			if at := slices.IndexFunc(pacing, isIt); at >= 0 {
				budget.Cause = eviction.MayBeUsedUp
				blocking, pacing = append(blocking, budget), slices.Delete(pacing, at, at+1)
			}
		}
	}
	a.Budgets, a.PacingBudgets = append(a.Budgets, blocking...), append(a.PacingBudgets, pacing...)
	for _, budget := range blocking {
		code := finding.BudgetMayBlock
		switch {
		case budget.Cause == eviction.OperatorMayLift:
			code = finding.OperatorBudget
		// An older snapshot does not say whether an operator owns the budget.
		case budget.Cause == eviction.AllowsNone && !s.view.Holds(kube.EvictionFields):
		case isFirm[budget.Object()]:
			code = finding.BudgetBlocks
		}
		findings = append(findings, code.About(budget.Detail(), budget.Object()))
	}
	return findings
}

// BudgetsInTheWay has the findings about budgets that the drain of some node would have, however much room there is.
func BudgetsInTheWay(ctx context.Context, view *state.View) (findings finding.List, err error) {
	s, err := newSimulator(ctx, view, Question{Event: Drain})
	if err != nil {
		return nil, err
	}
	for node := range view.Books.Nodes {
		drain := &scenario{simulator: s, pods: s.evictedFrom(node), outcome: &eviction.Outcome{}}
		if slices.ContainsFunc(drain.pods, s.rules.Budgets.Covers) {
			drain.outcome = s.rules.Evict(drain.pods)
		}
		findings = append(findings, drain.addBudgets(&Answer{}, &scheduler.Decision{Shown: &scheduler.Run{}})...)
	}
	return findings, ctx.Err()
}
