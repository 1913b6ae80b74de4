package shrink

import (
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/eviction"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/survival"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// The reason and causes of a node without which the cluster could run no new pod, at once or after a loss.
const (
	KeptAsLast scheduler.Reason = "last_node"

	IsLastNode  finding.Cause = "is_last_node"
	IsOneOfTwo  finding.Cause = "is_one_of_two"
	IsOtherZone finding.Cause = "is_other_zone"
)

// checkLastNodes reports whether the cluster keeps a worker without a node. Unless it need survive nothing, it keeps
// two, in two zones, if it has them. No pod need show that they are wanted: a cluster may have only DaemonSets for now.
func (p *plan) checkLastNodes(node int, try attempt) bool {
	nodes := p.view.Books.Nodes
	workers, zones := 0, map[string]bool{}
	zone := nodes[node].Zone
	for i := 0; i < len(nodes) && (workers < 2 || zone != "" && !zones[zone] && len(zones) < 2); i++ {
		if i != node && !p.isRemoved[i] && p.isWorker(nodes[i]) {
			if workers++; nodes[i].Zone != "" {
				zones[nodes[i].Zone] = true
			}
		}
	}
	var cause finding.Cause
	switch {
	case !p.isWorker(nodes[node]):
	case workers == 0:
		cause = IsLastNode
	case p.Survive == survival.None:
	case workers == 1:
		cause = IsOneOfTwo
	case len(zones) == 1 && zone != "" && !zones[zone]:
		cause = IsOtherZone
	}
	if cause != "" && try == anywhere {
		p.kept[node].hold(Hold{Detail: cause.With()}, KeptAsLast)
	}
	return cause == ""
}

// isWorker counts every node in a cluster none of whose nodes takes pods.
func (p *plan) isWorker(node *ledger.NodeBooks) bool { return !p.hasWorkers || takesPods(node) }

func takesPods(node *ledger.NodeBooks) bool {
	return node.State() == ledger.Schedulable && !node.Virtual && !node.Fargate &&
		(len(node.Taints) == 0 || !eviction.IsControlPlane(node))
}
