package shrink

import (
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/eviction"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// The causes of a Hold.
const (
	IsAService       finding.Cause = "is_a_service"
	IsControlPlane   finding.Cause = "is_control_plane"
	NodeIsAnnotated  finding.Cause = "node_is_annotated"
	HasNominee       finding.Cause = "has_nominee"
	PodIsAnnotated   finding.Cause = "pod_is_annotated"
	PodHasNoOwner    finding.Cause = "pod_has_no_owner"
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
	if isControlPlane(books) {
		kept.hold(Hold{Detail: IsControlPlane.With()}, KeptAsControlPlane)
	}
	if books.DoNotRemove != "" {
		kept.hold(Hold{Detail: NodeIsAnnotated.With(books.DoNotRemove)}, KeptByAnnotation)
	}
	if len(books.Nominated) > 0 {
		nominee := books.Nominated[0]
		kept.hold(Hold{Detail: HasNominee.With(nominee.Namespace, nominee.Name)}, KeptByNominee)
	}
	var forbidding, bare []*kube.PodFacts
	for _, pod := range p.view.Pods[books.Name] {
		switch marks := pod.Details.Eviction; {
		case pod.Details.Terminating:
		// Only Karpenter asks the pods that come with a node.
		case pod.ComesWithNode() && marks.ForbiddenBy == kube.SafeToEvictAnnotation:
		case marks.ForbiddenBy != "":
			forbidding = append(forbidding, pod)
		case eviction.ActionOf(pod) == eviction.IsLost && !marks.SafeToEvict:
			bare = append(bare, pod)
		}
	}
	if len(forbidding) > 0 {
		annotation := forbidding[0].Details.Eviction.ForbiddenBy
		kept.hold(Hold{Detail: PodIsAnnotated.With(annotation), Pods: forbidding}, KeptByAnnotation)
	}
	if len(bare) > 0 {
		kept.hold(Hold{Detail: PodHasNoOwner.With(), Pods: bare}, KeptByBarePod)
	}
	p.checkBudgets(node)
}

func isControlPlane(node *ledger.NodeBooks) bool {
	roles := []string{"control-plane", "controlplane", "master", "etcd"}
	hasRole := func(role string) bool { return node.Labels.Has("node-role.kubernetes.io/" + role) }
	return slices.ContainsFunc(roles, hasRole)
}

// checkBudgets reports whether the budgets let a node be drained, once the plan's dropped pods are gone.
func (p *plan) checkBudgets(node int) bool {
	pods := p.view.Pods[p.view.Books.Nodes[node].Name]
	blocking, _ := p.budgets.Check(slices.Concat(pods, p.dropped), nil)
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
