package kube

import (
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
)

func keepAll[T Object](object T) T { return object }

func trimNodeMetrics(m *metricsv1beta1.NodeMetrics) *metricsv1beta1.NodeMetrics {
	return &metricsv1beta1.NodeMetrics{
		TypeMeta: m.TypeMeta, ObjectMeta: nameOf(m), Timestamp: m.Timestamp, Window: m.Window, Usage: m.Usage,
	}
}

func trimPodMetrics(m *metricsv1beta1.PodMetrics) *metricsv1beta1.PodMetrics {
	return &metricsv1beta1.PodMetrics{
		TypeMeta: m.TypeMeta, ObjectMeta: nameOf(m), Timestamp: m.Timestamp, Window: m.Window, Containers: m.Containers,
	}
}

func trimResourceQuota(q *corev1.ResourceQuota) *corev1.ResourceQuota {
	return &corev1.ResourceQuota{
		TypeMeta: q.TypeMeta, ObjectMeta: nameOf(q),
		Spec:   corev1.ResourceQuotaSpec{Hard: q.Spec.Hard, Scopes: q.Spec.Scopes, ScopeSelector: q.Spec.ScopeSelector},
		Status: corev1.ResourceQuotaStatus{Hard: q.Status.Hard, Used: q.Status.Used},
	}
}

func trimLimitRange(r *corev1.LimitRange) *corev1.LimitRange {
	return &corev1.LimitRange{
		TypeMeta: r.TypeMeta, ObjectMeta: nameOf(r), Spec: corev1.LimitRangeSpec{Limits: r.Spec.Limits},
	}
}

func trimPriorityClass(c *schedulingv1.PriorityClass) *schedulingv1.PriorityClass {
	return &schedulingv1.PriorityClass{
		TypeMeta: c.TypeMeta, ObjectMeta: nameOf(c),
		Value: c.Value, GlobalDefault: c.GlobalDefault, PreemptionPolicy: c.PreemptionPolicy,
	}
}

func trimRuntimeClass(c *nodev1.RuntimeClass) *nodev1.RuntimeClass {
	return &nodev1.RuntimeClass{
		TypeMeta: c.TypeMeta, ObjectMeta: nameOf(c), Overhead: c.Overhead, Scheduling: c.Scheduling,
	}
}

func nameOf(o Object) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: o.GetNamespace(), Name: o.GetName()}
}

func trimMeta(o Object) metav1.ObjectMeta {
	meta := nameOf(o)
	meta.Labels = o.GetLabels()
	meta.CreationTimestamp, meta.DeletionTimestamp = o.GetCreationTimestamp(), o.GetDeletionTimestamp()
	return meta
}

func trimNode(node *corev1.Node) *corev1.Node {
	info := node.Status.NodeInfo
	trimmed := &corev1.Node{
		TypeMeta: node.TypeMeta, ObjectMeta: trimMeta(node),
		Spec: corev1.NodeSpec{Unschedulable: node.Spec.Unschedulable, Taints: node.Spec.Taints},
		Status: corev1.NodeStatus{
			Capacity:         node.Status.Capacity,
			Allocatable:      node.Status.Allocatable,
			DeclaredFeatures: node.Status.DeclaredFeatures,
			NodeInfo: corev1.NodeSystemInfo{
				KubeletVersion:  info.KubeletVersion,
				OperatingSystem: info.OperatingSystem,
				OSImage:         info.OSImage,
			},
		},
	}
	if key := NodeRemovalForbiddenBy(node); key != "" {
		trimmed.Annotations = keepKeys(node.Annotations, key)
	}
	for _, c := range node.Status.Conditions {
		trimmed.Status.Conditions = append(
			trimmed.Status.Conditions,
			corev1.NodeCondition{Type: c.Type, Status: c.Status},
		)
	}
	return trimmed
}

func trimPod(pod *corev1.Pod) *corev1.Pod {
	spec, status := &pod.Spec, &pod.Status
	trimmed := &corev1.Pod{
		TypeMeta: pod.TypeMeta, ObjectMeta: trimMeta(pod),
		Spec: corev1.PodSpec{
			NodeName:        spec.NodeName,
			Overhead:        spec.Overhead,
			Resources:       spec.Resources,
			SchedulingGates: spec.SchedulingGates,
			Containers: trimContainers(
				spec.Containers,
				spec.HostNetwork,
			),
			InitContainers: trimContainers(spec.InitContainers, spec.HostNetwork),
		},
		Status: corev1.PodStatus{
			Phase:              status.Phase,
			Resources:          status.Resources,
			AllocatedResources: status.AllocatedResources,
			ContainerStatuses: trimStatuses(
				status.ContainerStatuses,
			),
			InitContainerStatuses: trimStatuses(status.InitContainerStatuses),
		},
	}
	trimmed.Annotations = trimPodAnnotations(pod)
	trimmed.Status.ExtendedResourceClaimStatus = trimClaimStatus(status.ExtendedResourceClaimStatus)
	keepPlacement(trimmed, pod)
	keepEndedContainers(trimmed, pod)
	trimmed.OwnerReferences = trimOwners(pod)
	for _, c := range status.Conditions {
		if saysUnready(c) {
			trimmed.Status.Conditions = append(
				trimmed.Status.Conditions,
				corev1.PodCondition{Type: c.Type, Status: c.Status},
			)
		}
		if c.Type == corev1.PodResizePending || c.Type == corev1.PodScheduled && c.Status != corev1.ConditionTrue {
			trimmed.Status.Conditions = append(
				trimmed.Status.Conditions,
				corev1.PodCondition{Type: c.Type, Status: c.Status, Reason: c.Reason, Message: c.Message},
			)
		}
	}
	return trimmed
}

// trimClaimStatus keeps only which resources the claim supplies.
func trimClaimStatus(status *corev1.PodExtendedResourceClaimStatus) *corev1.PodExtendedResourceClaimStatus {
	if status == nil {
		return nil
	}
	trimmed := &corev1.PodExtendedResourceClaimStatus{}
	for _, mapping := range status.RequestMappings {
		kept := corev1.ContainerExtendedResourceRequest{ResourceName: mapping.ResourceName}
		trimmed.RequestMappings = append(trimmed.RequestMappings, kept)
	}
	return trimmed
}

func trimContainers(containers []corev1.Container, hostNetwork bool) []corev1.Container {
	var trimmed []corev1.Container
	for i := range containers {
		c := &containers[i]
		trimmed = append(
			trimmed,
			corev1.Container{
				Name:          c.Name,
				Resources:     c.Resources,
				RestartPolicy: c.RestartPolicy,
				Ports:         hostPorts(c, hostNetwork),
			},
		)
	}
	return trimmed
}

func trimStatuses(statuses []corev1.ContainerStatus) []corev1.ContainerStatus {
	var trimmed []corev1.ContainerStatus
	for i := range statuses {
		s := &statuses[i]
		kept := corev1.ContainerStatus{Name: s.Name, Resources: s.Resources, AllocatedResources: s.AllocatedResources}
		if wasOOMKilled(s) {
			kept.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{Reason: oomKilled}
		}
		trimmed = append(trimmed, kept)
	}
	return trimmed
}
