package simulate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/placement"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// findBlockers records what keeps a node wherever its pods could go.
func (p *shrinkPlan) findBlockers(node int) {
	books, kept := p.view.Books.Nodes[node], &p.kept[node]
	if books.Virtual || books.Fargate {
		kept.block("it stands for a service, and is no machine to remove", placement.VirtualNode)
		return
	}
	if isControlPlane(books) {
		kept.block("it is part of the control plane", KeptAsControlPlane)
	}
	if books.DoNotRemove != "" {
		kept.block("it has the annotation "+books.DoNotRemove, KeptByAnnotation)
	}
	if len(books.Nominated) > 0 {
		nominee := books.Nominated[0]
		kept.block("the scheduler is making room here for "+nominee.Namespace+"/"+nominee.Name, KeptByNominee)
	}
	var forbidding, bare []*kube.PodFacts
	for _, pod := range p.view.Pods[books.Name] {
		switch eviction := pod.Details.Eviction; {
		case pod.Details.Terminating:
		// Only Karpenter asks the pods that come with a node.
		case pod.ComesWithNode() && eviction.ForbiddenBy == kube.SafeToEvictAnnotation:
		case eviction.ForbiddenBy != "":
			forbidding = append(forbidding, pod)
		case FateOf(pod) == IsLost && !eviction.SafeToEvict:
			bare = append(bare, pod)
		}
	}
	if len(forbidding) > 0 {
		annotation := forbidding[0].Details.Eviction.ForbiddenBy
		kept.block("the annotation "+annotation+" forbids evicting "+podsInBrief(forbidding), KeptByAnnotation)
	}
	if len(bare) > 0 {
		kept.block("no controller would replace "+podsInBrief(bare), KeptByBarePod)
	}
	p.checkBudgets(node)
}

func isControlPlane(node *ledger.NodeBooks) bool {
	roles := []string{"control-plane", "controlplane", "master", "etcd"}
	hasRole := func(role string) bool { return node.Labels.Has("node-role.kubernetes.io/" + role) }
	return slices.ContainsFunc(roles, hasRole)
}

// checkBudgets reports whether the budgets let a node be drained, once the plan's dropped pods are gone.
func (p *shrinkPlan) checkBudgets(node int) bool {
	pods := p.view.Pods[p.view.Books.Nodes[node].Name]
	comesBack := func(pod *kube.PodFacts) bool { return FateOf(pod) == Moves }
	blocking, _ := p.budgets.Check(slices.Concat(pods, p.dropped), comesBack)
	for _, b := range blocking {
		why := fmt.Sprintf("would not let its pods go: it wants %d Ready of %d, and has %d",
			b.Desired, b.Expected, b.Healthy)
		switch b.Cause {
		case Overlaps:
			why = "shares a pod with another, so that the pod cannot be evicted"
		case SyncFailed:
			why = "cannot be worked out by its controller, and so allows no eviction"
		}
		p.kept[node].block(fmt.Sprintf("PodDisruptionBudget %s/%s %s", b.Namespace, b.Name, why), KeptByBudget)
	}
	return len(blocking) == 0
}

// blockByPod records why no other node takes a pod.
func (p *shrinkPlan) blockByPod(node int, pod *kube.PodFacts, probe *placement.Probe) {
	who := fmt.Sprintf("%s/%s (%s)", pod.Namespace, pod.Name, sizeInBrief(pod))
	if p.originOf(pod) != node {
		who += ", which would come here from " + pod.Node + ","
	}
	var reasons []placement.Reason
	var words []string
	for _, b := range p.blockersOf(probe) {
		word := b.Reason.Words()
		if b.Reason == KeptByCeiling {
			word = fmt.Sprintf("the %d%% ceiling", p.MaxRequested)
		}
		word += fmt.Sprint(" on ", b.Nodes)
		if len(words) == 0 && b.Nodes == 1 {
			word += " node"
		} else if len(words) == 0 {
			word += " nodes"
		}
		reasons, words = append(reasons, b.Reason), append(words, word)
	}
	if len(reasons) == 0 {
		p.kept[node].block(who+" has no other node to go to", fit.NoNodes)
		return
	}
	p.kept[node].block(who+" has nowhere to go: "+strings.Join(words, ", "), reasons...)
}

