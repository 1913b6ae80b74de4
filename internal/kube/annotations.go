package kube

import (
	"maps"
	"regexp"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

const (
	provisionedAnnotation = "CapacityProvisioned"
	autosizedAnnotation   = "vpaUpdates"
)

// PodAnnotations lists every annotation that is read of a pod. A source may drop the others before FactsOf sees them.
func PodAnnotations() []string {
	return append([]string{corev1.MirrorPodAnnotationKey, provisionedAnnotation, autosizedAnnotation},
		evictionAnnotations...)
}

// Fargate writes "0.25vCPU 0.5GB", where a GB is 1024Mi.
var provisionedPattern = regexp.MustCompile(`^([\d.]+) ?vCPU ([\d.]+) ?GB$`)

// Provisioned is the size that Fargate gave a pod, and bills for. The pod's node may report a larger one.
type Provisioned struct{ CPU, Memory int64 }

func provisionedOf(pod *corev1.Pod) *Provisioned {
	match := provisionedPattern.FindStringSubmatch(pod.Annotations[provisionedAnnotation])
	if match == nil {
		return nil
	}
	cpu, cpuErr := amount.CPU.Parse(match[1])
	memory, memoryErr := amount.Memory.Parse(match[2] + "Gi")
	if cpuErr != nil || memoryErr != nil {
		return nil
	}
	return &Provisioned{CPU: cpu, Memory: memory}
}

// isMirror also goes by the owner, because older snapshots have no annotations.
func isMirror(pod *corev1.Pod) bool {
	_, annotated := pod.Annotations[corev1.MirrorPodAnnotationKey]
	owner := metav1.GetControllerOfNoCopy(pod)
	return annotated || owner != nil && owner.APIVersion == "v1" && owner.Kind == "Node"
}

// trimPodAnnotations keeps the annotations that we read. Others may hold secrets.
func trimPodAnnotations(pod *corev1.Pod) map[string]string {
	kept := map[string]string{}
	if _, annotated := pod.Annotations[corev1.MirrorPodAnnotationKey]; annotated {
		kept[corev1.MirrorPodAnnotationKey] = "mirror" // the real value is a hash of the pod's manifest
	}
	if provisionedOf(pod) != nil {
		kept[provisionedAnnotation] = pod.Annotations[provisionedAnnotation]
	}
	if pod.Annotations[autosizedAnnotation] != "" {
		kept[autosizedAnnotation] = "updated"
	}
	maps.Copy(kept, keepKeys(pod.Annotations, evictionAnnotations...))
	if len(kept) == 0 {
		return nil
	}
	return kept
}
