package text

import (
	"fmt"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/rightsize"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/shrink"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
	"github.com/capacity-exporter/capacity-exporter/internal/view/words"
)

// addSavings says what the advice frees: requests, then nodes, then money.
func addSavings(d *terminal.Document, savings rightsize.Savings) {
	d.Heading(terminal.Bold, "What the advice frees")
	d.Items(
		"CPU: "+describeChange(savings.CPU, "cores", 1000),
		"Memory: "+describeChange(savings.Memory, "GiB", 1<<30),
	)
	nodes := savings.Nodes
	if nodes == nil {
		return
	}
	d.Items("Nodes: " + describeNodesFreed(nodes))
	if nodes.Advised.SavingPerHour != nil || nodes.UnpricedNodes() > 0 {
		d.Items("Money: " + describeMoneyFreed(nodes))
	}
	advised := nodes.Advised
	for _, f := range advised.Findings {
		if f.Detail.Cause == shrink.RequestsWorsenLoss {
			d.Paragraphs(words.Message(f))
		}
	}
	if len(advised.Removable) > 0 {
		if len(advised.Guarded) > 0 && len(advised.Deciding().Gaps()) == 0 {
			d.Paragraphs(describeSurvival(advised.Guarded, advised.Findings))
		}
		d.Paragraphs(fmt.Sprintf("The pods of those nodes were placed on the others, up to %d%% requested; the "+
			"scheduler may pack less tightly. For the moves, give this advice as JSON to simulate shrink --requests.",
			advised.Question.MaxRequested))
	}
	if advised.Tightest != nil {
		d.Paragraphs(describeTightest(advised))
	}
}

func describeChange(change rightsize.Change, unit string, perUnit float64) string {
	in := func(value int64) string { return fmt.Sprintf("%.2f", float64(value)/perUnit) }
	net := in(change.Freed()) + " " + unit
	if change.Freed() < 0 {
		net = "none; it needs " + in(-change.Freed()) + " " + unit + " more"
	}
	if change.Lowered == 0 || change.Raised == 0 {
		return net + "."
	}
	return fmt.Sprintf("%s (%s lowered, %s raised).", net, in(change.Lowered), in(change.Raised))
}

func describeNodesFreed(nodes *rightsize.NodeSavings) string {
	advised, today := len(nodes.Advised.Removable), len(nodes.Today.Removable)
	switch {
	case nodes.Advised.Unplaced > 0:
		return fmt.Sprintf("none. The raised requests leave no room for %s: add nodes first.",
			terminal.Count(nodes.Advised.Unplaced, "pod"))
	case advised == 0 && today == 0:
		return "none. No node could go, with the advice or without it."
	case nodes.Freed() <= 0:
		return fmt.Sprintf("none. With the advice %d could go, and %d without it.", advised, today)
	}
	return fmt.Sprintf("%d. With the advice %d could go, and %d without it.", nodes.Freed(), advised, today)
}

func describeMoneyFreed(nodes *rightsize.NodeSavings) string {
	monthly := func(perHour amount.Money) string {
		return perHour.HumanMonthlyIn(nodes.Advised.Currency) + " a month"
	}
	saving, isKnown := nodes.Saving()
	var text string
	switch {
	case !isKnown:
		return "unknown, for the nodes that could go have no price."
	case saving < 0:
		text = "none. Without the advice, " + monthly(-saving) + " more could be saved."
	case saving == 0:
		text = "none."
	default:
		text = monthly(saving) + "."
	}
	if all := nodes.Advised.Saving.PerHour; all > 0 && all != saving {
		text += " All the nodes that could go with it cost " + monthly(all) + "."
	}
	if unpriced := nodes.UnpricedNodes(); unpriced > 0 {
		text += fmt.Sprintf(" This leaves out %s with no price.", terminal.Count(unpriced, "node"))
	}
	return text
}
