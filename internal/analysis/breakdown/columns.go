package breakdown

import "strconv"

// Column names or describes a row, as opposed to giving its figures. Every tabular format has the same ones.
type Column struct {
	// Name is a key, a label or a field. Title is that without a key's prefix.
	Name, Title string
	// Value is empty where the column does not apply to the row.
	Value func(*Row) string
}

// Columns lists the columns of the grouping, then one for each label that was asked for.
func (r *Result) Columns() []Column {
	var columns []Column
	add := func(name string, value func(*Row) string) {
		columns = append(columns, Column{Name: name, Title: Grouping(name).label(), Value: value})
	}
	for _, key := range r.By.impliedKeys() {
		if key == ByWorkload {
			add("kind", func(row *Row) string { return row.Kind })
		}
		add(string(key), func(row *Row) string { return row.name(key) })
	}
	switch {
	case r.RowsAreNodes():
		add("state", func(row *Row) string { return row.Status.State.String() })
	case r.GroupsNodes():
		add("nodes", func(row *Row) string { return strconv.FormatInt(row.Nodes.Value, 10) })
	}
	for _, key := range r.Labels {
		add(key, func(row *Row) string { return row.Labels[key] })
	}
	return columns
}

// RowsAreNodes reports whether each row is one node, with its Status.
func (o *Options) RowsAreNodes() bool { return o.GroupsNodes() && o.By.Has(ByNode) }

// field is nil for a key that is in the Group.
func (r *Row) field(key Grouping) *string {
	switch key {
	case ByNode:
		return &r.Node
	case ByPool:
		return &r.Pool
	case ByNamespace:
		return &r.Namespace
	case ByWorkload:
		return &r.Workload
	case ByPod:
		return &r.Pod
	case ByContainer:
		return &r.Container
	}
	return nil
}

func (r *Row) name(key Grouping) string {
	if field := r.field(key); field != nil {
		return *field
	}
	return r.Group[key]
}

func (r *Row) setName(key Grouping, value string) {
	if field := r.field(key); field != nil {
		*field = value
		return
	}
	if r.Group == nil {
		r.Group = map[Grouping]string{}
	}
	r.Group[key] = value
}
