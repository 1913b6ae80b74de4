// Package breakdown groups requests, limits and usage by node, pool, namespace or pod. It selects, orders and
// totals the rows, and returns them as plain data for the views to format.
package breakdown

import (
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/origin"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// Grouping is what a row stands for.
type Grouping string

// The groupings.
const (
	ByNode      Grouping = "node"
	ByPool      Grouping = "pool"
	ByNamespace Grouping = "namespace"
	ByPod       Grouping = "pod"
)

// GroupsNodes reports whether a row is a set of nodes, which has a capacity of its own, rather than a set of pods.
func (g Grouping) GroupsNodes() bool { return g == ByNode || g == ByPool }

// Basis is what percentages are of: allocatable or capacity.
type Basis = ledger.Basis

// Options says which rows are wanted, and in what order.
type Options struct {
	By    Grouping
	Basis Basis
	// Pools, Namespaces and Resources keep only those named; an empty list keeps all.
	Pools, Namespaces []string
	Resources         []amount.Resource
	// Labels are the keys of the node labels to add to each row.
	Labels []string
	Order  Order
	// Over, if known, keeps only the lines with a figure above this share of the basis.
	Over amount.Ratio
}

// New selects, orders and totals the rows. To group pods, it needs a view of every pod.
func New(view *state.View, options Options) (*Result, error) {
	selected, err := selectPools(view.Books, options.Pools)
	if err != nil {
		return nil, err
	}
	b := builder{Result: &Result{Options: options, Origin: origin.Of(view)}, pods: view.PodBooks}
	allNodes := ledger.Sum("", selected.nodes)
	switch options.By {
	case ByNode:
		b.addNodes(selected.nodes)
		b.Total = b.poolRow(allNodes)
	case ByPool:
		b.addPools(selected.pools)
		b.Total = b.poolRow(allNodes)
	case ByNamespace:
		counted := b.addNamespaces(selected.nodes, allNodes.Accounts)
		b.totalPods(counted, allNodes.Accounts)
	case ByPod:
		counted := b.addBoundPods(selected.nodes)
		b.addPendingPods()
		b.totalPods(counted, allNodes.Accounts)
	}
	b.addVirtual(selected.virtualNodes)

	result := b.Result
	if err := result.checkOptions(); err != nil {
		return nil, err
	}
	result.Selected = len(result.Rows)
	result.UnmatchedNamespaces = result.unmatchedNamespaces()
	result.sortRows()
	result.filterLines()
	return result, nil
}
