package placement

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// CanShareHost reports whether two pods' host ports and anti-affinity may let them run on one node.
// It is for a node that does not exist yet, of which only the hostname is sure to be its own.
func (w *World) CanShareHost(pod *Pod, other *kube.PodFacts) bool {
	theirs := newPodGroup(other)
	if _, conflicts := conflictingPort(pod.self.HostPorts, theirs.HostPorts); conflicts {
		return false
	}
	repels := func(owner, other *podGroup) bool {
		return slices.ContainsFunc(owner.antiAffinity, func(t term) bool {
			return t.topologyKey == corev1.LabelHostname && w.match(&t, other) == matches
		})
	}
	return !repels(&pod.self, theirs) && !repels(theirs, &pod.self)
}

// RepelsUnlabelled reports whether any pod of a view has a term that could keep away a pod with no labels.
// If none has, such a pod's room on a node follows from that node alone, and needs no world.
func RepelsUnlabelled(view *state.View) bool {
	selectsUnlabelled := func(t term) bool { return t.pods.Matches(labels.Set{}) }
	seen := map[*kube.PodDetails]bool{}
	for _, pods := range view.Pods {
		for _, pod := range pods {
			if len(pod.Details.AntiAffinity) == 0 || seen[pod.Details] {
				continue
			}
			seen[pod.Details] = true
			if slices.ContainsFunc(newPodGroup(pod).antiAffinity, selectsUnlabelled) {
				return true
			}
		}
	}
	return false
}
