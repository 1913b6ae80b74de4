package text

import (
	"fmt"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/breakdown"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/cost"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
)

func costCell(c amount.Cost) terminal.Cell {
	if !c.Known() {
		return terminal.Right(amount.Unknown)
	}
	return amountCell(c.PerHour.HumanMonthly(), c.Unpriced > 0)
}

// describeCost says where the nodes' price goes, and what the costs leave out.
func describeCost(result *breakdown.Result) []string {
	if result.Money == nil {
		return nil
	}
	var text string
	nodes := result.Money.Total
	if !result.GroupsNodes() {
		text = "A row costs what its requests do. "
	}
	if nodes.Known() && !result.PodsUnknown {
		part := func(part cost.Part) string { return nodes.Parts[part].HumanMonthly() }
		text += fmt.Sprintf("The nodes cost %s a month: workloads %s, DaemonSets %s, reserved %s and unrequested %s. ",
			nodes.PerHour.HumanMonthlyIn(result.Money.Currency),
			part(cost.Workloads), part(cost.DaemonSets), part(cost.Reserved), part(cost.Unrequested))
	}
	if nodes.Unpriced > 0 {
		text += fmt.Sprintf("There is no price for %s, which a cost with %s leaves out.",
			terminal.Count(nodes.Unpriced, "node"), partialMark)
	}
	return []string{text}
}
