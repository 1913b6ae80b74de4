package kube

import (
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// injectedVolumes are the memory-backed volumes that Istio, Linkerd and Vault add to every pod, with an init container.
// They have no size limit, but hold only certificates and configuration.
var injectedVolumes = []string{
	"istio-envoy", "linkerd-identity-end-entity", "vault-secrets", "home-init", "home-sidecar",
}

// hiddenMemory is the most that a pod can hold without PodMetrics showing it. The files of a memory-backed emptyDir
// count towards the container that wrote them, and PodMetrics has only the containers that still run.
func hiddenMemory(pod *corev1.Pod) int64 {
	var most int64
	for i := range pod.Spec.Volumes {
		volume := &pod.Spec.Volumes[i]
		if !isMemoryBacked(volume) || slices.Contains(injectedVolumes, volume.Name) {
			continue
		}
		size := int64(math.MaxInt64)
		if limit := volume.EmptyDir.SizeLimit; limit != nil && limit.Sign() > 0 && !limit.Equal(noSizeLimit) {
			size = amount.Memory.Of(*limit)
		}
		most = amount.Add(most, size)
	}
	if most == 0 || !hasEndedContainer(pod) {
		return 0
	}
	isUnbounded := func(container corev1.Container) bool { return container.Resources.Limits.Memory().IsZero() }
	if !isUnlimited(pod, corev1.ResourceMemory) && !slices.ContainsFunc(pod.Spec.InitContainers, isUnbounded) {
		most = min(most, RequirementsOf(pod).Of(amount.Memory).Limit)
	}
	return most
}

func isMemoryBacked(volume *corev1.Volume) bool {
	return volume.EmptyDir != nil && volume.EmptyDir.Medium == corev1.StorageMediumMemory
}

func hasEndedContainer(pod *corev1.Pod) bool {
	endsFirst := func(container corev1.Container) bool { return !isSidecar(&container) }
	return slices.ContainsFunc(pod.Spec.InitContainers, endsFirst) ||
		slices.ContainsFunc(pod.Status.InitContainerStatuses, hasEnded) ||
		slices.ContainsFunc(pod.Status.ContainerStatuses, hasEnded)
}

func hasEnded(status corev1.ContainerStatus) bool {
	return status.State.Terminated != nil || status.LastTerminationState.Terminated != nil
}

// keepEndedContainers keeps, of a pod that may hide memory, which containers have ended.
func keepEndedContainers(trimmed, pod *corev1.Pod) {
	if hiddenMemory(pod) == 0 {
		return
	}
	keep := func(kept, statuses []corev1.ContainerStatus) {
		for i, status := range statuses {
			if hasEnded(status) && !hasEnded(kept[i]) {
				kept[i].LastTerminationState.Terminated = &corev1.ContainerStateTerminated{Reason: "Ended"}
			}
		}
	}
	keep(trimmed.Status.InitContainerStatuses, pod.Status.InitContainerStatuses)
	keep(trimmed.Status.ContainerStatuses, pod.Status.ContainerStatuses)
}
