package rightsize

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/history"
)

// mayHideMemory reports whether a memory-backed emptyDir may hold files of a container that has ended. They count
// against the pod's requests, but are in no container's working set.
func (g *podGroup) mayHideMemory() bool {
	return slices.ContainsFunc(g.all(), func(pod *kube.PodFacts) bool { return pod.HiddenMemory > 0 })
}

// podMemory is how much more a pod's own cgroup has held than its containers' peaks add up to.
func (g *podGroup) podMemory(past history.History) float64 {
	parts, mayHide := g.newest.Details.Parts, g.mayHideMemory()
	rest := past.PodMemory - float64(amount.Memory.Of(parts.Overhead[corev1.ResourceMemory]))
	for name, found := range past.Containers {
		stillRuns := slices.ContainsFunc(parts.Containers, func(c kube.Container) bool {
			return c.Name == name && c.Role != kube.InitContainer
		})
		// What an init container or a former sidecar used is gone with it, unless it went into such a volume.
		if stillRuns || !mayHide {
			rest -= found.Memory.Level
		}
	}
	return max(rest, 0)
}

// bearerOfPodMemory names the container whose request is to cover that memory: of those that get advice, the one
// that requests most, and if possible one that a patch can reach.
func (s surroundings) bearerOfPodMemory(group *podGroup, past history.History) string {
	var name string
	most := int64(-2)
	for _, container := range group.newest.Details.Parts.Containers {
		requested := container.Requirements.Of(amount.Memory).Requested
		if s.isInjected(group.workloadKey, container.Name) {
			requested = -1
		}
		isAdvised := container.Role != kube.InitContainer &&
			past.Containers[container.Name].Memory.Covered >= MinHistory
		if isAdvised && requested > most {
			name, most = container.Name, requested
		}
	}
	return name
}
