package kube

import (
	corev1 "k8s.io/api/core/v1"
)

// Constraints is what decides where the replacement of a bound pod may go, beyond its requests and its PodDetails.
type Constraints struct {
	NodeSelector     map[string]string
	Tolerations      []corev1.Toleration
	NodeAffinity     *corev1.NodeSelector
	PodAffinity      []corev1.PodAffinityTerm
	Spread           []corev1.TopologySpreadConstraint
	SchedulerName    string
	PreemptionPolicy *corev1.PreemptionPolicy
	ResourceClaims   []corev1.PodResourceClaim
	// Features is what a node must declare.
	Features []string
	// EphemeralVolumes end with the pod, and its replacement gets new ones.
	EphemeralVolumes []corev1.Volume
}

// mayMove holds for a bound pod that another may have to replace on another node.
func mayMove(pod *corev1.Pod) bool {
	return pod.Spec.NodeName != "" && !isMirror(pod) && ControllerOf(pod).Kind != "DaemonSet"
}

// ConstraintsOf copies nothing deeply, since most readers drop the result at once.
func ConstraintsOf(pod *corev1.Pod) *Constraints {
	spec := &pod.Spec
	c := &Constraints{
		NodeSelector: spec.NodeSelector, Tolerations: spec.Tolerations, Spread: spec.TopologySpreadConstraints,
		SchedulerName: spec.SchedulerName, PreemptionPolicy: spec.PreemptionPolicy, ResourceClaims: spec.ResourceClaims,
		Features: keptFeatures(spec),
	}
	if spec.Affinity != nil && spec.Affinity.NodeAffinity != nil {
		c.NodeAffinity = spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	if spec.Affinity != nil && spec.Affinity.PodAffinity != nil {
		c.PodAffinity = spec.Affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	for i := range spec.Volumes {
		if volume := &spec.Volumes[i]; isEphemeral(volume) {
			c.EphemeralVolumes = append(c.EphemeralVolumes, trimEphemeral(volume))
		}
	}
	return c
}
