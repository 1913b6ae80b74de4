package text

import (
	"fmt"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/breakdown"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
)

// reportLegend says what the table's percentages are of, and what its total covers.
func reportLegend(result *breakdown.Result) string {
	basis := string(result.Basis)
	switch result.By {
	case breakdown.ByNamespace:
		basis = "the nodes' total " + basis
	case breakdown.ByPod:
		basis = "its node's " + basis
	}
	legend := fmt.Sprintf("%% is of %s, and %s is unknown or does not apply.", basis, amount.Unknown)

	if len(result.Rows) < result.Selected {
		legend += fmt.Sprintf(" %d of %s shown; TOTAL covers them all.",
			len(result.Rows), terminal.Count(result.Selected, string(result.By)))
	}
	isPending := func(row breakdown.Row) bool { return row.Node == "" }
	if result.By == breakdown.ByPod && slices.ContainsFunc(result.Rows, isPending) {
		legend += " Pods with no node yet are not in TOTAL."
	}
	if slices.ContainsFunc(result.Total.Lines, func(line breakdown.Line) bool { return line.Usage.Partial }) {
		legend += fmt.Sprintf(" %s marks a partial total: there is no usage reading for %d of %s.",
			partialMark, result.PodsUnreported, terminal.Count(result.PodsExpected, "running pod"))
	}
	return legend
}

// reportOverages lists the nodes' figures that are over 100%. It is empty if there are none.
func reportOverages(result *breakdown.Result, style terminal.Style) string {
	left := terminal.Left
	table := terminal.Table{Indent: indent}
	table.BoldRow(left("NODE"), left("IN DANGER?"), left("FIGURE"), left("REASON"))
	found := false
	for _, row := range result.Rows {
		for _, line := range row.Lines {
			for _, overage := range line.Over100 {
				figure := fmt.Sprintf("%s %s", line.Resource, overage.Measure)
				table.Row(left(row.Node), dangerCell(row.Status.Danger), left(figure), left(string(overage.Reason)))
				found = true
			}
		}
	}
	if !found {
		return ""
	}
	return "\nOver 100% of allocatable (explain NODE gives the arithmetic and the next step):\n" + table.Render(style)
}
