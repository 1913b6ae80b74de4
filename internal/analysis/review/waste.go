package review

import (
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/breakdown"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// Waste is the workloads that request most beyond what they use.
type Waste struct {
	// Tables has the first few for memory, and for cpu.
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
		r.Waste.Tables = append(r.Waste.Tables, first.PageOf(slices.DeleteFunc(slices.Clone(rows), usesAll)))
	}
	return nil
}
