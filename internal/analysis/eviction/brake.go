package eviction

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// The node controller's defaults. It takes many silent nodes in one zone for a fault of the network, and stops
// evicting.
const (
	leastUnhealthyNodes   = 3
	unhealthyZonePercent  = 55
	largeZoneAboveSoMany  = 50
	excludeDisruptionNode = "node.kubernetes.io/exclude-disruption"
)

type zone struct{ region, name string }

type zoneHealth struct{ nodes, unready int }

func zoneOf(node *ledger.NodeBooks) zone {
	return zone{node.Labels.First(corev1.LabelTopologyRegion, corev1.LabelFailureDomainBetaRegion), node.Zone}
}

// PausedNodes names those of some lost nodes whose pods the node controller does not evict. A zone that is lost whole
// is evicted as usual, and so is a large one, though slowly.
func (r *Rules) PausedNodes(lost []*ledger.NodeBooks) map[string]bool {
	if r.zones == nil {
		r.zones = map[zone]zoneHealth{}
		for _, node := range r.view.Books.Nodes {
			if health := r.zones[zoneOf(node)]; !node.Labels.Has(excludeDisruptionNode) {
				if health.nodes++; !node.Ready {
					health.unready++
				}
				r.zones[zoneOf(node)] = health
			}
		}
	}
	newlyLost, paused := map[zone]int{}, map[string]bool{}
	for _, node := range lost {
		if node.Ready && !node.Labels.Has(excludeDisruptionNode) {
			newlyLost[zoneOf(node)]++
		}
	}
	for _, node := range lost {
		nodes, unready := r.zones[zoneOf(node)].nodes, r.zones[zoneOf(node)].unready+newlyLost[zoneOf(node)]
		paused[node.Name] = unready >= leastUnhealthyNodes && unready < nodes && nodes <= largeZoneAboveSoMany &&
			100*unready >= unhealthyZonePercent*nodes
	}
	return paused
}
