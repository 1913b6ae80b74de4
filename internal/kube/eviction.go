package kube

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The annotations by which a pod or a node tells an autoscaler whether it may be removed.
const (
	SafeToEvictAnnotation        = "cluster-autoscaler.kubernetes.io/safe-to-evict"
	SafeToEvictVolumesAnnotation = "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes"
	ScaleDownDisabledAnnotation  = "cluster-autoscaler.kubernetes.io/scale-down-disabled"
	DoNotDisruptAnnotation       = "karpenter.sh/do-not-disrupt"
	// DoNotEvictAnnotation is what Karpenter read before version 1.
	DoNotEvictAnnotation = "karpenter.sh/do-not-evict"
)

var evictionAnnotations = []string{
	SafeToEvictAnnotation, SafeToEvictVolumesAnnotation, DoNotDisruptAnnotation, DoNotEvictAnnotation,
}

// Eviction is what speaks against evicting a pod, apart from its budgets. It means nothing without MoveFields.
type Eviction struct {
	// EmptyDir, in memory too, and HostPath mark data that does not move with the pod.
	EmptyDir, HostPath bool
	// WritesHostPath marks a hostPath that may hold the pod's own data, and RunsOnce a pod that is not restarted once
	// it has succeeded. They mean nothing without EvictionFields.
	WritesHostPath, RunsOnce bool
	// HasDeadline marks a pod with activeDeadlineSeconds, which a quota's scope reads.
	HasDeadline bool
	// GraceEnd is when a terminating pod should have ended, in Unix seconds.
	GraceEnd int64
	// LocalStorage marks such data on disk that no annotation lets cluster-autoscaler give up.
	LocalStorage bool
	// SafeToEvict marks a pod that cluster-autoscaler is told to evict whatever else it has.
	SafeToEvict bool
	// ForbiddenBy is the annotation by which the pod forbids an autoscaler to evict it, or empty.
	ForbiddenBy string
	// ForbiddenFor is for how long of the pod's life it does, or 0 for all of it.
	ForbiddenFor time.Duration
}

// EvictionForbiddenBy is Eviction.ForbiddenBy, unless that has run out by a time, which is zero if it is unknown.
func (p *PodFacts) EvictionForbiddenBy(now time.Time) string {
	e := p.Details.Eviction
	if e.ForbiddenFor > 0 && p.Created > 0 && now.Sub(time.Unix(p.Created, 0)) >= e.ForbiddenFor {
		return ""
	}
	return e.ForbiddenBy
}

func evictionOf(pod *corev1.Pod) Eviction {
	annotations := pod.Annotations
	e := Eviction{
		SafeToEvict: annotations[SafeToEvictAnnotation] == "true",
		RunsOnce:    runsOnce(pod), HasDeadline: pod.Spec.ActiveDeadlineSeconds != nil,
	}
	if pod.DeletionTimestamp != nil {
		e.GraceEnd = UnixSeconds(*pod.DeletionTimestamp)
	}
	// Karpenter ignores any value but "true" and a duration.
	period, _ := time.ParseDuration(annotations[DoNotDisruptAnnotation])
	switch safe := annotations[SafeToEvictAnnotation]; {
	case annotations[DoNotDisruptAnnotation] == "true":
		e.ForbiddenBy = DoNotDisruptAnnotation
	case safe == "false" || safe == "on-completion":
		e.ForbiddenBy = SafeToEvictAnnotation
	case annotations[DoNotEvictAnnotation] == "true":
		e.ForbiddenBy = DoNotEvictAnnotation
	case period > 0:
		e.ForbiddenBy, e.ForbiddenFor = DoNotDisruptAnnotation, period
	}
	for i := range pod.Spec.Volumes {
		v := &pod.Spec.Volumes[i]
		e.EmptyDir, e.HostPath = e.EmptyDir || v.EmptyDir != nil, e.HostPath || v.HostPath != nil
		e.WritesHostPath = e.WritesHostPath || writesHostPath(pod, v)
		isOnDisk := v.HostPath != nil || v.EmptyDir != nil && v.EmptyDir.Medium != corev1.StorageMediumMemory
		if isOnDisk && !slices.Contains(strings.Split(annotations[SafeToEvictVolumesAnnotation], ","), v.Name) {
			e.LocalStorage = true
		}
	}
	return e
}

func runsOnce(pod *corev1.Pod) bool {
	return pod.Spec.RestartPolicy == corev1.RestartPolicyNever ||
		pod.Spec.RestartPolicy == corev1.RestartPolicyOnFailure
}

// noSizeLimit stands in a snapshot for an emptyDir's size limit, where it has none or that is not read.
var noSizeLimit = resource.MustParse("1Ei")

// trimLocalVolume keeps that a volume is an emptyDir or a hostPath. A snapshot omits what is empty or zero, so each
// gets a value that says nothing, such as a size limit that no disk reaches.
func trimLocalVolume(v *corev1.Volume) (kept corev1.Volume, isLocal bool) {
	kept.Name = v.Name
	switch {
	case v.EmptyDir != nil:
		kept.EmptyDir = &corev1.EmptyDirVolumeSource{SizeLimit: new(noSizeLimit)}
		if isMemoryBacked(v) {
			kept.EmptyDir.Medium = corev1.StorageMediumMemory
			if limit := v.EmptyDir.SizeLimit; limit != nil && limit.Sign() > 0 {
				kept.EmptyDir.SizeLimit = limit
			}
		}
	case v.HostPath != nil:
		kept.HostPath = &corev1.HostPathVolumeSource{Path: "/"}
	default:
		return kept, false
	}
	return kept, true
}

// isUnready takes a running pod that does not say, as in a file written by hand, to be Ready.
func isUnready(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, saysUnready)
}

func saysUnready(c corev1.PodCondition) bool {
	return c.Type == corev1.PodReady && c.Status != corev1.ConditionTrue
}

// NodeRemovalForbiddenBy is the annotation by which a node forbids an autoscaler to remove it, or empty.
func NodeRemovalForbiddenBy(node *corev1.Node) string {
	for _, key := range []string{ScaleDownDisabledAnnotation, DoNotDisruptAnnotation} {
		if node.Annotations[key] == "true" {
			return key
		}
	}
	return ""
}

func trimDisruptionBudget(b *policyv1.PodDisruptionBudget) *policyv1.PodDisruptionBudget {
	trimmed := &policyv1.PodDisruptionBudget{
		TypeMeta: b.TypeMeta, ObjectMeta: ownedMeta(b),
		Spec: policyv1.PodDisruptionBudgetSpec{
			MinAvailable: b.Spec.MinAvailable, MaxUnavailable: b.Spec.MaxUnavailable,
			Selector: b.Spec.Selector.DeepCopy(), UnhealthyPodEvictionPolicy: b.Spec.UnhealthyPodEvictionPolicy,
		},
		Status: policyv1.PodDisruptionBudgetStatus{
			ObservedGeneration: b.Status.ObservedGeneration, CurrentHealthy: b.Status.CurrentHealthy,
			DesiredHealthy: b.Status.DesiredHealthy, ExpectedPods: b.Status.ExpectedPods,
		},
	}
	trimmed.Generation = b.Generation
	selectEveryPod(trimmed.Spec.Selector)
	for _, c := range b.Status.Conditions {
		if c.Reason == policyv1.SyncFailedReason {
			kept := metav1.Condition{Type: c.Type, Status: c.Status, Reason: c.Reason}
			trimmed.Status.Conditions = append(trimmed.Status.Conditions, kept)
		}
	}
	return trimmed
}
