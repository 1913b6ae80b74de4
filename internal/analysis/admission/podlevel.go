package admission

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	podresource "k8s.io/component-helpers/resource"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// PodLevelDropped is the cause for pod-level resources in a cluster that may not have them.
const PodLevelDropped finding.Cause = "pod_level_dropped"

// The minor versions of Kubernetes in which these feature gates are first on by default.
const (
	podLevelResourcesSince     = 34
	podLevelFixDefaultingSince = 37
)

// dropPodLevelResources does what an API server does with a field whose feature gate is off.
func (r *Result) dropPodLevelResources() {
	if podresource.IsPodLevelResourcesSet(r.Pod) {
		r.leaveOut(PodLevelDropped.With())
	}
	r.Pod.Spec.Resources = nil
}

// defaultPodRequests takes a missing pod-level request from the containers' total, or else from the pod's limit.
func defaultPodRequests(pod *corev1.Pod) {
	whole := pod.Spec.Resources
	roundUp(whole)
	total := podresource.AggregateContainerRequests(pod, podresource.PodResourcesOptions{})
	maps.DeleteFunc(total, func(name corev1.ResourceName, _ resource.Quantity) bool {
		return !amount.Named(name).IsMetered()
	})
	fill(&whole.Requests, total)
	fill(&whole.Requests, whole.Limits)
}

// defaultPodLimits sets a missing pod-level limit where every container has one: their total, or the request if larger.
func defaultPodLimits(pod *corev1.Pod) {
	whole := pod.Spec.Resources
	total := podresource.AggregateContainerLimits(pod, podresource.PodResourcesOptions{})
	defaults := corev1.ResourceList{}
	for name, request := range whole.Requests {
		isUnlimited := func(c *corev1.Container) bool {
			_, limited := c.Resources.Limits[name]
			return !limited
		}
		if slices.ContainsFunc(containers(pod), isUnlimited) {
			continue
		}
		defaults[name] = total[name]
		if request.Cmp(total[name]) > 0 {
			defaults[name] = request
		}
	}
	fill(&whole.Limits, defaults)
}
