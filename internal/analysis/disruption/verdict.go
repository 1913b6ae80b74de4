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

func (s *scenario) answer(more ...finding.Finding) *Answer {
	d, scaleUp := s.decideWithAutoscalers()
	a := &Answer{
		Event: s.question.Event, Nodes: []string{}, ScaleUp: scaleUp,
		Added: s.catalog.Describe(s.added), NodesNeeded: []scaleup.NewNodes{},
		GrowablePools: append([]string{}, d.GrowablePools...),
		Budgets:       []eviction.Budget{}, PacingBudgets: []eviction.Budget{}, AwaitingDeletion: []PodWithCause{},
	}
	s.addMoves(a, d.Shown)
	s.addLost(a)
	s.addUnplaced(a, d)
	s.addScaled(a, d.Shown)
	findings := slices.Concat(d.Findings, more, s.growth.Findings)
	switch s.question.Event {
	case Drain:
		findings = slices.Concat(findings, s.judgeDrain(a, d))
	case Lose:
		findings = slices.Concat(findings, s.judgeLoss(a, d))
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
	a.Moves = make([]eviction.Move, 0, len(run.Placed))
	done := make([]int, len(s.demands))
	for _, placed := range run.Placed {
		for range placed.Count {
			pod := s.podsOf(placed.Demand)[done[placed.Demand]]
			move := eviction.Move{Namespace: pod.Namespace, Pod: pod.Name, To: s.catalog.NodeName(placed.Node)}
			if s.grown(placed.Demand) == nil {
				move.From = pod.Node
			}
			a.Moves = append(a.Moves, move)
			done[placed.Demand]++
		}
	}
	a.Placed, a.Displaced = len(a.Moves), len(s.outcome.Replaced)
}

func withCause(pod *kube.PodFacts, cause PodCause) PodWithCause {
	return PodWithCause{Namespace: pod.Namespace, Pod: pod.Name, Cause: cause}
}

func (s *scenario) addLost(a *Answer) {
	a.Lost = []PodWithCause{}
	for _, pod := range s.outcome.NotReplaced {
		if pod.Details.Controller.Name == "" {
			a.Lost = append(a.Lost, withCause(pod, NoController))
		} else {
			a.Lost = append(a.Lost, withCause(pod, NotRestarted))
		}
	}
	for _, pod := range eviction.PodsThat(s.pods, eviction.Moves, eviction.IsLost) {
		if pod.Details.Eviction.EmptyDir {
			a.Lost = append(a.Lost, withCause(pod, EmptyDirData))
		}
		if pod.Details.Eviction.WritesHostPath {
			a.Lost = append(a.Lost, withCause(pod, HostPathData))
		}
		if s.snapshot.HasLocalVolume(pod) {
			a.Lost = append(a.Lost, withCause(pod, LocalVolume))
		}
	}
}

// addUnplaced says why each pod that the run left over has no node.
func (s *scenario) addUnplaced(a *Answer, d *scheduler.Decision) {
	a.Unplaced, a.Workloads = []UnplacedPod{}, []UnplacedWorkload{}
	at := map[finding.Object]int{}
	for _, pod := range s.pinned {
		unplaced := UnplacedPod{Namespace: pod.Namespace, Pod: pod.Name,
			BlockedBy: []scheduler.Reason{scheduler.Volume}}
		a.Unplaced = append(a.Unplaced, unplaced)
	}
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
