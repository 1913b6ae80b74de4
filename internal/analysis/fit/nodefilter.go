package fit

import (
	"maps"
	"slices"
	"strings"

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

// filterNode does not read Ready: the scheduler knows of it only through taints, which a pod may tolerate.
func (s *podShape) filterNode(node *ledger.Node) []filterFailure {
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

// fitsNewNode reports whether the pod would fit on a node that a pool might add: one like a
// node that it has, empty but for DaemonSets and static pods.
// Of a pool with no nodes, nothing rules that out.
func (s *podShape) fitsNewNode(pool *ledger.PoolBooks) bool {
	if _, named := s.pod.Spec.NodeSelector[corev1.LabelHostname]; named || s.skipsScheduler() {
		return false
	}
	return len(pool.Nodes) == 0 || slices.ContainsFunc(pool.Nodes, s.fitsCopyOf)
}

func (s *podShape) fitsCopyOf(node *ledger.NodeBooks) bool {
	for _, request := range s.requests {
		account := node.Accounts.Of(request.Resource)
		if account == nil || amount.Add(account.ComesWithNode(), request.Requested) > account.Allocatable {
			return false
		}
	}
	for i := range node.Taints {
		if taint := &node.Taints[i]; !isTransient(taint) && s.isUntolerated(taint) {
			return false
		}
	}
	if s.affinity == nil && len(s.pod.Spec.NodeSelector) == 0 {
		return true
	}
	const newName = "a new node"
	labels := node.Labels.Map()
	labels[corev1.LabelHostname] = newName
	return len(s.mismatches(newName, labels)) == 0
}

// isTransient holds for a taint that tells of one node's state, which a new node would not share.
func isTransient(taint *corev1.Taint) bool {
	return slices.ContainsFunc(
		[]string{
			"node.kubernetes.io/",
			"node.cloudprovider.kubernetes.io/",
			"karpenter.sh/",
			"ToBeDeletedByClusterAutoscaler",
		},
		func(prefix string) bool { return strings.HasPrefix(taint.Key, prefix) },
	)
}
