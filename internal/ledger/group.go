package ledger

import (
	"cmp"
	"maps"
	"slices"
)

// These stand in for a label's value. No label can have them, because of the brackets.
const (
	// NoLabel is for what does not have the label.
	NoLabel = "(none)"
	// UnknownLabel is for pods without the label, while their namespaces cannot be read.
	UnknownLabel = "(unknown)"
	// OtherLabels is for the values beyond MaxLabelValues.
	OtherLabels = "(other)"
)

// MaxLabelValues is how many values of a label get series of their own.
const MaxLabelValues = 200

// Group is the nodes that have one value of a label. The sum's Name is that value.
type Group struct {
	Label string
	*PoolBooks
}

// ValueOrNone is a label's value, which may be empty, or NoLabel.
func (l Labels) ValueOrNone(key string) string {
	value, exists := l.Lookup(key)
	if !exists {
		return NoLabel
	}
	return value
}

// Groups sums the pools' nodes by a label, in order of value. The values with fewest nodes are
// summed under OtherLabels, so that at most MaxLabelValues have their name.
func (b *Books) Groups(label string) []Group {
	nodes := slices.DeleteFunc(slices.Clone(b.Nodes), func(node *NodeBooks) bool { return node.Virtual })
	sizes := map[string]int64{}
	for _, node := range nodes {
		sizes[node.Labels.ValueOrNone(label)]++
	}
	capped := capLabelValues(sizes)
	members := map[string][]*NodeBooks{}
	for _, node := range nodes {
		value := capped(node.Labels.ValueOrNone(label))
		members[value] = append(members[value], node)
	}
	var groups []Group
	for _, value := range slices.Sorted(maps.Keys(members)) {
		groups = append(groups, Group{Label: label, PoolBooks: Sum(value, members[value])})
	}
	return groups
}

// capLabelValues returns a function that renames all but the largest values to OtherLabels.
func capLabelValues(sizes map[string]int64) func(string) string {
	values := slices.SortedFunc(maps.Keys(sizes), func(a, b string) int {
		return cmp.Or(cmp.Compare(sizes[b], sizes[a]), cmp.Compare(a, b))
	})
	values = slices.DeleteFunc(values, func(value string) bool { return value == NoLabel || value == UnknownLabel })
	beyond := map[string]bool{}
	for _, value := range values[min(len(values), MaxLabelValues):] {
		beyond[value] = true
	}
	return func(value string) string {
		if beyond[value] {
			return OtherLabels
		}
		return value
	}
}
