package diagnosis

import (
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/cost"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// Cost is where a node's price goes, and its pool's.
type Cost struct {
	Currency   string
	Node, Pool cost.Total
}

// costOf is nil without prices.
func costOf(view *state.View, node *ledger.NodeBooks) *Cost {
	if view.Config.Prices == nil {
		return nil
	}
	result := &Cost{Currency: view.Config.Prices.Currency, Node: cost.OfNodes(node)}
	if node.Price == nil {
		return result
	}
	pools := view.Books.Pools
	at := slices.IndexFunc(pools, func(pool *ledger.PoolBooks) bool { return pool.Name == node.Pool })
	result.Pool = cost.OfNodes(pools[at].Nodes...)
	return result
}
