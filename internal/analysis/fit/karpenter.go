package fit

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// Karpenter picks a machine to suit the pod, within the requirements of a NodePool, which we do not read.

// No cloud has a larger machine than this.
const (
	mostMillicores  = 2_000_000
	mostMemoryBytes = 32 << 40
)

// karpenterMayOffer reports whether some machine may have this much of a resource. A pool without a device is
// taken to exclude the machines that have it.
func karpenterMayOffer(resource amount.Resource, needed int64, poolHasSome bool) bool {
	switch resource {
	case amount.CPU:
		return needed <= mostMillicores
	case amount.Memory:
		return needed <= mostMemoryBytes
	}
	return poolHasSome
}

// withKarpentersChoice sets the labels that follow from the choice of machine to what the pod asks for.
func withKarpentersChoice(pod *corev1.Pod, labels map[string]string) map[string]string {
	chosen := []string{
		corev1.LabelInstanceTypeStable, corev1.LabelArchStable, corev1.LabelTopologyZone,
		"karpenter.sh/capacity-type", "karpenter.k8s.aws/instance-", "karpenter.azure.com/sku-",
	}
	affinity := cmp.Or(cmp.Or(pod.Spec.Affinity, &corev1.Affinity{}).NodeAffinity, &corev1.NodeAffinity{})
	if required := affinity.RequiredDuringSchedulingIgnoredDuringExecution; required != nil {
		for _, term := range required.NodeSelectorTerms {
			for _, wanted := range term.MatchExpressions {
				if wanted.Operator == corev1.NodeSelectorOpIn && hasAnyPrefix(wanted.Key, chosen) {
					labels[wanted.Key] = wanted.Values[0]
				}
			}
		}
	}
	for key, value := range pod.Spec.NodeSelector {
		if hasAnyPrefix(key, chosen) {
			labels[key] = value
		}
	}
	return labels
}

func hasAnyPrefix(text string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}
