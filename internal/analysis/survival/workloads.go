package survival

import (
	"maps"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/eviction"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// KeepRedundant makes a snapshot leave each workload on two nodes, and in two zones, where it is so today.
func (g Goal) KeepRedundant(s *scheduler.Snapshot) {
	if g == None {
		return
	}
	type workload struct {
		namespace string
		kube.Owner
	}
	pods := map[workload][]*kube.PodFacts{}
	for _, node := range s.View.Books.Nodes {
		for _, pod := range eviction.PodsThat(s.View.Pods[node.Name], eviction.Moves) {
			key := workload{pod.Namespace, s.View.Workload(pod)}
			pods[key] = append(pods[key], pod)
		}
	}
	s.KeepRedundant(slices.Collect(maps.Values(pods)))
}
