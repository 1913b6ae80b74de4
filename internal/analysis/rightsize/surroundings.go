package rightsize

import (
	"math"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/injection"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// surroundings is the objects, other than its pods, that bear on a workload's advice.
type surroundings struct {
	autoscalers map[workloadKey][]*autoscalingv2.HorizontalPodAutoscaler
	limitRanges map[string][]*corev1.LimitRange
	// templates has the names of the containers in a workload's template, where that was read.
	templates map[workloadKey][]string
	// owners has what made a workload. unknownOwners says, by the name of a kind, why that is not known.
	owners        map[workloadKey]kube.Owner
	unknownOwners map[string]Caveat
}

func surroundingsOf(view *state.View) surroundings {
	s := surroundings{
		autoscalers:   map[workloadKey][]*autoscalingv2.HorizontalPodAutoscaler{},
		limitRanges:   map[string][]*corev1.LimitRange{},
		templates:     map[workloadKey][]string{},
		owners:        map[workloadKey]kube.Owner{},
		unknownOwners: map[string]Caveat{},
	}
	autoscalers, _ := state.Objects[*autoscalingv2.HorizontalPodAutoscaler](view)
	for _, autoscaler := range autoscalers {
		target := autoscaler.Spec.ScaleTargetRef
		key := workloadKey{autoscaler.Namespace, kube.Owner{Kind: target.Kind, Name: target.Name}}
		s.autoscalers[key] = append(s.autoscalers[key], autoscaler)
	}
	limitRanges, _ := state.Objects[*corev1.LimitRange](view)
	for _, limitRange := range limitRanges {
		s.limitRanges[limitRange.Namespace] = append(s.limitRanges[limitRange.Namespace], limitRange)
	}
	addWorkloads[*appsv1.Deployment](s, view)
	addWorkloads[*appsv1.StatefulSet](s, view)
	addWorkloads[*appsv1.DaemonSet](s, view)
	addWorkloads[*batchv1.CronJob](s, view)
	return s
}

func addWorkloads[T kube.Object](s surroundings, view *state.View) {
	kind := kube.KindOf[T]()
	workloads, coverage := state.Objects[T](view)
	switch {
	case coverage == state.Absent || !view.Holds(kube.OwnerFields):
		s.unknownOwners[kind.Name] = OwnersAbsent
	case coverage == state.Unread:
		s.unknownOwners[kind.Name] = OwnersUnread
	}
	for _, w := range workloads {
		key := workloadKey{w.GetNamespace(), kube.Owner{Kind: kind.Name, Name: w.GetName()}}
		s.templates[key], s.owners[key] = kube.TemplateContainers(w), kube.OwnerOf(w)
	}
}

func (s surroundings) templateOf(group *podGroup) Template {
	var template Template
	for _, container := range group.newest.Details.Parts.Containers {
		switch {
		case s.isInjected(group.workloadKey, container.Name):
		case container.Role == kube.AppContainer:
			template.Containers = append(template.Containers, container.Name)
		default:
			template.InitContainers = append(template.InitContainers, container.Name)
		}
	}
	return template
}

func (s surroundings) isInjected(workload workloadKey, container string) bool {
	template := s.templates[workload]
	if len(template) == 0 {
		return injection.IsCommon(container)
	}
	return !slices.Contains(template, container)
}

// autoscalerOf names the autoscaler whose target is a share of this request. One with an absolute target does not
// depend on it.
func (s surroundings) autoscalerOf(workload workloadKey, container string, resource amount.Resource) string {
	isShareOfRequest := func(name corev1.ResourceName, target autoscalingv2.MetricTarget) bool {
		return amount.Named(name) == resource && target.AverageValue == nil
	}
	// An operator's resource may be the target, and pass its replicas on.
	owner := workloadKey{workload.namespace, s.owners[workload]}
	for _, autoscaler := range slices.Concat(s.autoscalers[workload], s.autoscalers[owner]) {
		// With no metrics an autoscaler aims at 80% of the CPU request.
		scales := len(autoscaler.Spec.Metrics) == 0 && resource == amount.CPU
		for _, metric := range autoscaler.Spec.Metrics {
			ofPod, ofOne := metric.Resource, metric.ContainerResource
			scales = scales || ofPod != nil && isShareOfRequest(ofPod.Name, ofPod.Target) ||
				ofOne != nil && ofOne.Container == container && isShareOfRequest(ofOne.Name, ofOne.Target)
		}
		if scales {
			return autoscaler.Name
		}
	}
	return ""
}

// leastRequest is the lowest request that a namespace's LimitRanges admit beside a container's limit. A Guaranteed
// pod's limit follows its request, so no ratio binds it.
func (s surroundings) leastRequest(namespace string, requirement kube.Requirement, isGuaranteed bool) int64 {
	var least int64
	name := corev1.ResourceName(requirement.Resource)
	for _, limitRange := range s.limitRanges[namespace] {
		for _, item := range limitRange.Spec.Limits {
			if item.Type != corev1.LimitTypeContainer {
				continue
			}
			least = max(least, requirement.Resource.Of(item.Min[name]))
			if ratio := item.MaxLimitRequestRatio[name]; ratio.Sign() > 0 && !isGuaranteed {
				least = max(least, int64(math.Ceil(float64(requirement.Limit)/max(ratio.AsApproximateFloat64(), 1))))
			}
		}
	}
	return least
}
