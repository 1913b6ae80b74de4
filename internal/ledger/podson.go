package ledger

import (
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// PodsOn lists what is booked of a node's pods, in order of name. They have no Details.
func (l *Ledger) PodsOn(node string) []PodBooks {
	host := l.nodes[node]
	if host == nil {
		return nil
	}
	pods := make([]PodBooks, len(host.boundPods))
	for i, entry := range host.boundPods {
		pods[i] = l.PodBooks(&kube.PodFacts{
			Namespace: entry.space.name, Name: entry.Name, Node: node, Created: entry.Created,
			PodShape: *entry.PodShape,
		})
	}
	slices.SortFunc(pods, func(a, b PodBooks) int { return kube.ComparePods(a.PodFacts, b.PodFacts) })
	return pods
}
