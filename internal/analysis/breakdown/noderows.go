package breakdown

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/cost"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/diagnosis"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// nodeSet is the nodes that agree in every key that is of a node.
type nodeSet struct {
	// names has only those keys' values, and the labels of a single node.
	names Row
	nodes []*ledger.NodeBooks
}

// splitNodes makes a set for each combination of values. With no key of a node, that is one set.
func (b *builder) splitNodes(nodes []*ledger.NodeBooks) []*nodeSet {
	var sets []*nodeSet
	byIdentity := map[string]*nodeSet{}
	for _, node := range nodes {
		var names Row
		var identity []byte
		for _, key := range b.keys {
			if key.isOfNode() {
				value := valueOfNode(key, node)
				names.setName(key, value)
				identity = strconv.AppendQuote(identity, value)
			}
		}
		set := byIdentity[string(identity)]
		if set == nil {
			names.Labels = b.labelsOf(node)
			set = &nodeSet{names: names}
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
	}
	return node.Labels.ValueOrNone(key.label())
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
	if len(s.nodes) == 1 {
		return s.nodes[0].Accounts
	}
	return ledger.Sum("", s.nodes).Accounts
}

// groupNodes makes the rows and the total of sets of nodes.
func (b *builder) groupNodes(selected selection) {
	sets := b.splitNodes(selected.nodes)
	for _, pool := range selected.pools {
		// A pool that the configuration names stays while it has no nodes.
		if b.By == ByPool && len(pool.Nodes) == 0 {
			sets = append(sets, &nodeSet{names: Row{Pool: pool.Name}})
		}
	}
	for _, set := range b.splitNodes(selected.virtualNodes) {
		set.names.Virtual = true
		sets = append(sets, set)
	}
	for _, set := range sets {
		row := b.nodeSetRow(set, false)
		if slices.Contains(b.keys, ByNode) {
			row.describeNode(set.nodes[0])
		} else {
			row.countNodes(set.nodes)
		}
		b.Rows = append(b.Rows, row)
	}
	b.Total = b.nodeSetRow(&nodeSet{nodes: selected.nodes}, true)
	b.Total.countNodes(selected.nodes)
	b.countReadings(ledger.ReadingsOn(selected.nodes))
}

func (b *builder) nodeSetRow(set *nodeSet, isTotal bool) Row {
	row := set.names
	row.Lines = b.nodeLines(set.accounts())
	row.setUnused(ledger.ReadingsOn(set.nodes), isTotal)
	if b.view.Config.Prices != nil {
		total := cost.OfNodes(set.nodes...)
		row.Cost, row.CostParts = total.Cost, total.Parts
	}
	if row.Virtual {
		for i := range row.Lines {
			row.Lines[i].Free = amount.Optional{}
		}
	}
	return row
}

func (r *Row) describeNode(node *ledger.NodeBooks) {
	r.Fargate = node.Fargate
	r.Status = &NodeStatus{State: node.State(), Danger: diagnosis.DangerOf(node)}
	for _, overage := range node.Overages {
		line := r.Line(overage.Resource)
		line.Over100 = append(line.Over100, Overage{Measure: overage.Measure, Reason: overage.Reason})
	}
}

func (r *Row) countNodes(nodes []*ledger.NodeBooks) {
	r.Nodes = amount.Some(int64(len(nodes)))
	for _, node := range nodes {
		if node.Fargate {
			r.FargateNodes++
		}
		switch node.State() {
		case ledger.Cordoned:
			r.CordonedNodes++
		case ledger.NotReady:
			r.NotReadyNodes++
		}
	}
	endangered := attentionOf(nodes)
	r.NodesByDanger = DangerCounts{
		Yes: int64(len(endangered.InDanger)), Close: int64(len(endangered.Close)),
		Unknown: int64(len(endangered.Unknown)),
	}
}
