package review

import (
	"cmp"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/breakdown"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/overview"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// Waste is the workloads that request most beyond what they use.
type Waste struct {
	// Tables has the first few for memory, and for cpu.
	Tables []*overview.Holders
	// Unmetered of all the Workloads have too few readings to be ranked.
	Workloads, Unmetered int
}

func wasteOf(view *state.View, basis overview.Basis) (Waste, error) {
	workloads, err := breakdown.New(view, breakdown.Options{By: breakdown.ByWorkload, Basis: basis})
	if err != nil {
		return Waste{}, err
	}
	rows := slices.DeleteFunc(workloads.Rows, func(row breakdown.Row) bool { return row.Virtual })
	waste := Waste{Workloads: len(rows)}
	for i := range rows {
		if !unusedOf(&rows[i], amount.Memory).Known {
			waste.Unmetered++
		}
	}
	for _, resource := range metered() {
		waste.Tables = append(waste.Tables, mostUnused(rows, resource, basis))
	}
	return waste, nil
}

func unusedOf(row *breakdown.Row, resource amount.Resource) amount.Optional {
	line := row.Line(resource)
	if line == nil {
		return amount.Optional{}
	}
	return line.Unused
}

func mostUnused(rows []breakdown.Row, resource amount.Resource, basis overview.Basis) *overview.Holders {
	var holders []overview.Holder
	for i := range rows {
		if unusedOf(&rows[i], resource).Value > 0 {
			holders = append(holders, holderOf(&rows[i], resource))
		}
	}
	slices.SortStableFunc(holders, func(a, b overview.Holder) int {
		return cmp.Compare(b.Unused.Value, a.Unused.Value)
	})
	table := &overview.Holders{
		Options: overview.Options{Resource: resource, Basis: basis, Sort: overview.ByUnused},
		Kind:    overview.Workload, Rows: holders[:min(len(holders), mostWorkloads)],
	}
	for _, holder := range table.Rows {
		table.Largest = max(table.Largest, holder.Requested.Value, holder.Usage.Value)
	}
	return table
}

func holderOf(row *breakdown.Row, resource amount.Resource) overview.Holder {
	line := row.Line(resource)
	return overview.Holder{
		Name: row.Workload, Namespace: row.Namespace, Controller: row.Kind, Pods: row.Pods, Cost: row.Cost,
		Requested: line.Requested.Amount, Usage: line.Usage.Amount, Unused: line.Unused, Partial: line.UnusedPartial,
		RequestedRatio: line.Requested.Ratio, UsageRatio: line.Usage.Ratio,
	}
}
