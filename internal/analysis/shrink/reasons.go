package shrink

import (
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/eviction"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// The causes of a Hold.
const (
	IsAService       finding.Cause = "is_a_service"
	IsControlPlane   finding.Cause = "is_control_plane"
	NodeIsAnnotated  finding.Cause = "node_is_annotated"
	HasNominee       finding.Cause = "has_nominee"
	PodIsAnnotated   finding.Cause = "pod_is_annotated"
	PodHasNoRoom     finding.Cause = "pod_has_no_room"
	VisitorHasNoRoom finding.Cause = "visitor_has_no_room"
	MoveIsUnchecked  finding.Cause = "move_is_unchecked"
	RequestsOverflow finding.Cause = "requests_overflow"
	RoomIsForALoss   finding.Cause = "room_is_for_a_loss"
)

// findBlockers records what keeps a node wherever its pods could go.
func (p *plan) findBlockers(node int) {
	books, kept := p.view.Books.Nodes[node], &p.kept[node]
	if books.Virtual || books.Fargate {
		kept.hold(Hold{Detail: IsAService.With()}, scheduler.VirtualNode)
		return
	}
	if eviction.IsControlPlane(books) {
		kept.hold(Hold{Detail: IsControlPlane.With()}, KeptAsControlPlane)
	}
	if books.DoNotRemove != "" {
		kept.hold(Hold{Detail: NodeIsAnnotated.With(books.DoNotRemove)}, KeptByAnnotation)
	}
	if len(books.Nominated) > 0 {
		nominee := books.Nominated[0]
		kept.hold(Hold{Detail: HasNominee.With(nominee.Namespace, nominee.Name)}, KeptByNominee)
	}
	var forbidding []*kube.PodFacts
	for _, pod := range p.view.Pods[books.Name] {
		switch marks := pod.Details.Eviction; {
		case pod.Details.Terminating:
		// Only Karpenter asks the pods that come with a node.
		case pod.ComesWithNode() && marks.ForbiddenBy == kube.SafeToEvictAnnotation:
		case pod.EvictionForbiddenBy(p.view.TakenAt) != "":
			forbidding = append(forbidding, pod)
		}
	}
	if len(forbidding) > 0 {
		annotation := forbidding[0].Details.Eviction.ForbiddenBy
		kept.hold(Hold{Detail: PodIsAnnotated.With(annotation), Pods: forbidding}, KeptByAnnotation)
	}
	for _, f := range p.harmOfEvicting(p.view.Pods[books.Name]).Judge(p.view.Config.Accept).Deciding() {
		if reason, holds := holdingCodes[f.Code]; holds {
			kept.hold(Hold{Finding: &f}, reason)
		}
	}
	p.checkMinimum(node)
	p.holdForNodeBudget(node)
	p.checkBudgets(node)
}

// holdingCodes has the findings of a drain that keep a node, unless they are accepted.
var holdingCodes = map[finding.Code]scheduler.Reason{
	finding.PodNotReplaced: KeptByBarePod, finding.LocalData: KeptByLocalData,
	finding.NotAdmitted: KeptByAdmission, finding.QuotaExceeded: KeptByAdmission,
}

// harmOfEvicting leaves out the pods that are ending anyway, or whose owners have marked them safe to evict.
func (p *plan) harmOfEvicting(pods []*kube.PodFacts) finding.List {
	return p.rules.Evict(slices.DeleteFunc(slices.Clone(pods), func(pod *kube.PodFacts) bool {
		return pod.Details.Terminating || pod.Details.Eviction.SafeToEvict
	})).Findings
}

// checkBudgets reports whether the budgets let a node be drained, once the plan's dropped pods are gone.
func (p *plan) checkBudgets(node int) bool {
	pods := p.view.Pods[p.view.Books.Nodes[node].Name]
	blocking, _ := p.rules.Budgets.Check(slices.Concat(pods, p.dropped), nil)
	for _, budget := range blocking {
		p.kept[node].hold(Hold{Detail: budget.Detail()}, KeptByBudget)
	}
	return len(blocking) == 0
}

// holdForPod records why no other node of a snapshot takes a pod.
func (p *plan) holdForPod(s *scheduler.Snapshot, node int, pod *kube.PodFacts) {
	hold := Hold{Detail: PodHasNoRoom.With(), Pods: []*kube.PodFacts{pod}}
	if p.originOf(pod) != node {
		hold.Detail = VisitorHasNoRoom.With(pod.Node)
	}
	hold.Obstacles = s.NewCycle(s.Replacement(pod)).Obstacles()
	// A node that only the ceiling closes is the one thing that the user can change at once.
	if at := slices.Index(scheduler.ReasonsOf(hold.Obstacles), scheduler.MaxRequested); at > 0 {
		ceiling := hold.Obstacles[at]
		hold.Obstacles = slices.Insert(slices.Delete(hold.Obstacles, at, at+1), 0, ceiling)
	}
	p.kept[node].hold(hold, scheduler.ReasonsOf(hold.Obstacles)...)
}
