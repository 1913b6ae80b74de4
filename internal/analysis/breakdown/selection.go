package breakdown

import (
	"fmt"
	"slices"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// isSelected reports whether a filter lets a value through. An empty filter lets everything through.
func isSelected[T comparable](filter []T, value T) bool {
	return len(filter) == 0 || slices.Contains(filter, value)
}

// selection is some pools with their nodes. The virtual nodes are in none of them.
type selection struct {
	pools               []*ledger.PoolBooks
	nodes, virtualNodes []*ledger.NodeBooks
}

func checkPools(books *ledger.Books, names []string) error {
	var known []string
	for _, pool := range books.Pools {
		known = append(known, pool.Name)
	}
	if slices.ContainsFunc(books.Nodes, func(node *ledger.NodeBooks) bool { return node.Virtual }) {
		known = append(known, ledger.VirtualPool)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return fmt.Errorf("there is no pool %q; the pools are %s", name, strings.Join(known, ", "))
		}
	}
	return nil
}

// selectPools selects the named pools, or all of them if none is named.
func selectPools(books *ledger.Books, names []string) selection {
	var selected selection
	for _, pool := range books.Pools {
		if isSelected(names, pool.Name) {
			selected.pools = append(selected.pools, pool)
		}
	}
	for _, node := range books.Nodes {
		switch {
		case !isSelected(names, node.Pool):
		case node.Virtual:
			selected.virtualNodes = append(selected.virtualNodes, node)
		default:
			selected.nodes = append(selected.nodes, node)
		}
	}
	return selected
}

// checkOptions refuses a resource that no row has, which is most likely misspelt, and an order that cannot apply.
func (r *Result) checkOptions() error {
	var known []string
	isKnown := map[amount.Resource]bool{}
	for _, row := range r.Rows {
		for i := range row.Lines {
			if resource := row.Lines[i].Resource; !isKnown[resource] {
				isKnown[resource] = true
				known = append(known, string(resource))
			}
		}
	}
	named := append([]amount.Resource{r.Order.Resource}, r.Resources...)
	for _, resource := range named {
		if resource != "" && len(known) > 0 && !isKnown[resource] {
			return fmt.Errorf("no row has the resource %q; they have %s", resource, strings.Join(known, ", "))
		}
	}
	return r.checkOrder()
}

// filterLines drops the lines that were not asked for, and the rows that this leaves empty.
func (r *Result) filterLines() {
	// A pod's count of pods would be 1 on every row, and those of its containers would not add up.
	hidesPods := r.By.Has(ByPod) || r.By.Has(ByContainer)
	isUnwanted := func(line Line) bool {
		return hidesPods && line.Resource == amount.Pods || !isSelected(r.Resources, line.Resource)
	}
	isUnder := func(line Line) bool { return !r.passesThreshold(&line) }
	r.Total.dropLines(isUnwanted)
	for i := range r.Rows {
		row := &r.Rows[i]
		row.dropLines(isUnwanted)
		anyOver := slices.ContainsFunc(row.Lines, func(line Line) bool { return !isUnder(line) })
		if !r.WholeRows || !anyOver {
			row.Lines = slices.DeleteFunc(row.Lines, isUnder)
		}
	}
	if r.Over.Known || len(r.Resources) > 0 {
		r.Rows = slices.DeleteFunc(r.Rows, func(row Row) bool { return len(row.Lines) == 0 })
	}
}

func (r *Row) dropLines(isUnwanted func(Line) bool) {
	if r.Lines = slices.DeleteFunc(r.Lines, isUnwanted); r.Before != nil {
		r.Before.dropLines(isUnwanted)
	}
}

func (r *Result) passesThreshold(line *Line) bool {
	isOver := func(column Column) bool { return line.Figure(column).Fullness > r.Over.Value }
	return !r.Over.Known || isOver(Requested) || isOver(Limit) || isOver(Usage)
}
