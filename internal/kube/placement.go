package kube

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// keepPlacement copies what stands in another pod's way and what decides where it, or its replacement, may go.
func keepPlacement(trimmed, pod *corev1.Pod) {
	from, to := &pod.Spec, &trimmed.Spec
	to.Priority, to.PriorityClassName = from.Priority, from.PriorityClassName
	to.ActiveDeadlineSeconds = from.ActiveDeadlineSeconds
	needsNode := from.NodeName == "" || mayMove(pod)
	to.Affinity = trimAffinity(from.Affinity, needsNode)
	to.Volumes = trimVolumes(pod)
	if !needsNode {
		return
	}
	if from.NodeName == "" {
		trimmed.Status.NominatedNodeName = pod.Status.NominatedNodeName
	}
	if runsOnce(pod) {
		to.RestartPolicy = from.RestartPolicy
	}
	keepHostData(trimmed, pod)
	to.NodeSelector, to.Tolerations = from.NodeSelector, from.Tolerations
	to.SchedulerName, to.PreemptionPolicy = from.SchedulerName, from.PreemptionPolicy
	for _, spread := range from.TopologySpreadConstraints {
		kept := spread.DeepCopy()
		// Without these keys an empty selector counts no pod, just as a missing one.
		if len(kept.MatchLabelKeys) > 0 {
			selectEveryPod(kept.LabelSelector)
		}
		to.TopologySpreadConstraints = append(to.TopologySpreadConstraints, *kept)
	}
	keepResourceClaims(trimmed, pod)
	keepFeatureNeeds(to, from)
}

// hostPorts lists the ports that a container takes on its node. On the host's network that is all of them.
func hostPorts(container *corev1.Container, hostNetwork bool) []corev1.ContainerPort {
	var taken []corev1.ContainerPort
	for _, port := range container.Ports {
		if hostNetwork {
			port.HostPort = cmp.Or(port.HostPort, port.ContainerPort)
		}
		if port.HostPort > 0 {
			taken = append(
				taken,
				corev1.ContainerPort{
					HostPort: port.HostPort,
					HostIP:   port.HostIP,
					Protocol: cmp.Or(port.Protocol, corev1.ProtocolTCP),
				},
			)
		}
	}
	return taken
}

func trimAffinity(affinity *corev1.Affinity, needsNode bool) *corev1.Affinity {
	if affinity == nil {
		return nil
	}
	var kept corev1.Affinity
	if anti := affinity.PodAntiAffinity; anti != nil {
		kept.PodAntiAffinity = &corev1.PodAntiAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: anti.RequiredDuringSchedulingIgnoredDuringExecution,
		}
		if needsNode {
			kept.PodAntiAffinity = anti // a quota's scope reads preferred terms too
		}
	}
	if needsNode {
		kept.PodAffinity = affinity.PodAffinity
		if node := affinity.NodeAffinity; node != nil {
			kept.NodeAffinity = &corev1.NodeAffinity{
				RequiredDuringSchedulingIgnoredDuringExecution: node.RequiredDuringSchedulingIgnoredDuringExecution,
			}
		}
	}
	trimmed := kept.DeepCopy()
	for _, term := range PodTerms(trimmed) {
		spellOut(term.NamespaceSelector, corev1.LabelMetadataName, metav1.LabelSelectorOpExists)
		selectEveryPod(term.LabelSelector)
	}
	return trimmed
}

func selectEveryPod(selector *metav1.LabelSelector) {
	spellOut(selector, "capacity-exporter/no-such-label", metav1.LabelSelectorOpDoesNotExist)
}

// spellOut gives an empty selector, which matches everything, a condition that always holds.
// A snapshot omits what is empty, and a missing selector matches nothing.
func spellOut(selector *metav1.LabelSelector, key string, operator metav1.LabelSelectorOperator) {
	if selector != nil && len(selector.MatchLabels)+len(selector.MatchExpressions) == 0 {
		selector.MatchExpressions = []metav1.LabelSelectorRequirement{{Key: key, Operator: operator}}
	}
}

// PodTerms points at every term about other pods: affinity and anti-affinity, required and preferred.
func PodTerms(affinity *corev1.Affinity) []*corev1.PodAffinityTerm {
	var terms []*corev1.PodAffinityTerm
	add := func(required []corev1.PodAffinityTerm, preferred []corev1.WeightedPodAffinityTerm) {
		for i := range required {
			terms = append(terms, &required[i])
		}
		for i := range preferred {
			terms = append(terms, &preferred[i].PodAffinityTerm)
		}
	}
	if affinity != nil && affinity.PodAffinity != nil {
		add(
			affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution,
			affinity.PodAffinity.PreferredDuringSchedulingIgnoredDuringExecution,
		)
	}
	if affinity != nil && affinity.PodAntiAffinity != nil {
		add(
			affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution,
			affinity.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution,
		)
	}
	return terms
}
