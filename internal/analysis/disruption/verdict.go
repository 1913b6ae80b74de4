package disruption

import (
	"cmp"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/eviction"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scaleup"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// KubeletIsSilent is the cause of a drain that waits for a node which is not Ready.
const KubeletIsSilent finding.Cause = "kubelet_is_silent"

func (s *scenario) answer() *Answer {
	d := s.decide()
	a := &Answer{
		Event: s.question.Event, Added: s.catalog.Describe(s.added), NodesNeeded: []scaleup.NewNodes{},
		GrowablePools: append([]string{}, d.GrowablePools...),
		Budgets:       []eviction.Budget{}, PacingBudgets: []eviction.Budget{},
	}
	s.addMoves(a, d.Shown)
	s.addLost(a)
	s.addUnplaced(a, d)
	findings := d.Findings
	if s.question.Event == Drain {
		findings = slices.Concat(findings, s.addBudgets(a, d), s.findSilentNodes())
	}
	if d.Failed != nil && !s.question.Quick {
		findings = append(findings, s.addNodesNeeded(a, d.Failed)...)
	}
	a.Result = findings.Judge(s.view.Config.Accept)
	return a
}

func (s *scenario) addMoves(a *Answer, run *scheduler.Run) {
	for _, node := range s.nodes {
		a.Nodes = append(a.Nodes, s.catalog.NodeName(node))
	}
	a.Moves, a.AwaitingDeletion = make([]eviction.Move, 0, len(run.Placed)), []PodWithCause{}
	done := make([]int, len(s.demands))
	eachPod := func(all []scheduler.Placed, visit func(pod *kube.PodFacts, node int)) {
		for _, placed := range all {
			for range placed.Count {
				visit(s.demands[placed.Demand].Replaces[done[placed.Demand]], placed.Node)
				done[placed.Demand]++
			}
		}
	}
	eachPod(run.Placed, func(pod *kube.PodFacts, node int) {
		move := eviction.Move{Namespace: pod.Namespace, Pod: pod.Name, From: pod.Node, To: s.catalog.NodeName(node)}
		a.Moves = append(a.Moves, move)
	})
	a.Placed = len(a.Moves)
	for _, demand := range s.demands {
		a.Displaced += len(demand.Replaces)
		for i := 0; i < len(demand.Replaces) && demand.AfterDeletion; i++ {
			pod := demand.Replaces[i]
			a.AwaitingDeletion = append(a.AwaitingDeletion, withCause(pod, PodCause(eviction.WaitOf(pod))))
		}
	}
	eachPod(run.FreedByDeletion, func(pod *kube.PodFacts, _ int) {
		a.AwaitingDeletion = append(a.AwaitingDeletion, withCause(pod, PodCause(eviction.BlockedByLost)))
	})
}

func withCause(pod *kube.PodFacts, cause PodCause) PodWithCause {
	return PodWithCause{Namespace: pod.Namespace, Pod: pod.Name, Cause: cause}
}

func (s *scenario) addLost(a *Answer) {
	a.Lost = []PodWithCause{}
	for _, pod := range s.pods {
		action := eviction.ActionOf(pod)
		if action == eviction.IsLost {
			a.Lost = append(a.Lost, withCause(pod, NoController))
		}
		if action != eviction.Ends && pod.Details.Eviction.EmptyDir {
			a.Lost = append(a.Lost, withCause(pod, EmptyDirData))
		}
		if action != eviction.Ends && s.snapshot.HasLocalVolume(pod) {
			a.Lost = append(a.Lost, withCause(pod, LocalVolume))
		}
	}
}

// addUnplaced says why each pod that the run left over has no node.
func (s *scenario) addUnplaced(a *Answer, d *scheduler.Decision) {
	a.Unplaced, a.Workloads = []UnplacedPod{}, []UnplacedWorkload{}
	at := map[finding.Object]int{}
	for _, left := range d.Shown.Unscheduled {
		obstacles := left.Snapshot.NewCycle(left.Pod).Obstacles()
		obstacles = slices.DeleteFunc(obstacles, func(o scheduler.Obstacle) bool { return o.IsAside })
		reasons := scheduler.ReasonsOf(obstacles)
		for _, pod := range s.leftOver(left) {
			a.Unplaced = append(a.Unplaced, UnplacedPod{Namespace: pod.Namespace, Pod: pod.Name, BlockedBy: reasons})
		}
		workload := s.snapshot.SubjectOf(left.Pod)
		if _, isKnown := at[workload]; !isKnown {
			at[workload] = len(a.Workloads)
			a.Workloads = append(a.Workloads, UnplacedWorkload{Object: workload, Obstacles: obstacles})
		}
		a.Workloads[at[workload]].Pods += int(left.Count)
	}
	for _, victim := range slices.Backward(d.Victims) {
		if i, isUnplaced := at[s.snapshot.SubjectOf(s.demands[victim.Demand].Pod)]; isUnplaced {
			a.Workloads[i].PreemptsOn = victim.Node
		}
	}
	slices.SortFunc(a.Unplaced, func(a, b UnplacedPod) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Pod, b.Pod))
	})
	slices.SortFunc(a.Workloads, func(a, b UnplacedWorkload) int {
		return cmp.Or(b.Pods-a.Pods, cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
}

// addBudgets takes a budget for a no only if it would stop the drain however well the pods were placed.
func (s *scenario) addBudgets(a *Answer, d *scheduler.Decision) (findings finding.List) {
	if len(s.pods) > 0 {
		findings = s.budgets.Gaps()
	}
	blocking, pacing := s.budgets.Check(s.pods, nil)
	isFirm := map[finding.Object]bool{}
	for _, budget := range blocking {
		isFirm[budget.Object()] = budget.Cause.IsForGood()
	}
	var away []*kube.PodFacts
	for _, left := range d.Shown.Unscheduled {
		away = append(away, s.leftOver(left)...)
	}
	if len(away) > 0 {
		blocking, pacing = s.budgets.Check(s.pods, away)
	}
	// Pods that wait for others to go can use up a budget that would otherwise only pace them.
	for _, stalled := range d.Stalls {
		usedUp, _ := s.budgets.Check(s.pods, stalled)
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
		if isFirm[budget.Object()] {
			code = finding.BudgetBlocks
		}
		findings = append(findings, code.About(budget.Detail(), budget.Object()))
	}
	return findings
}

func (s *scenario) findSilentNodes() (findings finding.List) {
	for _, pod := range s.pods {
		if !s.view.Books.Node(pod.Node).Ready {
			findings.Add(finding.NodeNotReady, KubeletIsSilent.With(), finding.Named(kube.Node.Name, pod.Node))
		}
	}
	return findings
}
