package kube

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// PodParts is what a pod's Requirements are made of.
type PodParts struct {
	// Containers has the init containers and sidecars in the order in which they start, then the others.
	Containers []Container
	Overhead   corev1.ResourceList
	// PodLevel is nil unless the pod has resources of its own, which count in place of its containers' sum.
	PodLevel *corev1.ResourceRequirements
	// IsAutosized says that a VerticalPodAutoscaler set the requests, in place of those in the template.
	IsAutosized bool
}

// Container is one container of a pod.
type Container struct {
	Name         string
	Role         ContainerRole
	Requirements Requirements
	// OOMKilled says that it ended, this time or the last, for want of memory.
	OOMKilled bool
}

// ContainerRole says when a container runs.
type ContainerRole uint8

// The roles. Only an InitContainer has ended by the time that the pod runs.
const (
	AppContainer ContainerRole = iota
	Sidecar
	InitContainer
)

// PartsOf reads each of a pod's containers.
func PartsOf(pod *corev1.Pod) *PodParts {
	parts := &PodParts{Overhead: pod.Spec.Overhead, PodLevel: pod.Spec.Resources}
	parts.IsAutosized = pod.Annotations[autosizedAnnotation] != ""
	for _, container := range pod.Spec.InitContainers {
		role := InitContainer
		if isSidecar(&container) {
			role = Sidecar
		}
		parts.Containers = append(parts.Containers, containerOf(pod, container, role))
	}
	for _, container := range pod.Spec.Containers {
		parts.Containers = append(parts.Containers, containerOf(pod, container, AppContainer))
	}
	return parts
}

// containerOf counts a container as a pod that has no other, so that a resize counts as it does for the pod.
func containerOf(pod *corev1.Pod, container corev1.Container, role ContainerRole) Container {
	alone := corev1.Pod{
		Spec: corev1.PodSpec{NodeName: pod.Spec.NodeName, Containers: []corev1.Container{container}},
		Status: corev1.PodStatus{
			Conditions:                  pod.Status.Conditions,
			ExtendedResourceClaimStatus: pod.Status.ExtendedResourceClaimStatus,
		},
	}
	statuses := pod.Status.InitContainerStatuses
	if role == AppContainer {
		statuses = pod.Status.ContainerStatuses
	}
	at := slices.IndexFunc(statuses, func(status corev1.ContainerStatus) bool { return status.Name == container.Name })
	if at >= 0 {
		alone.Status.ContainerStatuses = statuses[at : at+1]
	}
	killed := at >= 0 && wasOOMKilled(&statuses[at])
	return Container{Name: container.Name, Role: role, Requirements: RequirementsOf(&alone), OOMKilled: killed}
}

// oomKilled is the reason that container runtimes give.
const oomKilled = "OOMKilled"

func wasOOMKilled(status *corev1.ContainerStatus) bool {
	now, last := status.State.Terminated, status.LastTerminationState.Terminated
	return now != nil && now.Reason == oomKilled || last != nil && last.Reason == oomKilled
}

// Spec puts the parts together again, with the resources that the caller gives each container.
func (p *PodParts) Spec(resourcesOf func(Container) corev1.ResourceRequirements) corev1.PodSpec {
	spec := corev1.PodSpec{Overhead: p.Overhead, Resources: p.PodLevel}
	for _, part := range p.Containers {
		container := corev1.Container{Name: part.Name, Resources: resourcesOf(part)}
		if part.Role == Sidecar {
			container.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
		}
		if part.Role == AppContainer {
			spec.Containers = append(spec.Containers, container)
		} else {
			spec.InitContainers = append(spec.InitContainers, container)
		}
	}
	return spec
}
