package placement

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// Replacement is the pod that a controller makes when one of the view's bound pods ends: the same requests, rules and
// claims, with new ephemeral volumes and devices. What is not known of it is named as unmodelled.
func (w *World) Replacement(old *kube.PodFacts) *Pod {
	facts := *old
	facts.Node = ""
	if old.Details.Terminating {
		details := *old.Details
		details.Terminating, facts.Details = false, &details
	}
	constraints := cmp.Or(old.Details.Constraints, &kube.Constraints{})
	pod, err := parsePod(replacementObject(old, constraints), &facts)
	if err != nil {
		// Only a file, or an API server that checked less, can hold such a pod.
		details := *facts.Details
		details.AntiAffinity, facts.Details = nil, &details
		constraints = &kube.Constraints{}
		pod, _ = parsePod(replacementObject(old, constraints), &facts)
		pod.unknown = append(pod.unknown, "its rules, which are not valid: "+err.Error())
	}
	pod.constraints = constraints
	if !w.view.Holds(kube.MoveFields) {
		pod.unknown = append(pod.unknown, "where pods may run, which this older snapshot does not hold")
	}
	for _, request := range pod.Requests {
		if request.Claimed {
			pod.Unchecked = append(pod.Unchecked, request.Resource)
			pod.unknown = append(pod.unknown, string(request.Resource)+", which a DeviceClass supplies")
		}
	}
	return pod
}

// DropObject frees most of a Replacement's memory. Until NewProbe makes the Object again, only ReadsOtherPods works.
func (p *Pod) DropObject() { p.Object = nil }

func replacementObject(old *kube.PodFacts, c *kube.Constraints) *corev1.Pod {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: old.Namespace, Name: old.Name, Labels: old.Details.Labels},
		Spec: corev1.PodSpec{
			NodeSelector: c.NodeSelector, Tolerations: c.Tolerations, TopologySpreadConstraints: c.Spread,
			SchedulerName: c.SchedulerName, PreemptionPolicy: c.PreemptionPolicy, ResourceClaims: c.ResourceClaims,
			Volumes: slices.Clip(c.EphemeralVolumes),
		},
	}
	if c.NodeAffinity != nil || len(c.PodAffinity) > 0 {
		pod.Spec.Affinity = &corev1.Affinity{
			NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: c.NodeAffinity},
			PodAffinity:  &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: c.PodAffinity},
		}
	}
	for claim := range old.Claims() {
		isItsVolume := func(v corev1.Volume) bool { return kube.ClaimName(pod, &v) == claim }
		if !slices.ContainsFunc(c.EphemeralVolumes, isItsVolume) {
			pod.Spec.Volumes = append(pod.Spec.Volumes, kube.ClaimedVolume(claim, claim))
		}
	}
	return pod
}
