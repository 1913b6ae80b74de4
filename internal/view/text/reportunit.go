package text

import (
	"math"
	"strconv"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/breakdown"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
)

// columnUnit writes all amounts of a resource alike, so that they can be compared at a glance.
type columnUnit struct {
	resource amount.Resource
	// size is in the resource's base unit.
	size     float64
	suffix   string
	decimals int
}

// unitFor is finer for pods than for nodes, and counts bytes in Mi while every row is small.
func unitFor(resource amount.Resource, result *breakdown.Result) columnUnit {
	const mi, gi = 1 << 20, 1 << 30
	unit := columnUnit{resource: resource, size: 1}
	finer := 1
	if result.GroupsNodes() {
		finer = 0
	}
	switch {
	case resource == amount.CPU:
		unit.decimals = 2 + finer
	case resource.IsBytes() && finer > 0 && largestAmount(resource, result.Rows) < 10*gi:
		unit.size, unit.suffix = mi, "Mi"
	case resource.IsBytes():
		unit.size, unit.suffix, unit.decimals = gi, "Gi", 1+finer
	}
	return unit
}

// finestUnit counts millicores and Mi, which can be compared with kubectl's figures.
func finestUnit(resource amount.Resource) columnUnit {
	switch {
	case resource == amount.CPU:
		return columnUnit{resource: resource, size: 1, decimals: 3}
	case resource.IsBytes():
		return columnUnit{resource: resource, size: 1 << 20, suffix: "Mi"}
	}
	return columnUnit{resource: resource, size: 1}
}

func largestAmount(resource amount.Resource, rows []breakdown.Row) int64 {
	var largest int64
	for i := range rows {
		line := rows[i].Line(resource)
		largest = max(largest, line.Requested.Value, line.Limit.Value, line.Usage.Value)
	}
	return largest
}

// cell never lets a small amount read as none.
func (u columnUnit) cell(figure breakdown.Figure) terminal.Cell {
	value := figure.Amount
	if !value.Known {
		return terminal.Right(amount.Unknown)
	}
	scaled, smallest, prefix := u.resource.InBaseUnit(value.Value)/u.size, math.Pow10(-u.decimals), ""
	if scaled > 0 && scaled <= smallest/2 {
		scaled, prefix = smallest, "<"
	}
	return amountCell(prefix+strconv.FormatFloat(scaled, 'f', u.decimals, 64)+u.suffix, figure.Partial)
}
