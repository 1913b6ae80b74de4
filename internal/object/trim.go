package object

import (
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
)

// Trim copies only the fields that we read. It lists what to keep, so that a
// field that Kubernetes adds later cannot carry a secret into a snapshot.
func Trim(object Object) Object {
	switch o := object.(type) {
	case *corev1.Node:
		return trimNode(o)
	case *corev1.Pod:
		return trimPod(o)
	case *metricsv1beta1.NodeMetrics:
		return &metricsv1beta1.NodeMetrics{TypeMeta: o.TypeMeta, ObjectMeta: nameOf(o), Timestamp: o.Timestamp, Window: o.Window, Usage: o.Usage}
	case *metricsv1beta1.PodMetrics:
		return &metricsv1beta1.PodMetrics{TypeMeta: o.TypeMeta, ObjectMeta: nameOf(o), Timestamp: o.Timestamp, Window: o.Window, Containers: o.Containers}
	case *corev1.ResourceQuota:
		return &corev1.ResourceQuota{
			TypeMeta: o.TypeMeta, ObjectMeta: nameOf(o),
			Spec:   corev1.ResourceQuotaSpec{Hard: o.Spec.Hard, Scopes: o.Spec.Scopes, ScopeSelector: o.Spec.ScopeSelector},
			Status: corev1.ResourceQuotaStatus{Hard: o.Status.Hard, Used: o.Status.Used},
		}
	case *corev1.LimitRange:
		return &corev1.LimitRange{TypeMeta: o.TypeMeta, ObjectMeta: nameOf(o), Spec: corev1.LimitRangeSpec{Limits: o.Spec.Limits}}
	case *schedulingv1.PriorityClass:
		return &schedulingv1.PriorityClass{TypeMeta: o.TypeMeta, ObjectMeta: nameOf(o), Value: o.Value, GlobalDefault: o.GlobalDefault, PreemptionPolicy: o.PreemptionPolicy}
	case *nodev1.RuntimeClass:
		return &nodev1.RuntimeClass{TypeMeta: o.TypeMeta, ObjectMeta: nameOf(o), Overhead: o.Overhead, Scheduling: o.Scheduling}
	}
	return object
}

func nameOf(o Object) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: o.GetNamespace(), Name: o.GetName()}
}

func trimMeta(o Object) metav1.ObjectMeta {
	meta := nameOf(o)
	meta.Labels, meta.CreationTimestamp, meta.DeletionTimestamp = o.GetLabels(), o.GetCreationTimestamp(), o.GetDeletionTimestamp()
	return meta
}

func trimNode(node *corev1.Node) *corev1.Node {
	info := node.Status.NodeInfo
	trimmed := &corev1.Node{
		TypeMeta: node.TypeMeta, ObjectMeta: trimMeta(node),
		Spec: corev1.NodeSpec{Unschedulable: node.Spec.Unschedulable, Taints: node.Spec.Taints},
		Status: corev1.NodeStatus{
			Capacity: node.Status.Capacity, Allocatable: node.Status.Allocatable,
			NodeInfo: corev1.NodeSystemInfo{KubeletVersion: info.KubeletVersion, OperatingSystem: info.OperatingSystem, OSImage: info.OSImage},
		},
	}
	for _, c := range node.Status.Conditions {
		trimmed.Status.Conditions = append(trimmed.Status.Conditions, corev1.NodeCondition{Type: c.Type, Status: c.Status})
	}
	return trimmed
}

func trimPod(pod *corev1.Pod) *corev1.Pod {
	spec, status := &pod.Spec, &pod.Status
	trimmed := &corev1.Pod{
		TypeMeta: pod.TypeMeta, ObjectMeta: trimMeta(pod),
		Spec: corev1.PodSpec{
			NodeName: spec.NodeName, Overhead: spec.Overhead, Resources: spec.Resources, SchedulingGates: spec.SchedulingGates,
			Containers: trimContainers(spec.Containers, spec.HostNetwork), InitContainers: trimContainers(spec.InitContainers, spec.HostNetwork),
		},
		Status: corev1.PodStatus{
			Phase: status.Phase, Resources: status.Resources, AllocatedResources: status.AllocatedResources,
			ContainerStatuses: trimStatuses(status.ContainerStatuses), InitContainerStatuses: trimStatuses(status.InitContainerStatuses),
		},
	}
	keepPlacement(trimmed, pod)
	if owner := metav1.GetControllerOf(pod); owner != nil {
		trimmed.OwnerReferences = []metav1.OwnerReference{{APIVersion: owner.APIVersion, Kind: owner.Kind, Name: owner.Name, Controller: owner.Controller}}
	}
	for _, c := range status.Conditions {
		if c.Type == corev1.PodResizePending || c.Type == corev1.PodScheduled && c.Status != corev1.ConditionTrue {
			trimmed.Status.Conditions = append(trimmed.Status.Conditions, corev1.PodCondition{Type: c.Type, Status: c.Status, Reason: c.Reason, Message: c.Message})
		}
	}
	return trimmed
}

func trimContainers(containers []corev1.Container, hostNetwork bool) []corev1.Container {
	var trimmed []corev1.Container
	for i := range containers {
		c := &containers[i]
		trimmed = append(trimmed, corev1.Container{Name: c.Name, Resources: c.Resources, RestartPolicy: c.RestartPolicy, Ports: HostPorts(c, hostNetwork)})
	}
	return trimmed
}

func trimStatuses(statuses []corev1.ContainerStatus) []corev1.ContainerStatus {
	var trimmed []corev1.ContainerStatus
	for i := range statuses {
		s := &statuses[i]
		trimmed = append(trimmed, corev1.ContainerStatus{Name: s.Name, Resources: s.Resources, AllocatedResources: s.AllocatedResources})
	}
	return trimmed
}
