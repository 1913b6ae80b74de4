// Package breakdown groups requests, limits, usage and cost by whose they are and where they run. It selects,
// orders, totals and pages the rows, and returns them as plain data for the terminal and the page to format.
package breakdown

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// Basis is what percentages are of: allocatable or capacity.
type Basis = ledger.Basis

// The bases.
const (
	OfAllocatable = ledger.OfAllocatable
	OfCapacity    = ledger.OfCapacity
)

// Options says which rows are wanted, and in what order.
type Options struct {
	By    Grouping
	Basis Basis
	// Pools, Namespaces and Resources keep only those named; an empty list keeps all.
	Pools, Namespaces []string
	Resources         []amount.Resource
	// PodSelector, unless it is nil, keeps only the pods that match. The rows are then sets of pods, whatever By is.
	PodSelector labels.Selector
	// Labels are the keys of the node labels to add to each row.
	Labels []string
	Order  Order
	// Over, if known, keeps only the lines with a figure above this share of the basis or,
	// with WholeRows, the rows that have such a line.
	Over      amount.Ratio
	WholeRows bool
}

// GroupsNodes reports whether a row is a set of nodes, which has a capacity of its own, rather than a set of pods.
func (o *Options) GroupsNodes() bool { return o.PodSelector == nil && o.By.GroupsNodes() }

// Purposes says what the view must have read.
func (o *Options) Purposes() kube.Purpose {
	purposes := kube.ForUsage
	if o.countsDevices() {
		purposes |= kube.ForDevices
	}
	if o.By.Has(ByWorkload) || o.By.Has(ByContainer) {
		purposes |= kube.ForWorkloads
	}
	if slices.ContainsFunc(o.By.Keys(), Grouping.isPodLabel) {
		purposes |= kube.ForLabels
	}
	return purposes
}

// New selects, orders and totals the rows. Unless they are sets of nodes, it needs a view of every pod.
func New(view *state.View, options Options) (*Result, error) {
	if err := checkPools(view.Books, options.Pools); err != nil {
		return nil, err
	}
	b := newBuilder(view, options)
	b.group()
	if err := b.finish(); err != nil {
		return nil, err
	}
	return b.Result, nil
}

// finish orders and filters the rows that have been grouped.
func (b *builder) finish() error {
	if err := b.checkOptions(); err != nil {
		return err
	}
	b.noteUnmatched()
	b.countDevices()
	b.Selected = len(b.Rows)
	b.Rows = Order{Resource: b.SortResource(), Column: b.Order.Column}.sorted(b.Rows, b.keys)
	b.filterLines()
	return nil
}

// Summarize is the whole cluster by pool, from the ledger's running totals alone.
func Summarize(view *state.View, basis Basis) *Result {
	b := newBuilder(view, Options{By: ByPool, Basis: basis, WholeRows: true})
	b.group()
	b.Selected, b.Rows = len(b.Rows), b.Order.sorted(b.Rows, b.keys)
	return b.Result
}

// builder fills in a Result.
type builder struct {
	*Result
	view *state.View
	// keys includes those that are implied.
	keys []Grouping
	// only, if it is set, is the one resource that gets lines.
	only amount.Resource
}

func newBuilder(view *state.View, options Options) *builder {
	result := &Result{Options: options, Provenance: ProvenanceOf(view)}
	return &builder{Result: result, view: view, keys: options.By.impliedKeys()}
}

func (b *builder) group() {
	selected := selectPools(b.view.Books, b.Pools)
	if b.GroupsNodes() {
		b.groupNodes(selected)
	} else {
		b.groupPods(selected)
	}
	b.summarize(selected.nodes)
}
