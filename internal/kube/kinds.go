package kube

import (
	"fmt"
	"reflect"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
)

const (
	metricsVersion = "metrics.k8s.io/v1beta1"
	storageVersion = "storage.k8s.io/v1"
	kedaVersion    = "keda.sh/v1alpha1"
	deviceVersion  = "resource.k8s.io/v1"
)

// table has a row for every kind that we read, in the order of reading. The sources, the state and
// snapshots all follow it, and tests hold the RBAC rules and the docs to it.
func table() []Kind {
	return []Kind{
		row(keepAll[*SnapshotHeader], Kind{APIVersion: SnapshotVersion, Name: "Snapshot", Purpose: ForRequests}),
		row(trimNode, Kind{
			APIVersion: "v1", Name: "Node", Resource: "nodes",
			Source: "nodes", Purpose: ForRequests, Required: true,
		}),
		row(trimPod, Kind{
			APIVersion: "v1", Name: "Pod", Resource: "pods", Namespaced: true,
			Source: "pods", Purpose: ForRequests, Required: true,
		}),
		row(trimNodeMetrics, Kind{
			APIVersion: metricsVersion, Name: "NodeMetrics", Resource: "nodes",
			Source: "node_metrics", Purpose: ForUsage, Polled: true,
		}),
		row(trimPodMetrics, Kind{
			APIVersion: metricsVersion, Name: "PodMetrics", Resource: "pods", Namespaced: true,
			Source: "pod_metrics", Purpose: ForUsage, Polled: true,
		}),
		row(keepAll[*KubeletConfigz], Kind{
			APIVersion: SnapshotVersion, Name: "KubeletConfigz",
			Source: "kubelet_configz", Purpose: ForUsage,
		}),
		row(keepAll[*KubeletStats], Kind{
			APIVersion: SnapshotVersion, Name: "KubeletStats",
			Source: "kubelet_stats", Purpose: ForUsage,
		}),
		row(trimResourceQuota, Kind{
			APIVersion: "v1", Name: "ResourceQuota", Resource: "resourcequotas", Namespaced: true,
			Source: "quotas", Purpose: ForRequests,
		}),
		row(trimNodePool, Kind{
			APIVersion: "karpenter.sh/v1", Name: "NodePool", Resource: "nodepools",
			Source: "karpenter", Purpose: ForRequests,
		}),
		row(trimAutoscalerStatus, Kind{
			APIVersion: "v1", Name: "ConfigMap", Resource: "configmaps", Namespaced: true,
			// Anyone could write a ConfigMap of this name in a namespace of their own.
			Only:   types.NamespacedName{Namespace: "kube-system", Name: "cluster-autoscaler-status"},
			Source: "cluster_autoscaler", Purpose: ForRequests,
		}),
		row(trimLimitRange, Kind{
			APIVersion: "v1", Name: "LimitRange", Resource: "limitranges", Namespaced: true,
			Source: "limit_ranges", Purpose: ForAdmission,
		}),
		row(trimPriorityClass, Kind{
			APIVersion: "scheduling.k8s.io/v1", Name: "PriorityClass", Resource: "priorityclasses",
			Source: "priority_classes", Purpose: ForAdmission,
		}),
		row(trimNamespace, Kind{
			APIVersion: "v1", Name: "Namespace", Resource: "namespaces",
			Source: "namespaces", Purpose: ForAdmission | ForLabels,
		}),
		row(trimReplicaSet, Kind{
			APIVersion: "apps/v1", Name: "ReplicaSet", Resource: "replicasets", Namespaced: true,
			Source: "replica_sets", Purpose: ForWorkloads,
		}),
		row(trimJob, Kind{
			APIVersion: "batch/v1", Name: "Job", Resource: "jobs", Namespaced: true,
			Source: "jobs", Purpose: ForWorkloads | ForEviction,
		}),
		row(trimRuntimeClass, Kind{
			APIVersion: "node.k8s.io/v1", Name: "RuntimeClass", Resource: "runtimeclasses",
			Source: "runtime_classes", Purpose: ForManifests | ForScaling,
		}),
		row(trimDeployment, Kind{
			APIVersion: "apps/v1", Name: "Deployment", Resource: "deployments", Namespaced: true,
			Source: "deployments", Purpose: ForManifests | ForAdvice | ForScaling,
		}),
		row(trimStatefulSet, Kind{
			APIVersion: "apps/v1", Name: "StatefulSet", Resource: "statefulsets", Namespaced: true,
			Source: "stateful_sets", Purpose: ForManifests | ForAdvice | ForScaling,
		}),
		row(trimDaemonSet, Kind{
			APIVersion: "apps/v1", Name: "DaemonSet", Resource: "daemonsets", Namespaced: true,
			Source: "daemon_sets", Purpose: ForManifests | ForAdvice,
		}),
		row(trimVolumeClaim, Kind{
			APIVersion: "v1", Name: "PersistentVolumeClaim", Resource: "persistentvolumeclaims", Namespaced: true,
			Source: "volume_claims", Purpose: ForManifests | ForPlacement,
		}),
		row(trimPersistentVolume, Kind{
			APIVersion: "v1", Name: "PersistentVolume", Resource: "persistentvolumes",
			Source: "volumes", Purpose: ForManifests | ForPlacement,
		}),
		row(trimStorageClass, Kind{
			APIVersion: storageVersion, Name: "StorageClass", Resource: "storageclasses",
			Source: "storage_classes", Purpose: ForManifests | ForPlacement,
		}),
		row(trimCSIDriver, Kind{
			APIVersion: storageVersion, Name: "CSIDriver", Resource: "csidrivers",
			Source: "csi_drivers", Purpose: ForManifests | ForPlacement,
		}),
		row(trimCSINode, Kind{
			APIVersion: storageVersion, Name: "CSINode", Resource: "csinodes",
			Source: "csi_nodes", Purpose: ForManifests | ForPlacement,
		}),
		row(trimVolumeAttachment, Kind{
			APIVersion: storageVersion, Name: "VolumeAttachment", Resource: "volumeattachments",
			Source: "volume_attachments", Purpose: ForManifests | ForPlacement,
		}),
		row(trimDeviceClass, Kind{
			APIVersion: deviceVersion, Name: "DeviceClass", Resource: "deviceclasses",
			Source: "device_classes", Purpose: ForManifests | ForPlacement,
		}),
		row(trimResourceSlice, Kind{
			APIVersion: deviceVersion, Name: "ResourceSlice", Resource: "resourceslices",
			Source: "resource_slices", Purpose: ForManifests | ForPlacement | ForDevices,
		}),
		row(trimResourceClaim, Kind{
			APIVersion: deviceVersion, Name: "ResourceClaim", Resource: "resourceclaims", Namespaced: true,
			Source: "resource_claims", Purpose: ForManifests | ForPlacement | ForDevices,
		}),
		row(trimResourceClaimTemplate, Kind{
			APIVersion: deviceVersion, Name: "ResourceClaimTemplate", Resource: "resourceclaimtemplates",
			Namespaced: true,
			Source:     "resource_claim_templates", Purpose: ForManifests | ForPlacement,
		}),
		row(trimDeviceTaintRule, Kind{
			APIVersion: deviceVersion, Name: "DeviceTaintRule", Resource: "devicetaintrules",
			Source: "device_taint_rules", Purpose: ForManifests | ForPlacement,
		}),
		row(trimDisruptionBudget, Kind{
			APIVersion: "policy/v1", Name: "PodDisruptionBudget", Resource: "poddisruptionbudgets", Namespaced: true,
			Source: "disruption_budgets", Purpose: ForEviction,
		}),
		row(trimAutoscaler, Kind{
			APIVersion: "autoscaling/v2", Name: "HorizontalPodAutoscaler", Resource: "horizontalpodautoscalers",
			Namespaced: true,
			Source:     "autoscalers", Purpose: ForAdvice | ForScaling,
		}),
		row(trimScaledObject, Kind{
			APIVersion: kedaVersion, Name: "ScaledObject", Resource: "scaledobjects", Namespaced: true,
			Source: "scaled_objects", Purpose: ForScaling,
		}),
		row(trimScaledJob, Kind{
			APIVersion: kedaVersion, Name: "ScaledJob", Resource: "scaledjobs", Namespaced: true,
			Source: "scaled_jobs", Purpose: ForScaling,
		}),
		row(trimCronJob, Kind{
			APIVersion: "batch/v1", Name: "CronJob", Resource: "cronjobs", Namespaced: true,
			Source: "cron_jobs", Purpose: ForAdvice,
		}),
	}
}

