package admission

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	podresource "k8s.io/component-helpers/resource"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// covers reports whether a pod is in a quota's namespace and in all of its scopes.
func covers(quota *corev1.ResourceQuota, pod *corev1.Pod) bool {
	if quota.Namespace != pod.Namespace {
		return false
	}
	for _, scope := range quota.Spec.Scopes {
		if !inScope(
			pod,
			corev1.ScopedResourceSelectorRequirement{ScopeName: scope, Operator: corev1.ScopeSelectorOpExists},
		) {
			return false
		}
	}
	selector := quota.Spec.ScopeSelector
	return selector == nil ||
		!slices.ContainsFunc(
			selector.MatchExpressions,
			func(scope corev1.ScopedResourceSelectorRequirement) bool { return !inScope(pod, scope) },
		)
}

// SelectsByPriorityClass reports whether a pod's PriorityClass decides if a quota covers it.
func SelectsByPriorityClass(quota *corev1.ResourceQuota) bool {
	isOfClass := func(scope corev1.ScopedResourceSelectorRequirement) bool {
		return scope.ScopeName == corev1.ResourceQuotaScopePriorityClass
	}
	selector := quota.Spec.ScopeSelector
	return slices.Contains(quota.Spec.Scopes, corev1.ResourceQuotaScopePriorityClass) ||
		selector != nil && slices.ContainsFunc(selector.MatchExpressions, isOfClass)
}

func inScope(pod *corev1.Pod, scope corev1.ScopedResourceSelectorRequirement) bool {
	switch scope.ScopeName {
	case corev1.ResourceQuotaScopeTerminating:
		return pod.Spec.ActiveDeadlineSeconds != nil
	case corev1.ResourceQuotaScopeNotTerminating:
		return pod.Spec.ActiveDeadlineSeconds == nil
	case corev1.ResourceQuotaScopeBestEffort:
		return isBestEffort(pod)
	case corev1.ResourceQuotaScopeNotBestEffort:
		return !isBestEffort(pod)
	case corev1.ResourceQuotaScopePriorityClass:
		return selectsClass(scope, pod.Spec.PriorityClassName)
	case corev1.ResourceQuotaScopeCrossNamespacePodAffinity:
		return slices.ContainsFunc(kube.PodTerms(pod.Spec.Affinity), func(term *corev1.PodAffinityTerm) bool {
			return len(term.Namespaces) > 0 || term.NamespaceSelector != nil
		})
	}
	return false
}

func selectsClass(scope corev1.ScopedResourceSelectorRequirement, class string) bool {
	listed := class != "" && slices.Contains(scope.Values, class)
	switch scope.Operator {
	case corev1.ScopeSelectorOpIn:
		return listed
	case corev1.ScopeSelectorOpNotIn:
		return !listed
	case corev1.ScopeSelectorOpDoesNotExist:
		return class == ""
	}
	return class != ""
}

func isBestEffort(pod *corev1.Pod) bool {
	asks := func(resources *corev1.ResourceRequirements) bool {
		return slices.ContainsFunc(
			[]corev1.ResourceList{resources.Requests, resources.Limits},
			func(list corev1.ResourceList) bool {
				return list.Cpu().Sign() > 0 || list.Memory().Sign() > 0
			},
		)
	}
	if podresource.IsPodLevelResourcesSet(pod) {
		return !asks(pod.Spec.Resources)
	}
	return !slices.ContainsFunc(containers(pod), func(c *corev1.Container) bool { return asks(&c.Resources) })
}
