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
	// KeepsItsName is for a StatefulSet's pod, whose end no kubelet will confirm.
	KeepsItsName Wait = "stateful_set"
	// NeverEvicted is for a pod that tolerates an unreachable node for ever.
	NeverEvicted Wait = "tolerates_unreachable"
	// BlockedByLost is for a replacement that the lost nodes, or their Terminating pods, keep off the others.
	BlockedByLost Wait = "blocked_by_lost"
)

// WaitOf is empty unless the pod gets no replacement while its lost node exists.
func WaitOf(pod *kube.PodFacts) Wait {
	switch {
	case keepsItsName(pod):
		return KeepsItsName
	case IsNeverEvicted(pod):
		return NeverEvicted
	}
	return ""
}

// keepsItsName holds for a pod whose replacement cannot be made until the pod itself is gone.
func keepsItsName(pod *kube.PodFacts) bool { return pod.Details.Controller.Kind == "StatefulSet" }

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
