package kube

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	podresource "k8s.io/component-helpers/resource"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// Requirement is a pod's request and limit for one resource; 0 stands for none.
type Requirement struct {
	Resource         amount.Resource
	Requested, Limit int64
	// Claimed marks an extended resource that a ResourceClaim supplies (DRA), rather than the node's allocatable.
	Claimed bool
}

// Requirements holds one Requirement for each resource, in display order. The pod slot is implied.
type Requirements []Requirement

// Of is the requirement of a resource, which is zero if there is none.
func (r Requirements) Of(resource amount.Resource) Requirement {
	for _, requirement := range r {
		if requirement.Resource == resource {
			return requirement
		}
	}
	return Requirement{Resource: resource}
}

// RequirementsOf adds up a pod's requests and limits. A bound pod's status counts, for it may be mid-resize.
func RequirementsOf(pod *corev1.Pod) Requirements {
	options := podresource.PodResourcesOptions{
		UseStatusResources: pod.Spec.NodeName != "",
		InPlacePodLevelResourcesVerticalScalingEnabled: true,
	}
	if len(pod.Spec.Overhead) > 0 {
		pod = withOverheadInSpecOnly(pod)
	}
	requests, limits := podresource.PodRequests(pod, options), podresource.PodLimits(pod, options)
	requirements := make(Requirements, 0, max(len(requests), len(limits)))
	claimed := claimedResources(pod)
	add := func(name corev1.ResourceName) {
		resource := amount.Named(name)
		r := Requirement{Resource: resource, Requested: resource.Of(requests[name]), Limit: resource.Of(limits[name])}
		r.Claimed = claimed[name] || strings.HasPrefix(string(name), resourcev1.ResourceDeviceClassPrefix)
		if resource != amount.Pods && (r.Requested > 0 || r.Limit > 0) {
			requirements = append(requirements, r)
		}
	}
	for name := range requests {
		add(name)
	}
	for name := range limits {
		if _, added := requests[name]; !added {
			add(name)
		}
	}
	slices.SortFunc(requirements, func(a, b Requirement) int { return a.Resource.Compare(b.Resource) })
	return requirements
}

// claimedResources is the extended resources for which the scheduler made the pod a ResourceClaim.
func claimedResources(pod *corev1.Pod) map[corev1.ResourceName]bool {
	status := pod.Status.ExtendedResourceClaimStatus
	if status == nil {
		return nil
	}
	claimed := map[corev1.ResourceName]bool{}
	for _, mapping := range status.RequestMappings {
		claimed[corev1.ResourceName(mapping.ResourceName)] = true
	}
	return claimed
}

// withOverheadInSpecOnly makes overhead count once. The kubelet includes it in
// pod-level status, and the helpers add it on top. They also add it into the
// pod's own quantities, which is why they get a copy.
func withOverheadInSpecOnly(pod *corev1.Pod) *corev1.Pod {
	pod = pod.DeepCopy()
	lists := []corev1.ResourceList{pod.Status.AllocatedResources}
	if status := pod.Status.Resources; status != nil {
		lists = append(lists, status.Requests, status.Limits)
	}
	for _, list := range lists {
		for name, overhead := range pod.Spec.Overhead {
			if quantity, ok := list[name]; ok && quantity.Cmp(overhead) >= 0 {
				quantity.Sub(overhead)
				list[name] = quantity
			}
		}
	}
	return pod
}

func isUnlimited(pod *corev1.Pod, name corev1.ResourceName) bool {
	lacks := func(resources *corev1.ResourceRequirements) bool {
		limit := resources.Limits[name]
		return limit.IsZero()
	}
	if pod.Spec.Resources != nil && !lacks(pod.Spec.Resources) {
		return false
	}
	for i := range pod.Spec.Containers {
		if lacks(&pod.Spec.Containers[i].Resources) {
			return true
		}
	}
	for i := range pod.Spec.InitContainers {
		container := &pod.Spec.InitContainers[i]
		if isSidecar(container) && lacks(&container.Resources) {
			return true
		}
	}
	return false
}

func isSidecar(initContainer *corev1.Container) bool {
	policy := initContainer.RestartPolicy
	return policy != nil && *policy == corev1.ContainerRestartPolicyAlways
}

// Takes is what the pod takes of a node's allocatable.
func (p *PodFacts) Takes(resource amount.Resource) int64 {
	switch requirement := p.Requirements.Of(resource); {
	case resource == amount.Pods:
		return 1
	case requirement.Claimed:
		return 0
	default:
		return requirement.Requested
	}
}
