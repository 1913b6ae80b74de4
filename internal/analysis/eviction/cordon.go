package eviction

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// ToleratesCordon is the cause for a replacement that the scheduler may put back on the drained node.
const ToleratesCordon finding.Cause = "tolerates_cordon"

func (r *Rules) findReturning(replaced []*kube.PodFacts) finding.List {
	cordon := corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
	toleratesIt := func(t corev1.Toleration) bool { return t.ToleratesTaint(klog.Logger{}, &cordon, true) }
	return about(finding.PodReturns, ToleratesCordon, replaced, func(pod *kube.PodFacts) bool {
		rules := pod.Details.Constraints
		if rules == nil || !slices.ContainsFunc(rules.Tolerations, toleratesIt) {
			return false
		}
		// The node may have got a taint, or lost a label, since the pod came.
		node := scheduler.NewNode(r.view.Books.Node(pod.Node))
		return len(r.snapshot.Replacement(pod).MatchNode(&node)) == 0
	})
}
