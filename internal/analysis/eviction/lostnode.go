package eviction

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// Wait is why a pod runs again only once its lost Node is deleted.
type Wait string

// The waits.
const (
	// KeepsItsName is for a pod that is replaced only once it has ended, which no kubelet will confirm.
	KeepsItsName Wait = "stateful_set"
	// NeverEvicted is for a pod that tolerates an unreachable node for ever.
	NeverEvicted Wait = "tolerates_unreachable"
	// HoldsDisk is for a pod whose disk stays attached to the lost node for as long as the pod exists.
	HoldsDisk Wait = "holds_disk"
	// EvictionPaused is for a pod in a zone that is too unhealthy for the node controller to evict any.
	EvictionPaused Wait = "eviction_paused"
	// BlockedByLost is for a replacement that the lost nodes, or their Terminating pods, keep off the others.
	BlockedByLost Wait = "blocked_by_lost"
)

// WaitOf is empty unless the pod gets no replacement that can start while its lost node exists.
func (r *Rules) WaitOf(pod *kube.PodFacts, isPaused bool) Wait {
	switch {
	case isPaused && !pod.Details.Terminating:
		return EvictionPaused
	case keepsItsName(pod) || r.jobWaitsFor(pod):
		return KeepsItsName
	case IsNeverEvicted(pod):
		return NeverEvicted
	case len(r.snapshot.AttachedClaims(pod)) > 0:
		return HoldsDisk
	}
	return ""
}

// IsNeverEvicted reads, as the controller does, only the first toleration that matches an unreachable node.
func IsNeverEvicted(pod *kube.PodFacts) bool {
	if pod.Details.Constraints == nil {
		return false
	}
	unreachable := corev1.Taint{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoExecute}
	for _, toleration := range pod.Details.Constraints.Tolerations {
		if toleration.ToleratesTaint(klog.Logger{}, &unreachable, true) {
			return toleration.TolerationSeconds == nil
		}
	}
	return false
}
