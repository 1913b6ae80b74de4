package simulate

import (
	"fmt"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/placement"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

func (s *scenario) answer() *Disruption {
	o := s.run()
	a := &Disruption{
		Event: s.question.Event, Displaced: len(s.replacedAtOnce) + len(s.replacedOnDeletion), Verdict: fit.Enough,
		Added: s.describeNodes(s.added), NodesNeeded: []NewNodes{}, GrowablePools: []string{}, Notes: []string{},
	}
	s.addMoves(a, o.shown)
	s.addLost(a)
	preempting := s.addLeftovers(a, o.shown)
	if o.failed != nil {
		s.judgeShortfall(a, o, preempting)
		if !s.question.Quick {
			s.addCure(a, o)
		}
	}
	s.addBudgets(a, o)
	s.addCaveats(a, o.shown)
	return a
}

func (a *Disruption) worsenTo(verdict fit.Verdict) {
	if severity(verdict) > severity(a.Verdict) {
		a.Verdict = verdict
	}
}

func (s *scenario) addMoves(a *Disruption, t *trial) {
	for _, node := range s.nodes {
		a.Nodes = append(a.Nodes, s.today.Nodes[node].Name)
	}
	a.Placed, a.Moves, a.AwaitingDeletion = len(t.moves), make([]Move, len(t.moves)), []PodWithCause{}
	for i, move := range t.moves {
		a.Moves[i] = Move{Namespace: move.Namespace, Pod: move.Name, From: move.Node, To: s.nodeName(move.node)}
	}
	for _, pod := range s.replacedOnDeletion {
		a.AwaitingDeletion = append(a.AwaitingDeletion, withCause(pod.PodFacts, s.whyItWaits(pod.PodFacts)))
	}
	for _, pod := range t.freedByDeletion {
		a.AwaitingDeletion = append(a.AwaitingDeletion, withCause(pod.PodFacts, BlockedByLost))
	}
}

func withCause(pod *kube.PodFacts, cause PodCause) PodWithCause {
	return PodWithCause{Namespace: pod.Namespace, Pod: pod.Name, Cause: cause}
}

func (s *scenario) addLost(a *Disruption) {
	a.Lost = []PodWithCause{}
	for _, pod := range s.pods {
		fate := FateOf(pod)
		if fate == IsLost {
			a.Lost = append(a.Lost, withCause(pod, NoController))
		}
		if fate != Ends && pod.Details.Eviction.EmptyDir {
			a.Lost = append(a.Lost, withCause(pod, EmptyDirData))
		}
		if fate != Ends && s.today.HasLocalVolume(pod) {
			a.Lost = append(a.Lost, withCause(pod, LocalVolume))
		}
	}
}

// judgeShortfall gives a no only with a proof, and only for pods that neither an autoscaler nor their priority helps.
func (s *scenario) judgeShortfall(a *Disruption, o outcome, preempting map[int]bool) {
	a.Verdict, a.Doubt = fit.CannotTell, DependsOnOrder
	if o.somePlaceAll {
		return
	}
	growable := s.findGrowable(a, o.failed)
	isExcused := func(batch int) bool { return growable(batch) || preempting[batch] }
	proofs := s.shortfalls(o.failed, isExcused)
	isRuledOut := func(p shortfall) bool { return p.world.RulesOut(p.demands, p.short) }
	hasNoArrangement := func(p shortfall) bool { return p.world.HasNoArrangement(p.demands) }
	switch {
	case slices.ContainsFunc(proofs, isRuledOut):
		a.Verdict, a.Doubt = fit.TooFew, ""
	case s.try(packingManner(), s.added).placesAll():
	case slices.ContainsFunc(proofs, hasNoArrangement):
		a.Verdict, a.Doubt = fit.TooFew, ""
	case len(proofs) > 0:
		a.Doubt = NotRuledOut
	case len(preempting) > 0:
		a.Doubt = NeedsPreemption
	default:
		a.Doubt = NeedsAutoscaler
	}
}

// shortfall is some demands on a world in which nothing has been placed, with those of them that a trial left short.
type shortfall struct {
	world   *placement.World
	demands []placement.Demand
	short   []int
}

// shortfalls has one for the pods that are replaced at once, and one for all once the lost nodes are deleted.
func (s *scenario) shortfalls(t *trial, isExcused func(batch int) bool) (found []shortfall) {
	isShort := map[int]bool{}
	for _, left := range t.leftovers {
		isShort[left.batch] = true
	}
	var atOnce, onDeletion shortfall
	add := func(to *shortfall, batch int) {
		if isShort[batch] {
			to.short = append(to.short, len(to.demands))
		}
		demand := placement.Demand{Pod: s.batches[batch].Replacement, Count: int64(len(s.batches[batch].Pods))}
		to.demands = append(to.demands, demand)
	}
	for i, batch := range s.batches {
		pod := batch.Pods[0]
		switch {
		case isExcused(i):
		case s.whyItWaits(pod) != "":
			add(&onDeletion, i)
		default:
			add(&atOnce, i)
			// A pod's affinity may have been met by a pod that ends with the deletion.
			if affinity := batch.Replacement.Object.Spec.Affinity; len(s.replacedOnDeletion) > 0 &&
				(affinity == nil || len(affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution) == 0) {
				add(&onDeletion, i)
			}
		}
	}
	for _, p := range []*shortfall{&atOnce, &onDeletion} {
		if len(p.short) == 0 {
			continue
		}
		p.world = &placement.World{}
		s.closeNodes(p.world, s.added)
		s.endPods(p.world)
		if p == &onDeletion {
			s.deleteNodes(p.world)
		}
		found = append(found, *p)
	}
	return found
}

// addBudgets takes a budget for a no only if it would stop the drain however well the pods were placed.
func (s *scenario) addBudgets(a *Disruption, o outcome) {
	blocking, pacing := s.checkBudgets(nil)
	if slices.ContainsFunc(blocking, func(b Budget) bool { return b.Cause.IsForGood() }) {
		a.Verdict = fit.TooFew
	}
	if !o.shown.placesAll() {
		away := map[*kube.PodFacts]bool{}
		for _, left := range o.shown.leftovers {
			for _, pod := range left.pods {
				away[pod] = true
			}
		}
		blocking, pacing = s.checkBudgets(away)
	}
	for _, stalled := range o.stalled {
		isIt := func(b Budget) bool { return b.Namespace == stalled.Namespace && b.Name == stalled.Name }
		if at := slices.IndexFunc(pacing, isIt); at >= 0 {
			stalled.Cause = MayBeUsedUp
			blocking, pacing = append(blocking, stalled), slices.Delete(pacing, at, at+1)
		}
	}
	if len(blocking) > 0 {
		a.worsenTo(fit.CannotTell)
	}
	a.Budgets, a.PacingBudgets = append([]Budget{}, blocking...), append([]Budget{}, pacing...)
}

func (s *scenario) addCaveats(a *Disruption, t *trial) {
	a.Unmodelled = append([]string{}, t.unmodelled...)
	slices.Sort(a.Unmodelled)
	if s.question.Event == Drain && len(s.pods) > 0 && s.budgets.Coverage == state.Unread {
		a.Unmodelled = append(a.Unmodelled, "PodDisruptionBudgets, which were not read")
	}
	if len(a.Unmodelled) > 0 {
		a.worsenTo(fit.CannotTell)
	}
	isSilent := func(pod *kube.PodFacts) bool { return !s.view.Books.Node(pod.Node).Ready }
	if s.question.Event != Drain {
		return
	}
	if at := slices.IndexFunc(s.pods, isSilent); at >= 0 {
		a.worsenTo(fit.CannotTell)
		const format = "%s is not Ready. The drain waits for its kubelet to confirm that each pod has ended."
		a.Notes = append(a.Notes, fmt.Sprintf(format, s.pods[at].Node))
	}
}
