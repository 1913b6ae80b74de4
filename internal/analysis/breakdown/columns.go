package breakdown

import "strconv"

// Column is a figure of a row. The terminal and the page show them, and sort by them.
type Column string

// The columns.
const (
	// Size is the allocatable or the capacity of a set of nodes, whichever the basis names.
	Size      Column = "size"
	Requested Column = "requested"
	Limit     Column = "limit"
	Usage     Column = "usage"
	Unused    Column = "unused"
	Free      Column = "free"

	// These are of a whole row, and not of one resource. Urgency is the danger of its worst node, and then fullness.
	Cost    Column = "cost"
	Urgency Column = "urgency"
	Name    Column = "name"
)

// HasRatio reports whether the column is also given as a share of the basis.
func (c Column) HasRatio() bool { return c == Requested || c == Limit || c == Usage }

// Columns lists, in display order, the columns of a line that apply to the rows.
func (o *Options) Columns() []Column {
	switch {
	case !o.GroupsNodes():
		return []Column{Requested, Limit, Usage, Unused}
	case o.Order.Column == Unused:
		return []Column{Size, Requested, Limit, Usage, Unused, Free}
	}
	return []Column{Size, Requested, Limit, Usage, Free}
}

// NameColumn names or describes a row, as opposed to giving its figures. Every tabular format has the same ones.
type NameColumn struct {
	// Name is a key, a label or a field. Title is that without a key's prefix.
	Name, Title string
	// Value is empty where the column does not apply to the row.
	Value func(*Row) string
}

// NameColumns lists the columns of the grouping, then one for each label that was asked for.
func (r *Result) NameColumns() []NameColumn {
	var columns []NameColumn
	add := func(name string, value func(*Row) string) {
		columns = append(columns, NameColumn{Name: name, Title: Grouping(name).Label(), Value: value})
	}
	for _, key := range r.By.impliedKeys() {
		if key == ByWorkload {
			add("kind", func(row *Row) string { return row.Kind })
		}
		add(string(key), func(row *Row) string { return row.Name(key) })
	}
	switch {
	case r.RowsAreNodes():
		add("state", func(row *Row) string {
			if row.Change == IsGone {
				return ""
			}
			return row.Status.State().String()
		})
	case r.GroupsNodes():
		add("nodes", func(row *Row) string { return strconv.FormatInt(row.Counts.Nodes, 10) })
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

// Name is the row's value of one key.
func (r *Row) Name(key Grouping) string {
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
