package placement

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/klog/v2"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// FilterNode lists what is wrong with a node itself: what MatchNode finds, and a node whose free room is not real.
// A ledger.Node never changes, so the result may be kept.
func (p *Pod) FilterNode(node *Node) []Failure {
	found := p.MatchNode(node)
	switch {
	case node.IsLeaving && len(found) == 0:
		return []Failure{nodeFailure(Cordoned, "the node is to go")}
	case node.Fargate:
		return append(found, nodeFailure(Reason(amount.Pods), "a Fargate node takes no other pod"))
	case node.Virtual && !p.UsesVirtualNodes && len(found) == 0:
		return []Failure{nodeFailure(VirtualNode, "a virtual node, whose room is not known")}
	}
	return found
}

// MatchNode checks the node's name, cordon, taints and labels. It does not read
// Ready: the scheduler knows of that only through taints, which a pod may tolerate.
func (p *Pod) MatchNode(node *Node) []Failure {
	if name := p.Object.Spec.NodeName; name != "" && name != node.Name {
		return []Failure{nodeFailure(NodeName, "the pod names the node "+name)}
	}
	var found []Failure
	cordon := corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
	if node.Cordoned && p.IsRepelledBy(&cordon) {
		found = append(found, nodeFailure(Cordoned, "cordoned"))
	}
	for i := range node.Taints {
		taint := &node.Taints[i]
		if p.IsRepelledBy(taint) && (!node.Cordoned || !taint.MatchTaint(&cordon)) {
			found = append(found, nodeFailure(Taint, "taint "+taint.ToString()))
		}
	}
	if p.SelectsNodes() {
		found = append(found, p.MatchLabels(node.asObject())...)
	}
	return found
}

// IsRepelledBy reports whether a taint keeps the pod off its node.
func (p *Pod) IsRepelledBy(taint *corev1.Taint) bool {
	binds := taint.Effect == corev1.TaintEffectNoExecute ||
		taint.Effect == corev1.TaintEffectNoSchedule && !p.SkipsScheduler()
	return binds && !scheduling.TolerationsTolerateTaint(klog.Logger{}, p.Object.Spec.Tolerations, taint, true)
}

// SelectsNodes reports whether the pod has a node selector or required node affinity.
func (p *Pod) SelectsNodes() bool {
	return p.nodeAffinity != nil || len(p.Object.Spec.NodeSelector) > 0
}

// MatchLabels checks the pod's node selector and required node affinity against a node's name and labels.
func (p *Pod) MatchLabels(node *corev1.Node) []Failure {
	var found []Failure
	for key, wanted := range p.Object.Spec.NodeSelector {
		if value, set := node.Labels[key]; !set || value != wanted {
			found = append(found, nodeFailure(NodeSelector, "lacks the label "+key+"="+wanted))
		}
	}
	slices.SortFunc(found, func(a, b Failure) int { return cmp.Compare(a.Detail, b.Detail) })
	if p.nodeAffinity != nil && !p.nodeAffinity.Match(node) {
		found = append(found, nodeFailure(NodeAffinity, "does not match the node affinity"))
	}
	return found
}
