package overview

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// Basis is what percentages are of.
type Basis = ledger.Basis

// The bases.
const (
	OfAllocatable = ledger.OfAllocatable
	OfCapacity    = ledger.OfCapacity
)

// Sort is what comes first. All but ByName put the largest first.
type Sort string

// The orders. Nodes have no ByUnused, and namespaces and teams no ByUrgency or ByFree.
const (
	ByUrgency   Sort = "urgency"
	ByRequested Sort = "requested"
	ByUsage     Sort = "usage"
	ByFree      Sort = "free"
	ByUnused    Sort = "unused"
	ByName      Sort = "name"
)

// Options says which rows are wanted. The caller has checked Basis, Sort and By.
type Options struct {
	Resource amount.Resource
	Basis    Basis
	Sort     Sort
	// Search keeps the rows with this text in a name, in any case.
	Search string
	// Page counts from 1, and has about PageSize rows.
	Page, PageSize int

	// By groups the nodes, and Group, if it is set, keeps one group.
	By    Grouping
	Group string
	// OmitNodes keeps only the groups, and searches only their names.
	OmitNodes bool
}

func (o *Options) matches(names ...string) bool {
	if o.Search == "" {
		return true
	}
	search := strings.ToLower(o.Search)
	return slices.ContainsFunc(names, func(name string) bool { return strings.Contains(strings.ToLower(name), search) })
}

// Resources lists cpu, memory and all else that a pool offers or is asked for, in display order.
func Resources(view *state.View) []amount.Resource {
	found := map[amount.Resource]bool{amount.CPU: true, amount.Memory: true}
	for _, pool := range view.Books.Pools {
		for i := range pool.Accounts {
			found[pool.Accounts[i].Resource] = true
		}
	}
	return slices.SortedFunc(maps.Keys(found), amount.Resource.Compare)
}

func checkResource(view *state.View, resource amount.Resource) error {
	if !slices.Contains(Resources(view), resource) {
		return fmt.Errorf("resource: no node has %q", resource)
	}
	return nil
}

// Paging says which of the rows a page has: First to Last of Total, counting from 1.
type Paging struct{ Page, Pages, First, Last, Total int }

// pageOf gives the last page for one beyond it, for a cluster can shrink under a link.
func pageOf[T any](rows []T, page, size int) ([]T, Paging) {
	paging := Paging{Total: len(rows), Pages: max((len(rows)+size-1)/size, 1)}
	paging.Page = min(max(page, 1), paging.Pages)
	skipped := (paging.Page - 1) * size
	paging.First, paging.Last = skipped+1, min(skipped+size, len(rows))
	return rows[skipped:paging.Last], paging
}
