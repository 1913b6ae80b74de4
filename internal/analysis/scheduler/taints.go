package scheduler

import (
	corev1 "k8s.io/api/core/v1"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/klog/v2"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
)

// The reasons and causes of the scheduler's NodeUnschedulable and TaintToleration.
const (
	Cordoned Reason = "cordoned"
	Taint    Reason = "taint"

	NodeIsCordoned    finding.Cause = "node_is_cordoned"
	TaintNotTolerated finding.Cause = "taint_not_tolerated"
)

// MatchTaints checks a node's cordon and taints against the pod's tolerations.
func (p *Pod) MatchTaints(node *Node) (found []Failure) {
	cordon := corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
	if node.Cordoned && p.IsRepelledBy(&cordon) {
		found = failure(Cordoned, OfNode, NodeIsCordoned.With())
	}
	for i := range node.Taints {
		taint := &node.Taints[i]
		if p.IsRepelledBy(taint) && (!node.Cordoned || !taint.MatchTaint(&cordon)) {
			found = append(found, failure(Taint, OfNode, TaintNotTolerated.With(taint.ToString()))...)
		}
	}
	return found
}

// IsRepelledBy reports whether a taint keeps the pod off its node.
func (p *Pod) IsRepelledBy(taint *corev1.Taint) bool {
	binds := taint.Effect == corev1.TaintEffectNoExecute ||
		taint.Effect == corev1.TaintEffectNoSchedule && !p.SkipsScheduler()
	return binds && !corev1helpers.TolerationsTolerateTaint(klog.Logger{}, p.constraints.Tolerations, taint, true)
}
