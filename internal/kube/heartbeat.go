package kube

import (
	"time"

	corev1 "k8s.io/api/core/v1"
)

// LastHeartbeat is when a node last reported any condition, or zero. It dates a dump that records no time.
func LastHeartbeat(node *corev1.Node) time.Time {
	var last time.Time
	for _, condition := range node.Status.Conditions {
		if condition.LastHeartbeatTime.After(last) {
			last = condition.LastHeartbeatTime.Time
		}
	}
	return last
}
