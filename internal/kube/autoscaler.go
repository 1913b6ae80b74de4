package kube

import autoscalingv2 "k8s.io/api/autoscaling/v2"

// trimAutoscaler keeps what it scales, how far, and on which resources. Of any other metric it keeps the type,
// because an autoscaler with no metrics scales on CPU.
func trimAutoscaler(a *autoscalingv2.HorizontalPodAutoscaler) *autoscalingv2.HorizontalPodAutoscaler {
	trimmed := &autoscalingv2.HorizontalPodAutoscaler{TypeMeta: a.TypeMeta, ObjectMeta: ownedMeta(a)}
	trimmed.Spec.ScaleTargetRef = a.Spec.ScaleTargetRef
	trimmed.Spec.MinReplicas, trimmed.Spec.MaxReplicas = a.Spec.MinReplicas, a.Spec.MaxReplicas
	for _, metric := range a.Spec.Metrics {
		trimmed.Spec.Metrics = append(trimmed.Spec.Metrics, autoscalingv2.MetricSpec{
			Type: metric.Type, Resource: metric.Resource, ContainerResource: metric.ContainerResource,
		})
	}
	return trimmed
}
