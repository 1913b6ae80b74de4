package report

import (
	"strconv"

	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// column is something that names or describes a row, as opposed to its figures.
type column struct {
	name  string
	value func(row) string
}

func (r *Report) columns() []column {
	node := nodeColumn("node", func(n *ledger.NodeBooks) string { return n.Name })
	pool := column{"pool", func(row row) string { return row.pool }}
	namespace := column{"namespace", func(row row) string { return row.namespace }}
	var columns []column
	switch r.By {
	case ByNode:
		columns = []column{node, pool, nodeColumn("state", func(n *ledger.NodeBooks) string { return n.State().String() })}
	case ByPool:
		columns = []column{pool, {"nodes", func(row row) string { return strconv.Itoa(row.nodes) }}}
	case ByNamespace:
		columns = []column{namespace}
	case ByPod:
		columns = []column{namespace, {"pod", func(row row) string { return row.pod }}, node, pool}
	}
	for _, key := range r.Labels {
		columns = append(columns, nodeColumn(key, func(n *ledger.NodeBooks) string { return n.Labels.Get(key) }))
	}
	return columns
}

func nodeColumn(name string, value func(*ledger.NodeBooks) string) column {
	return column{name, func(row row) string {
		if row.node == nil {
			return ""
		}
		return value(row.node)
	}}
}