// blockersOf puts the ceiling before the scheduler's reasons. It leaves out the nodes of the wrong sort, which the
// pod could never use, unless there are no others.
func (p *shrinkPlan) blockersOf(probe *placement.Probe) []placement.Blocker {
	blockers, ceiling := probe.Blockers(), placement.Blocker{Limit: placement.Limit{Reason: KeptByCeiling}}
	for node := range p.room {
		if p.room[node].isOpen && probe.Allows(node) {
			ceiling.Nodes++
		}
	}
	if ceiling.Nodes > 0 {
		blockers = slices.Insert(blockers, 0, ceiling)
	}
	if at := slices.IndexFunc(blockers, func(b placement.Blocker) bool { return b.OfNode || b.Absent }); at > 0 {
		return blockers[:at]
	}
	return blockers
}

func (p *shrinkPlan) blockUnchecked(node int, pod *kube.PodFacts, unmodelled []string) {
	detail := fmt.Sprintf("%s/%s may be able to move, but this is not checked: %s",
		pod.Namespace, pod.Name, strings.Join(unmodelled, "; "))
	p.kept[node].block(detail, KeptUnchecked)
}

func (p *shrinkPlan) blockUnplaced(node int) {
	p.kept[node].block("the changed requests leave no room for "+podsInBrief(p.unplaced), KeptByRequests)
}

func sizeInBrief(pod *kube.PodFacts) string {
	var parts []string
	for _, r := range pod.Requirements {
		if r.Requested > 0 {
			parts = append(parts, string(r.Resource)+" "+r.Resource.Human(r.Requested))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "no requests")
}

// podsInBrief names the first of some pods, and counts the others.
func podsInBrief(pods []*kube.PodFacts) string {
	first := pods[0].Namespace + "/" + pods[0].Name
	if len(pods) == 1 {
		return first
	}
	return fmt.Sprintf("%s and %d more", first, len(pods)-1)
}

// notes says what the answer is, and what it would cost to act on it.
func (p *shrinkPlan) notes(answer *ShrinkAnswer, changed changedRequests) []string {
	notes := []string{"This count is the most that packing allows, as far as a greedy search finds. " +
		"The moves prove that the pods fit, but the scheduler picks its own nodes and may need more. " +
		"A pool's minimum size is not known."}
	note := func(format string, pods []*kube.PodFacts) {
		if len(pods) > 0 {
			notes = append(notes, fmt.Sprintf(format, podsInBrief(pods)))
		}
	}
	var withData, ofSystem []*kube.PodFacts
	for _, name := range answer.Removable {
		for _, pod := range podsWithFate(p.view.Pods[name], Moves) {
			eviction := pod.Details.Eviction
			if eviction.LocalStorage && !eviction.SafeToEvict {
				withData = append(withData, pod)
			}
			if pod.Namespace == "kube-system" && !eviction.SafeToEvict && len(p.budgets.of(pod)) == 0 {
				ofSystem = append(ofSystem, pod)
			}
		}
	}
	note("The emptyDir or hostPath data of %s would be lost. By default cluster-autoscaler keeps such a pod's node.",
		withData)
	note("cluster-autoscaler may keep the node of a kube-system pod with no PodDisruptionBudget: %s.", ofSystem)
	note("No controller would replace %s, marked safe to evict.", p.dropped)
	note("No room is kept for the pods that wait for a node: %s.", p.view.Pods[""])
	note("With the changed requests there is no room for %s under the ceiling.", p.unplaced)
	isUnchecked := func(k Kept) bool { return slices.Contains(k.BlockedBy, KeptUnchecked) }
	if slices.ContainsFunc(answer.Kept, isUnchecked) {
		notes = append(notes, "Some nodes stay only because a pod's move could not be checked, so more may be able "+
			"to go. A snapshot or a live cluster has the volumes and devices that a plain dump lacks.")
	}
	if p.budgets.Coverage == state.Absent {
		notes = append(notes, "The file holds no PodDisruptionBudgets: if the cluster has any, fewer nodes may go.")
	}
	return append(notes, changed.notes...)
}
