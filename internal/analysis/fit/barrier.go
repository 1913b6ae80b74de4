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

// Barrier is the first thing about a node itself that keeps the pod off it, or empty
// if there is none. A ledger.Node never changes, so the result may be kept.
func (s *Shape) Barrier(node *ledger.Node) Reason {
	if found := s.barriers(node); len(found) > 0 {
		return found[0].reason
	}
	return ""
}

// barriers does not read Ready: the scheduler knows of it only through taints, which a pod may tolerate.
func (s *Shape) barriers(node *ledger.Node) []obstacle {
	if s.skipsScheduler() && s.pod.Spec.NodeName != node.Name {
		return []obstacle{{NodeName, "the pod names the node " + s.pod.Spec.NodeName}}
	}
	var found []obstacle
	cordon := corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
	if node.Cordoned && s.isRepelledBy(&cordon) {
		found = append(found, obstacle{Cordoned, "cordoned"})
	}
	for i := range node.Taints {
		if taint := &node.Taints[i]; s.isRepelledBy(taint) && (!node.Cordoned || !taint.MatchTaint(&cordon)) {
			found = append(found, obstacle{Taint, "taint " + taint.ToString()})
		}
	}
	if s.affinity != nil || len(s.pod.Spec.NodeSelector) > 0 {
		found = append(found, s.mismatches(node.Name, node.Labels.Map())...)
	}
	return found
}

func (s *Shape) isRepelledBy(taint *corev1.Taint) bool {
	binds := taint.Effect == corev1.TaintEffectNoExecute || taint.Effect == corev1.TaintEffectNoSchedule && !s.skipsScheduler()
	return binds && !scheduling.TolerationsTolerateTaint(klog.Logger{}, s.pod.Spec.Tolerations, taint, true)
}

func (s *Shape) mismatches(name string, labels map[string]string) []obstacle {
	var found []obstacle
	selector := s.pod.Spec.NodeSelector
	for _, key := range slices.Sorted(maps.Keys(selector)) {
		if value, set := labels[key]; !set || value != selector[key] {
			found = append(found, obstacle{NodeSelector, "lacks the label " + key + "=" + selector[key]})
		}
	}
	if s.affinity != nil && !s.affinity.Match(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}}) {
		found = append(found, obstacle{NodeAffinity, "does not match the node affinity"})
	}
	return found
}

// FitsNewNode reports whether the pod would fit on a node that a pool might add: one like a
// node that it has, empty but for DaemonSets. Of a pool with no nodes, nothing rules that out.
func (s *Shape) FitsNewNode(pool *ledger.PoolBooks) bool {
	if _, named := s.pod.Spec.NodeSelector[corev1.LabelHostname]; named || s.skipsScheduler() {
		return false
	}
	return len(pool.Nodes) == 0 || slices.ContainsFunc(pool.Nodes, s.fitsTwinOf)
}

func (s *Shape) fitsTwinOf(node *ledger.NodeBooks) bool {
	for _, request := range s.requests {
		account := node.Accounts.Of(request.Resource)
		if account == nil || amount.Add(account.DaemonSets.Value, request.Requested) > account.Allocatable {
			return false
		}
	}
	for i := range node.Taints {
		if taint := &node.Taints[i]; !isPassing(taint) && s.isRepelledBy(taint) {
			return false
		}
	}
	if s.affinity == nil && len(s.pod.Spec.NodeSelector) == 0 {
		return true
	}
	const unborn = "a new node"
	labels := node.Labels.Map()
	labels[corev1.LabelHostname] = unborn
	return len(s.mismatches(unborn, labels)) == 0
}

// isPassing holds for a taint that tells of one node's state, which a new node would not share.
func isPassing(taint *corev1.Taint) bool {
	return slices.ContainsFunc([]string{"node.kubernetes.io/", "node.cloudprovider.kubernetes.io/", "karpenter.sh/", "ToBeDeletedByClusterAutoscaler"},
		func(prefix string) bool { return strings.HasPrefix(taint.Key, prefix) })
}
