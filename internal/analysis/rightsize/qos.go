package rightsize

import (
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// isGuaranteed reports whether the pod is in that QoS class by its containers' resources, init containers' included.
func isGuaranteed(parts *kube.PodParts) bool {
	return classRestsOnContainers(parts) && !hasRequirement(parts, func(r kube.Requirement) bool {
		return r.Limit == 0 || r.Requested != r.Limit
	})
}

func isBestEffort(parts *kube.PodParts) bool {
	return classRestsOnContainers(parts) && !hasRequirement(parts, func(r kube.Requirement) bool {
		return r.Limit > 0 || r.Requested > 0
	})
}

func classRestsOnContainers(parts *kube.PodParts) bool {
	return !setsOwn(parts.PodLevel, amount.CPU) && !setsOwn(parts.PodLevel, amount.Memory)
}

func hasRequirement(parts *kube.PodParts, matches func(kube.Requirement) bool) bool {
	return slices.ContainsFunc(parts.Containers, func(c kube.Container) bool {
		return matches(c.Requirements.Of(amount.CPU)) || matches(c.Requirements.Of(amount.Memory))
	})
}
