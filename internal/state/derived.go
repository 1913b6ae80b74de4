package state

import (
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// WithNodes is the view with other nodes, in order of name, and other pods.
// It is fit for placement only: it has no sums by namespace.
func (v *View) WithNodes(nodes []*ledger.NodeBooks, pods map[string][]*kube.PodFacts) *View {
	derived := *v
	derived.Books, derived.Pods = &ledger.Books{Known: v.Books.Known, Nodes: nodes}, pods
	byPool := map[string][]*ledger.NodeBooks{}
	for _, node := range nodes {
		byPool[node.Pool] = append(byPool[node.Pool], node)
	}
	for _, before := range v.Books.Pools {
		pool := ledger.Sum(before.Name, byPool[before.Name])
		pool.Autoscaled = before.Autoscaled
		derived.Books.Pools = append(derived.Books.Pools, pool)
	}
	return &derived
}
