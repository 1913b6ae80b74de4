package breakdown

import "strconv"

// Column names or describes a row, as opposed to giving its figures. Every tabular format has the same ones.
type Column struct {
	Name string
	// Value is empty where the column does not apply to the row.
	Value func(*Row) string
}

// Columns lists the columns of the grouping, then one for each label that was asked for.
func (r *Result) Columns() []Column {
	node := Column{"node", func(row *Row) string { return row.Node }}
	pool := Column{"pool", func(row *Row) string { return row.Pool }}
	namespace := Column{"namespace", func(row *Row) string { return row.Namespace }}
	pod := Column{"pod", func(row *Row) string { return row.Pod }}
	nodes := Column{"nodes", func(row *Row) string { return strconv.FormatInt(row.Nodes.Value, 10) }}
	state := Column{"state", func(row *Row) string {
		if row.Status == nil {
			return ""
		}
		return row.Status.State.String()
	}}

	var columns []Column
	switch r.By {
	case ByNode:
		columns = []Column{node, pool, state}
	case ByPool:
		columns = []Column{pool, nodes}
	case ByNamespace:
		columns = []Column{namespace}
	case ByPod:
		columns = []Column{namespace, pod, node, pool}
	}
	for _, key := range r.Labels {
		columns = append(columns, Column{key, func(row *Row) string { return row.Labels[key] }})
	}
	return columns
}
