package shrink

import (
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// The causes of the findings about a whole plan.
const (
	PackedGreedily      finding.Cause = "packed_greedily"
	LosesLocalData      finding.Cause = "loses_local_data"
	SystemPodMoves      finding.Cause = "system_pod_moves"
	SafeToEvictIsLost   finding.Cause = "safe_to_evict_is_lost"
	WaitingPodsLeftOut  finding.Cause = "waiting_pods_left_out"
	GrownPodsHaveNoRoom finding.Cause = "grown_pods_have_no_room"
	MoreMayGo           finding.Cause = "more_may_go"
	OnlySelectedNodes   finding.Cause = "only_selected_nodes"
	NotReadyHasNoRoom   finding.Cause = "not_ready_has_no_room"
)

// findings has what could stop any of the moves, what the answer is, and what it would cost to act on it.
func (p *plan) findings(answer *Answer) finding.List {
	findings := p.rules.Budgets.Gaps()
	if !p.view.Holds(kube.MoveFields) {
		findings = append(findings, finding.NotModelled.About(scheduler.OlderSnapshot.With()))
	}
	findings.Add(finding.NoRoom, GrownPodsHaveNoRoom.With(), finding.Pods(p.unplaced))
	if p.Node == "" {
		findings = append(findings, finding.Assumption.About(PackedGreedily.With()))
	}
	if selector := p.view.NodeSelector; !selector.Empty() {
		findings = append(findings, finding.NodesHidden.About(OnlySelectedNodes.With(selector.String())).Informing())
	}
	var evicted []*kube.PodFacts
	for _, name := range answer.Removable {
		evicted = append(evicted, p.view.Pods[name]...)
	}
	// Nodes that could each go may together use up a Job's retries.
	for _, f := range p.harmOfEvicting(evicted) {
		if _, holds := holdingCodes[f.Code]; holds || f.Code == finding.UnreadKind {
			findings = append(findings, f)
		}
	}
	findings = append(findings, p.findPacing(answer.Removable)...)
	withData, ofSystem := p.unwelcomeMoves(answer.Removable...)
	findings.Add(finding.Assumption, LosesLocalData.With(), finding.Pods(withData))
	findings.Add(finding.Assumption, SystemPodMoves.With(), finding.Pods(ofSystem))
	findings.Add(finding.Assumption, SafeToEvictIsLost.With(), finding.Pods(p.dropped))
	findings.Add(finding.Assumption, WaitingPodsLeftOut.With(), finding.Pods(p.view.Pods[""]))
	for _, node := range p.view.Books.Nodes {
		if !node.Ready {
			object := finding.Object{Kind: kube.Node.Name, Name: node.Name}
			findings = append(findings, finding.NodeNotReady.About(NotReadyHasNoRoom.With(), object).Informing())
		}
	}
	for _, kept := range answer.Kept {
		if slices.Contains(kept.BlockedBy, KeptUnchecked) {
			findings.Add(finding.AdviceIncomplete, MoreMayGo.With(), finding.Named(kube.Node.Name, kept.Node.Node))
		}
	}
	return findings
}