// The rows that several packages name. KindOf finds any other.
var (
	Snapshot      = KindOf[*SnapshotHeader]()
	Node          = KindOf[*corev1.Node]()
	Pod           = KindOf[*corev1.Pod]()
	NodeMetrics   = KindOf[*metricsv1beta1.NodeMetrics]()
	PodMetrics    = KindOf[*metricsv1beta1.PodMetrics]()
	Kubelet       = KindOf[*KubeletConfigz]()
	Stats         = KindOf[*KubeletStats]()
	ResourceQuota = KindOf[*corev1.ResourceQuota]()
	Namespace     = KindOf[*corev1.Namespace]()
	ReplicaSet    = KindOf[*appsv1.ReplicaSet]()
	Job           = KindOf[*batchv1.Job]()

	Karpenter               = KindOf[*NodePool]()
	ClusterAutoscaler       = KindOf[*corev1.ConfigMap]()
	HorizontalPodAutoscaler = KindOf[*autoscalingv2.HorizontalPodAutoscaler]()
)

// row completes a kind with the Go type that its trim function takes.
func row[T any, P interface {
	*T
	Object
}](trim func(P) P, kind Kind) Kind {
	kind.New = func() Object { return P(new(T)) }
	kind.Trim = func(object Object) Object { return trim(object.(P)) }
	return kind
}

// Kinds lists the kinds that are read for any of these purposes.
func Kinds(purposes Purpose) []Kind {
	return slices.DeleteFunc(table(), func(kind Kind) bool { return kind.Purpose&purposes == 0 })
}

// KindOf finds the row of a Go type. It panics if there is none, which only a new rule without its row can cause.
func KindOf[T Object]() Kind {
	for _, kind := range table() {
		if _, ok := kind.New().(T); ok {
			return kind
		}
	}
	panic(fmt.Sprintf("the table of kinds has no row for %s", reflect.TypeFor[T]()))
}
