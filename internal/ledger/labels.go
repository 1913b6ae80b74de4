package ledger

import (
	"slices"
	"unique"
)

// Labels holds a node's labels compactly: most keys and values repeat on every node.
type Labels []label

type label struct{ key, value unique.Handle[string] }

func labelsOf(set map[string]string) Labels {
	labels := make(Labels, 0, len(set))
	for key, value := range set {
		labels = append(labels, label{unique.Make(key), unique.Make(value)})
	}
	return labels
}

// Lookup finds a label's value. With Has and Get, it lets a label selector match Labels.
func (l Labels) Lookup(key string) (value string, exists bool) {
	for _, label := range l {
		if label.key.Value() == key {
			return label.value.Value(), true
		}
	}
	return "", false
}

// Has reports whether a label is set, even to nothing.
func (l Labels) Has(key string) bool {
	_, exists := l.Lookup(key)
	return exists
}

// Get is a label's value, or empty.
func (l Labels) Get(key string) string { return l.First(key) }

// First is the value of the first of these labels that has one.
func (l Labels) First(keys ...string) string {
	for _, key := range keys {
		if value, _ := l.Lookup(key); value != "" {
			return value
		}
	}
	return ""
}

// Equal reports whether two sets hold the same labels, in any order.
func (l Labels) Equal(other Labels) bool {
	return len(l) == len(other) && !slices.ContainsFunc(l, func(one label) bool { return !slices.Contains(other, one) })
}

// Map expands the labels.
func (l Labels) Map() map[string]string {
	set := make(map[string]string, len(l))
	for _, label := range l {
		set[label.key.Value()] = label.value.Value()
	}
	return set
}
