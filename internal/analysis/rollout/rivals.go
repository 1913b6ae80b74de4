package rollout

import (
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// judgeRivals is for rollouts that finish by themselves. It follows them again, and lets the pods that wait for a node
// have each old pod's room before the new pod asks for it.
func (s *Simulation) judgeRivals(
	newProblem func(*scheduler.Snapshot, []scheduler.Demand) *scheduler.Problem,
) (findings finding.List) {
	mark := s.snapshot.Mark()
	contenders := s.endState(newProblem).Contenders()
	s.snapshot.Revert(mark)
	defer func() { s.contenders = nil }()
	s.contenders = contenders
	for _, policy := range []scheduler.Policy{scheduler.Usual(), scheduler.Packing(scheduler.Fullest)} {
		for _, removesFirst := range []bool{true, false} {
			if len(contenders) == 0 || len(findings) > 0 {
				return findings
			}
			s.follow(policy, removesFirst, func(state *rolloutState) {
				if len(s.shortOf(state.end())) > 0 {
					findings.Add(finding.PendingPodsCompete, scheduler.RivalsTakeRoom.With(), finding.Pods(contenders))
				}
			})
		}
	}
	return findings
}

// placeRivals lets the contenders that still wait go before a step's pod.
func (s *rolloutState) placeRivals(next step, policy scheduler.Policy) {
	if len(s.waiting) == 0 {
		return
	}
	problem := &scheduler.Problem{Snapshot: s.snapshot, Demands: []scheduler.Demand{next.demand()}, Rivals: s.waiting}
	placed := problem.PlaceRivals(policy)
	s.waiting = slices.DeleteFunc(s.waiting, func(pod *kube.PodFacts) bool { return slices.Contains(placed, pod) })
}
