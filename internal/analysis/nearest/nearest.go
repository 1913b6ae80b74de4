// Package nearest finds a node, a pool or a label by its name, or else says which names come closest.
package nearest

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

const (
	mostSuggestions = 5
	// longestName is that of a label's key. Nothing longer is compared.
	longestName = 317
)

// Node finds a node.
func Node(books *ledger.Books, name string) (*ledger.NodeBooks, error) {
	if node := books.Node(name); node != nil {
		return node, nil
	}
	names := make([]string, len(books.Nodes))
	for i, node := range books.Nodes {
		names[i] = node.Name
	}
	return nil, Unknown("node", name, names)
}

// Pool finds a node pool.
func Pool(books *ledger.Books, name string) (*ledger.PoolBooks, error) {
	var names []string
	for _, pool := range books.Pools {
		if pool.Name == name {
			return pool, nil
		}
		names = append(names, pool.Name)
	}
	return nil, Unknown("pool", name, names)
}

// Label is nil if some node has a label with this key.
func Label(books *ledger.Books, key string) error {
	if slices.ContainsFunc(books.Nodes, func(node *ledger.NodeBooks) bool { return node.Labels.Has(key) }) {
		return nil
	}
	keys := map[string]string{}
	for _, node := range books.Nodes {
		maps.Copy(keys, node.Labels.Map())
	}
	return Unknown("node label", key, slices.Collect(maps.Keys(keys)))
}

// Unknown is the error for a name that is not among the known ones.
func Unknown(noun, name string, known []string) error {
	similar := Names(name, known)
	if len(similar) == 0 {
		return fmt.Errorf("there is no %s %q", noun, name)
	}
	return fmt.Errorf("there is no %s %q; did you mean %s?", noun, name, strings.Join(similar, " or "))
}

// Misspelt lists the known names that a name is very likely a slip for: those that differ from it by about one letter
// in five, and by no digit, for team-1 and team-2 are both names.
func Misspelt(name string, known []string) []string {
	digits := func(text string) string {
		return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r < '0' || r > '9' }), "")
	}
	letters := func(text string) []byte { return slices.Sorted(slices.Values([]byte(text))) }
	return slices.DeleteFunc(slices.Clone(known), func(other string) bool {
		edits := levenshtein.ComputeDistance(name, other)
		isSwap := edits == 2 && slices.Equal(letters(name), letters(other))
		return digits(name) != digits(other) || edits > min((len(other)+1)/5, 2) && !isSwap
	})
}

// Names lists the known names that contain a name or, if none does, those that the fewest edits turn it into.
func Names(name string, known []string) []string {
	if len(name) > longestName {
		return nil
	}
	name = strings.ToLower(name)
	distances := map[string]int{}
	for _, other := range known {
		lower := strings.ToLower(other)
		if strings.Contains(lower, name) {
			distances[other] = 0
			continue
		}
		// People leave out the prefix of a label's key.
		_, short, _ := strings.Cut(lower, "/")
		short = cmp.Or(short, lower)
		distances[other] = min(levenshtein.ComputeDistance(name, lower), levenshtein.ComputeDistance(name, short))
	}
	if len(distances) == 0 {
		return nil
	}
	least := slices.Min(slices.Collect(maps.Values(distances)))
	maps.DeleteFunc(distances, func(_ string, distance int) bool { return distance > least })
	return slices.Sorted(maps.Keys(distances))[:min(len(distances), mostSuggestions)]
}

// Pair finds the index of the name that is fewest edits from a known one, and that known one. With none it is -1.
func Pair(names, known []string) (index int, nearest string) {
	index, least := -1, 0
	for i, name := range names {
		for _, other := range known {
			distance := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(other))
			if index < 0 || distance < least {
				index, nearest, least = i, other, distance
			}
		}
	}
	return index, nearest
}

// PoolOrOnly is Pool, but a cluster with one pool needs no name.
func PoolOrOnly(books *ledger.Books, name string) (*ledger.PoolBooks, error) {
	switch {
	case name != "":
		return Pool(books, name)
	case len(books.Pools) == 0:
		return nil, errors.New("the cluster has no nodes")
	case len(books.Pools) == 1:
		return books.Pools[0], nil
	}
	var names []string
	for _, pool := range books.Pools {
		names = append(names, pool.Name)
	}
	return nil, errors.New("choose a pool with --pool: " + strings.Join(names, ", "))
}
