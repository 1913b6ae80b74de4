package rightsize

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// podObject is as much of a pod as admission and the sum of its requests need, with a workload's advice if one is
// given. Only CPU and memory are in it.
func podObject(pod *kube.PodFacts, advised *Workload) *corev1.Pod {
	object := &corev1.Pod{Spec: pod.Details.Parts.Spec(func(part kube.Container) corev1.ResourceRequirements {
		return resourcesOf(part, advised)
	})}
	object.Namespace, object.Name, object.Spec.PriorityClassName = pod.Namespace, pod.Name, pod.PriorityClass
	return object
}

func resourcesOf(part kube.Container, advised *Workload) corev1.ResourceRequirements {
	var advice [len(advisedResources)]Advice
	if advised != nil {
		at := slices.IndexFunc(advised.Containers, func(c Container) bool { return c.Name == part.Name })
		if at >= 0 {
			advice = advised.Containers[at].Advice()
		}
	}
	resources := corev1.ResourceRequirements{Requests: corev1.ResourceList{}, Limits: corev1.ResourceList{}}
	for i, resource := range advisedResources {
		requirement, name := part.Requirements.Of(resource), corev1.ResourceName(resource)
		if advice[i].Changes() {
			requirement.Requested, requirement.Limit = advice[i].Recommended.Value, advice[i].RecommendedLimit
		}
		if requirement.Requested > 0 {
			resources.Requests[name] = resource.Quantity(requirement.Requested)
		}
		if requirement.Limit > 0 {
			resources.Limits[name] = resource.Quantity(max(requirement.Limit, requirement.Requested))
		}
	}
	return resources
}
