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

// selectPools returns the named pools and their nodes, or all of them if none is named.
func selectPools(books *ledger.Books, names []string) ([]*ledger.PoolBooks, []*ledger.NodeBooks, error) {
	var known []string
	var pools []*ledger.PoolBooks
	for _, pool := range books.Pools {
		known = append(known, pool.Name)
		if isSelected(names, pool.Name) {
			pools = append(pools, pool)
		}
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, nil, fmt.Errorf("there is no pool %q; the pools are %s", name, strings.Join(known, ", "))
		}
	}
	var nodes []*ledger.NodeBooks
	for _, node := range books.Nodes {
		if isSelected(names, node.Pool) {
			nodes = append(nodes, node)
		}
	}
	return pools, nodes, nil
}

// checkOptions refuses a resource that no row has, which is most likely misspelt, and an order that cannot apply.
func (r *Result) checkOptions() error {
	var known []string
	for _, row := range r.Rows {
		for i := range row.Lines {
			name := string(row.Lines[i].Resource)
			if !slices.Contains(known, name) {
				known = append(known, name)
			}
		}
	}
	named := append([]amount.Resource{r.Order.resource}, r.Resources...)
	for _, resource := range named {
		if resource != "" && len(known) > 0 && !slices.Contains(known, string(resource)) {
			return fmt.Errorf("no row has the resource %q; they have %s", resource, strings.Join(known, ", "))
		}
	}
	if r.Order.figure == freeFigure && !r.By.GroupsNodes() {
		return fmt.Errorf("a %s has nothing free to sort by", r.By)
	}
	return nil
}

// filterLines drops the lines that were not asked for, and the rows that this leaves empty.
func (r *Result) filterLines() {
	r.Total.Lines = slices.DeleteFunc(r.Total.Lines, func(line Line) bool { return !r.wantsResource(line.Resource) })
	for i := range r.Rows {
		r.Rows[i].Lines = slices.DeleteFunc(r.Rows[i].Lines, func(line Line) bool {
			return !r.wantsResource(line.Resource) || !r.passesThreshold(&line)
		})
	}
	if r.Over.Known || len(r.Resources) > 0 {
		r.Rows = slices.DeleteFunc(r.Rows, func(row Row) bool { return len(row.Lines) == 0 })
	}
}

func (r *Result) wantsResource(resource amount.Resource) bool {
	if r.By == ByPod && resource == amount.Pods {
		return false // it would be 1 on every row
	}
	return isSelected(r.Resources, resource)
}

func (r *Result) passesThreshold(line *Line) bool {
	if !r.Over.Known {
		return true
	}
	for _, figure := range line.Figures() {
		if figure.Fullness > r.Over.Value {
			return true
		}
	}
	return false
}
