package fit

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/klog/v2"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// firstNodeFailure is the first thing about a node itself that keeps the pod off it, or empty
// if there is none. A ledger.Node never changes, so the result may be kept.
func (s *podShape) firstNodeFailure(node *ledger.Node) Reason {
	if found := s.filterNode(node); len(found) > 0 {
		return found[0].reason
	}
	return ""
}

// filterNode adds to the scheduler's filters the nodes whose free room is not real.
func (s *podShape) filterNode(node *ledger.Node) []filterFailure {
	found := s.matchNode(node)
	switch {
	case node.Fargate:
		return append(found, filterFailure{reason: Reason(amount.Pods), detail: "a Fargate node takes no other pod"})
	case node.Virtual && !s.usesVirtualNodes && len(found) == 0:
		return []filterFailure{{reason: VirtualNode, detail: "a virtual node, whose room is not known"}}
	}
	return found
}

// matchNode does not read Ready: the scheduler knows of it only through taints, which a pod may tolerate.
func (s *podShape) matchNode(node *ledger.Node) []filterFailure {
	if s.skipsScheduler() && s.pod.Spec.NodeName != node.Name {
		return []filterFailure{{reason: NodeName, detail: "the pod names the node " + s.pod.Spec.NodeName}}
	}
	var found []filterFailure
	cordon := corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
	if node.Cordoned && s.isUntolerated(&cordon) {
		found = append(found, filterFailure{reason: Cordoned, detail: "cordoned"})
	}
	for i := range node.Taints {
		if taint := &node.Taints[i]; s.isUntolerated(taint) && (!node.Cordoned || !taint.MatchTaint(&cordon)) {
			found = append(found, filterFailure{reason: Taint, detail: "taint " + taint.ToString()})
		}
	}
	if s.affinity != nil || len(s.pod.Spec.NodeSelector) > 0 {
		found = append(found, s.mismatches(node.Name, node.Labels.Map())...)
	}
	return found
}

func (s *podShape) isUntolerated(taint *corev1.Taint) bool {
	binds := taint.Effect == corev1.TaintEffectNoExecute ||
		taint.Effect == corev1.TaintEffectNoSchedule && !s.skipsScheduler()
	return binds && !scheduling.TolerationsTolerateTaint(klog.Logger{}, s.pod.Spec.Tolerations, taint, true)
}

func (s *podShape) mismatches(name string, labels map[string]string) []filterFailure {
	var found []filterFailure
	selector := s.pod.Spec.NodeSelector
	for _, key := range slices.Sorted(maps.Keys(selector)) {
		if value, set := labels[key]; !set || value != selector[key] {
			found = append(
				found,
				filterFailure{reason: NodeSelector, detail: "lacks the label " + key + "=" + selector[key]},
			)
		}
	}
	if s.affinity != nil && !s.affinity.Match(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}}) {
		found = append(found, filterFailure{reason: NodeAffinity, detail: "does not match the node affinity"})
	}
	return found
}
