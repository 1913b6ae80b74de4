package cost

import (
	"maps"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/nearest"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// Gaps is where the prices seem to miss the nodes that they were meant for.
type Gaps struct {
	Pools, InstanceTypes Unmatched
	UnpricedSpotNodes    int
}

// Unmatched is the priced names that no node has. It is empty unless some node lacks a price of its own, since a
// vendor's whole list is meant to name more types than a cluster has.
type Unmatched struct {
	// Names has first the one that is likeliest to be misspelt.
	Names []string
	// Nearest is the name nearest to it among the nodes that lack a price of their own, or empty if they have none.
	Nearest string
}

// GapsOf compares the prices, which may be nil, with all of a cluster's nodes.
func GapsOf(prices *ledger.Prices, nodes []*ledger.NodeBooks) Gaps {
	var gaps Gaps
	if prices == nil {
		return gaps
	}
	for _, node := range nodes {
		if node.Spot && node.Price == nil && !node.Virtual {
			gaps.UnpricedSpotNodes++
		}
	}
	pools, types := map[string]ledger.Price{}, map[string]ledger.Price{}
	for table := prices; table != nil; table = table.Spot {
		maps.Copy(pools, table.Pools)
		maps.Copy(types, table.InstanceTypes)
	}
	lacking := slices.DeleteFunc(slices.Clone(nodes), func(node *ledger.NodeBooks) bool {
		_, hasPool := pools[node.Pool]
		_, hasType := types[node.InstanceType]
		return hasPool || hasType || node.Virtual
	})
	if len(lacking) > 0 {
		gaps.Pools = unmatched(pools, nodes, lacking, func(node *ledger.NodeBooks) string { return node.Pool })
		typeOf := func(n *ledger.NodeBooks) string { return n.InstanceType }
		gaps.InstanceTypes = unmatched(types, nodes, lacking, typeOf)
	}
	return gaps
}

func unmatched(
	priced map[string]ledger.Price, nodes, lacking []*ledger.NodeBooks, nameOf func(*ledger.NodeBooks) string,
) Unmatched {
	for _, node := range nodes {
		delete(priced, nameOf(node))
	}
	candidates := map[string]bool{}
	for _, node := range lacking {
		candidates[nameOf(node)] = true
	}
	delete(candidates, "")
	u := Unmatched{Names: slices.Sorted(maps.Keys(priced))}
	if at, name := nearest.Pair(u.Names, slices.Sorted(maps.Keys(candidates))); at >= 0 {
		u.Names[0], u.Names[at], u.Nearest = u.Names[at], u.Names[0], name
	}
	return u
}
