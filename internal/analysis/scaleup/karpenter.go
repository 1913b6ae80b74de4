package scaleup

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// Karpenter picks a machine to suit the pod. This file is for a pool whose NodePool was not read.

// No cloud has a larger machine than this.
const (
	mostMillicores  = 2_000_000
	mostMemoryBytes = 32 << 40
)

func isLargerThanAnyMachine(request kube.Requirement) bool {
	return request.Resource == amount.CPU && request.Requested > mostMillicores ||
		request.Resource == amount.Memory && request.Requested > mostMemoryBytes
}

// holdsOnAnotherMachine reports whether a node like this one, on some other machine, may take a pod.
// A pool without a device is taken to exclude the machines that have it.
func holdsOnAnotherMachine(empty *scheduler.Node, pod *scheduler.Pod) bool {
	isOutOfReach := func(request kube.Requirement) bool {
		return isLargerThanAnyMachine(request) ||
			!request.Resource.IsMetered() && empty.Allocatable(request.Resource) == 0
	}
	if slices.ContainsFunc(pod.Requests, isOutOfReach) || pod.SkipsScheduler() || len(pod.MatchTaints(empty)) > 0 {
		return false
	}
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: empty.Name, Labels: empty.Labels.Map()}}
	if len(pod.MatchLabels(node)) == 0 {
		return true
	}
	for _, wanted := range pod.NodeRequirements() {
		if wanted.Operator == corev1.NodeSelectorOpIn && isWellKnown(wanted.Key) {
			node.Labels[wanted.Key] = wanted.Values[0]
		}
	}
	return len(pod.MatchLabels(node)) == 0
}
