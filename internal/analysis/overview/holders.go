package overview

import (
	"iter"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/cost"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// HolderKind is what the pods of a Holder have in common.
type HolderKind string

// The kinds.
const (
	Namespace HolderKind = "namespace"
	Team      HolderKind = "team"
	Workload  HolderKind = "workload"
)

// Holders is one page of namespaces, teams or workloads.
type Holders struct {
	Options
	Kind   HolderKind
	Rows   []Holder
	Paging Paging
	// Largest is the most that any of them, on any page, requests or uses.
	Largest int64
}

// HasPartialRows reports whether any row on the page is Partial.
func (h *Holders) HasPartialRows() bool {
	return slices.ContainsFunc(h.Rows, func(row Holder) bool { return row.Partial })
}

// Holder is what some pods hold of one resource. Pods on virtual nodes, or on none, are left out.
type Holder struct {
	Name string
	// Namespace and Controller, which is its kind, are set for a workload only.
	Namespace, Controller    string
	Pods                     int64
	Requested, Usage, Unused amount.Optional
	// Partial says that Usage and Unused leave out a running pod that has no reading.
	Partial bool
	// The ratios are of all the nodes.
	RequestedRatio, UsageRatio amount.Ratio
	// Cost is of its requests for every resource.
	Cost amount.Cost
}

// ListHolders adds up, orders and pages the namespaces or the teams.
func ListHolders(view *state.View, kind HolderKind, options Options) (*Holders, error) {
	if err := checkResource(view, options.Resource); err != nil {
		return nil, err
	}
	result := &Holders{Options: options, Kind: kind}
	whole := totalOf(view.Books, options.Resource).On(options.Basis)
	var rows []ranked[*Holder]
	for name, holdings := range holdingsOf(view, kind) {
		if !options.matches(name) {
			continue
		}
		holder := holderOf(name, ledger.SumHoldings(holdings), options.Resource, whole)
		if holder.Requested.Value > 0 || options.Resource.IsMetered() {
			rows = append(rows, ranked[*Holder]{row: &holder, rank: holder.rank(options.Sort)})
			result.Largest = max(result.Largest, holder.Requested.Value, holder.Usage.Value)
		}
	}
	sortRanked(rows)
	rows, result.Paging = pageOf(rows, options.Page, options.PageSize)
	for _, entry := range rows {
		result.Rows = append(result.Rows, *entry.row)
	}
	return result, nil
}

// holdingsOf yields each name, in order, with its holdings of real pools. The slice holds only until the next.
func holdingsOf(view *state.View, kind HolderKind) iter.Seq2[string, []ledger.Holding] {
	all := view.Books.Holdings
	if kind == Team {
		all = nil
		for _, t := range view.Teams() {
			all = append(all, ledger.Holding{
				Namespace: t.Team, Pool: t.Pool, Demands: t.Demands, Cost: t.Cost, Readings: t.Readings,
			})
		}
	}
	return func(yield func(string, []ledger.Holding) bool) {
		var held []ledger.Holding
		for i, holding := range all {
			if holding.Pool != ledger.VirtualPool {
				held = append(held, holding)
			}
			isLast := i+1 == len(all) || all[i+1].Namespace != holding.Namespace
			if isLast && len(held) > 0 {
				if !yield(holding.Namespace, held) {
					return
				}
				held = held[:0]
			}
		}
	}
}

func holderOf(name string, held ledger.HoldingSum, resource amount.Resource, whole int64) Holder {
	demand := ledger.DemandOf(held.Demands, resource)
	holder := Holder{
		Name: name, Pods: ledger.DemandOf(held.Demands, amount.Pods).Requested.Value, Cost: held.Cost,
		Requested: demand.Requested, Usage: demand.Usage,
		RequestedRatio: demand.WithoutClaimed().Requested.Over(whole), UsageRatio: demand.Usage.Over(whole),
	}
	if held.Readings.AreEnough() {
		holder.Unused = held.Readings.Unused(resource)
		holder.Partial = holder.Unused.Known && held.Readings.Reported < held.Readings.Expected
	}
	return holder
}

func (h *Holder) rank(by Sort) rank {
	switch by {
	case ByName:
		return rank{}
	case ByUsage:
		return rankOfAmount(h.Usage)
	case ByUnused:
		return rankOfAmount(h.Unused)
	}
	return rankOfAmount(h.Requested)
}

// Spending is where the price of all the nodes goes.
type Spending struct {
	Currency string
	cost.Total
}

func spendingOf(view *state.View) *Spending {
	if view.Config.Prices == nil {
		return nil
	}
	return &Spending{Currency: view.Config.Prices.Currency, Total: cost.OfNodes(realNodes(view.Books)...)}
}
