package breakdown

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/cost"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// nodeSet is the nodes that agree in every key that is of a node.
type nodeSet struct {
	// names has only those keys' values, and the labels of a single node.
	names Row
	nodes []*ledger.NodeBooks
	// sum is the nodes' accounts, where they have been added up already.
	sum ledger.Accounts
}

// splitNodes makes a set for each combination of values. With no key of a node, that is one set.
func (b *builder) splitNodes(nodes []*ledger.NodeBooks) []*nodeSet {
	var sets []*nodeSet
	var identity []byte
	byIdentity := map[string]*nodeSet{}
	keys := slices.DeleteFunc(slices.Clone(b.keys), func(key Grouping) bool { return !key.isOfNode() })
	for _, node := range nodes {
		identity = identity[:0]
		for _, key := range keys {
			identity = strconv.AppendQuote(identity, valueOfNode(key, node))
		}
		set := byIdentity[string(identity)]
		if set == nil {
			set = &nodeSet{names: Row{Labels: b.labelsOf(node), Virtual: node.Virtual}}
			for _, key := range keys {
				set.names.setName(key, valueOfNode(key, node))
			}
			sets, byIdentity[string(identity)] = append(sets, set), set
		}
		set.nodes = append(set.nodes, node)
	}
	return sets
}

func valueOfNode(key Grouping, node *ledger.NodeBooks) string {
	switch key {
	case ByNode:
		return node.Name
	case ByPool:
		return node.Pool
	case ByZone:
		return cmp.Or(node.Zone, None)
	case ByInstanceType:
		return cmp.Or(node.InstanceType, None)
	case Ungrouped:
		return "all nodes"
	}
	return node.Labels.ValueOrNone(key.Label())
}

func (b *builder) labelsOf(node *ledger.NodeBooks) map[string]string {
	labels := map[string]string{}
	for _, key := range b.Labels {
		if value, exists := node.Labels.Lookup(key); exists {
			labels[key] = value
		}
	}
	return labels
}

func (s *nodeSet) accounts() ledger.Accounts {
	if s.sum != nil {
		return s.sum
	}
	if len(s.nodes) == 1 {
		return s.nodes[0].Accounts
	}
	return ledger.SumAccounts(s.nodes)
}

// groupNodes makes the rows and the total of sets of nodes.
func (b *builder) groupNodes(selected selection) {
	b.Rows = b.nodeRows(append(b.realNodeSets(selected), b.splitNodes(selected.virtualNodes)...))
	all := &nodeSet{nodes: selected.nodes, sum: ledger.SumPools(selected.pools)}
	b.Total, b.Readings = b.nodeSetRow(all, true), ledger.ReadingsOn(selected.nodes)
}

func (b *builder) realNodeSets(selected selection) []*nodeSet {
	if b.By != ByPool {
		return b.splitNodes(selected.nodes)
	}
	// A pool that the configuration names stays while it has no nodes.
	sets := make([]*nodeSet, len(selected.pools))
	for i, pool := range selected.pools {
		sets[i] = &nodeSet{names: Row{Pool: pool.Name, Scaling: scalingOf(pool)}, nodes: pool.Nodes, sum: pool.Accounts}
	}
	return sets
}

func (b *builder) nodeRows(sets []*nodeSet) []Row {
	rows := make([]Row, len(sets))
	for i, set := range sets {
		rows[i] = b.nodeSetRow(set, false)
	}
	return rows
}

func (b *builder) nodeSetRow(set *nodeSet, isTotal bool) Row {
	row := set.names
	row.nodes, row.Lines = set.nodes, b.nodeLines(set.accounts())
	row.setUnused(ledger.ReadingsOn(set.nodes), isTotal)
	if !isTotal && slices.Contains(b.keys, ByNode) {
		row.Status = set.nodes[0]
	} else {
		row.Counts = countsOf(set.nodes)
	}
	if b.view.Config.Prices != nil {
		row.Cost = cost.PriceOfNodes(set.nodes)
	}
	if row.Virtual {
		for i := range row.Lines {
			row.Lines[i].Free = amount.Optional{}
		}
	}
	return row
}

// Overages says why a node's figures of one resource are over allocatable. Any other row has none.
func (r *Row) Overages(resource amount.Resource) []ledger.Overage {
	if r.Status == nil {
		return nil
	}
	isOfAnother := func(overage ledger.Overage) bool { return overage.Resource != resource }
	return slices.DeleteFunc(slices.Clone(r.Status.Overages), isOfAnother)
}
