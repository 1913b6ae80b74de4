package text

import (
	"fmt"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/cost"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/diagnosis"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
)

// cost says where the node's price goes.
func (p *explainPage) cost() {
	if p.Cost == nil {
		return
	}
	p.heading(CostTopic, "What it costs")
	node := p.Cost.Node
	if !node.Known() {
		p.paragraph(p.describeMissingPrice())
		return
	}
	row := func(label string, perHour amount.Money) []terminal.Cell {
		return []terminal.Cell{terminal.Left(label), terminal.Right(perHour.HumanMonthly())}
	}
	table := &terminal.Table{Indent: indent}
	table.Row(terminal.Left(p.Cost.Currency), terminal.Right("a month"))
	table.Row(row("reserved", node.Parts[cost.Reserved])...)
	table.Row(row("DaemonSets", node.Parts[cost.DaemonSets])...)
	table.Row(row("workloads", node.Parts[cost.Workloads])...)
	table.Row(row("unrequested", node.Parts[cost.Unrequested])...)
	table.BoldRow(row("price", node.PerHour)...)
	p.table(table)
	p.paragraph(p.describePriceSource() + " " + p.describeReservedCost())
}

func (p *explainPage) describeMissingPrice() string {
	const totals = " Totals leave it out."
	if p.Virtual {
		return "A virtual node has no price, for its size is made up." + totals
	}
	if p.Spot {
		return "This spot node has no price. Give a spotPerHour to its pool, its instance type or the default in " +
			"the configuration." + totals
	}
	return "The node has no price. Give one to its pool or its instance type in the configuration, or a default; " +
		"unit prices need perGPUHour for a node with GPUs." + totals
}

func (p *explainPage) describePriceSource() string {
	price := "The price"
	if p.Spot {
		price = "The spot price"
	}
	switch p.Price.Source {
	case diagnosis.PriceOfPool:
		return price + " is that of the pool " + p.Pool + "."
	case diagnosis.PriceOfInstanceType:
		return price + " is that of the instance type " + p.InstanceType + "."
	}
	return price + " is the default."
}

func (p *explainPage) describeReservedCost() string {
	monthly := func(total cost.Total) string {
		return total.Parts[cost.Reserved].HumanMonthlyIn(p.Cost.Currency)
	}
	pool := p.Cost.Pool
	text := fmt.Sprintf("What is held back from pods costs %s a month", monthly(p.Cost.Node))
	switch {
	case pool.Unpriced > 0:
		return text + fmt.Sprintf(" here, and at least %s in the whole pool: %d of its nodes had no price.",
			monthly(pool), pool.Unpriced)
	case pool.Priced > 1:
		return text + fmt.Sprintf(" here, and %s on the pool's %d nodes.", monthly(pool), pool.Priced)
	}
	return text + "."
}
