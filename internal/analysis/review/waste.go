package review

import (
	"cmp"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/breakdown"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// Waste is the workloads that request most beyond what they use.
type Waste struct {
	// Tables has the first few for memory, and for cpu. A row's Cost is that of what it does not use of that resource.
	Tables []*breakdown.Page
	// Unmetered of all the Workloads have too few readings to be ranked.
	Workloads, Unmetered int
}

func (r *Review) findWaste(view *state.View) error {
	workloads, err := breakdown.New(view, breakdown.Options{By: breakdown.ByWorkload, Basis: r.Summary.Basis})
	if err != nil {
		return err
	}
	rows := slices.DeleteFunc(workloads.Rows, func(row breakdown.Row) bool { return row.Virtual })
	r.Waste.Workloads = len(rows)
	for i := range rows {
		if !rows[i].Line(amount.Memory).Unused.Known {
			r.Waste.Unmetered++
		}
	}
	for _, resource := range metered() {
		usesAll := func(row breakdown.Row) bool { return row.Line(resource).Unused.Value == 0 }
		first := r.firstPage(breakdown.ByWorkload, resource, breakdown.Unused, mostWorkloads)
		table := first.PageOf(slices.DeleteFunc(slices.Clone(rows), usesAll))
		priceUnused(view, table)
		r.Waste.Tables = append(r.Waste.Tables, table)
	}
	return nil
}

// priceUnused takes, of what each workload's requests for the resource cost on its nodes, the share that is unused.
func priceUnused(view *state.View, table *breakdown.Page) {
	costs := map[[3]string]amount.Cost{}
	for _, node := range view.Books.Nodes {
		for _, pod := range view.Pods[node.Name] {
			owner := view.Workload(pod)
			key := [3]string{pod.Namespace, owner.Kind, cmp.Or(owner.Name, breakdown.None)}
			costs[key] = costs[key].Plus(node.Price.Of(kube.Requirements{pod.Requirements.Of(table.Resource)}))
		}
	}
	for i := range table.Rows {
		row := &table.Rows[i]
		line := row.Line(table.Resource)
		row.Cost = costs[[3]string{row.Namespace, row.Kind, row.Workload}]
		row.Cost.PerHour = amount.MoneyOf(row.Cost.PerHour.Float() * line.Unused.Over(line.Requested.Value).Value)
	}
}
