// Package explain tells, in words and arithmetic, where a node's machine went and why
// a figure is over 100%. It only formats: it imports the ledger, and never a source.
package explain

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/terminal"
)

const indent = "  "

// Node is a node's books with its pods.
type Node struct {
	*ledger.NodeBooks
	Pods []ledger.PodBooks
	// Example marks the example cluster.
	Example bool
}

// page is an explanation as it is being written.
type page struct {
	Node
	style terminal.Style
	text  strings.Builder
}

// Write explains a node: first whether it is in danger, for a reason is a cause and not a verdict.
func Write(w io.Writer, node Node, style terminal.Style) error {
	p := &page{Node: node, style: style}
	if node.Example {
		p.text.WriteString(ExampleBanner(style))
	}
	facts := []string{"pool " + node.Pool, node.InstanceType, node.Zone, node.KubeletVersion, strings.ReplaceAll(node.State().String(), "_", " ")}
	p.text.WriteString(style.Paint(terminal.Bold, node.Name) + "  " +
		terminal.Escape(strings.Join(slices.DeleteFunc(facts, func(fact string) bool { return fact == "" }), ", ")) + "\n")

	danger := DangerOf(node.NodeBooks)
	p.heading(danger.Tone, danger.verdict)
	p.say("%s", danger.details)
	p.fullness()
	p.overages()
	p.wayDown()
	p.policy()
	p.system()
	_, err := io.WriteString(w, p.text.String())
	return err
}

// ExampleBanner opens every view of the example cluster.
func ExampleBanner(style terminal.Style) string {
	return style.Paint(terminal.Warning, "EXAMPLE CLUSTER: made-up workloads") + "\n\n"
}

func (p *page) heading(tone terminal.Tone, text string) {
	if tone == "" {
		tone = terminal.Bold
	}
	p.text.WriteString("\n" + p.style.Paint(tone, text) + "\n")
}

func (p *page) say(format string, args ...any) {
	p.text.WriteString(terminal.Wrap(indent, fmt.Sprintf(format, args...)))
}

func (p *page) table(table *terminal.Table) { p.text.WriteString(table.Render(p.style)) }

func (p *page) fullness() {
	p.heading("", "How full it is")
	table := &terminal.Table{Indent: indent}
	table.Row(terminal.Cell{}, terminal.Cell{}, terminal.Cell{}, terminal.Right("of allocatable"), terminal.Right("of capacity"))
	for i := range p.Accounts {
		account := &p.Accounts[i]
		for _, measure := range ledger.Measures() {
			figure := account.Amount(measure)
			if figure.Value == 0 && !account.Resource.IsMetered() {
				continue
			}
			ofAllocatable := terminal.Right(account.Ratio(measure, ledger.OfAllocatable).String())
			if slices.ContainsFunc(p.Overages, func(o ledger.Overage) bool { return o.Resource == account.Resource && o.Measure == measure }) {
				ofAllocatable.Tone = terminal.Warning
			}
			table.Row(terminal.Left(string(account.Resource)), terminal.Left(string(measure)), terminal.Right(figure.Human(account.Resource)),
				ofAllocatable, terminal.Right(account.Ratio(measure, ledger.OfCapacity).String()))
		}
	}
	p.table(table)
	if len(p.Overages) == 0 {
		p.say("No known figure is over 100%%.")
	}
}

// term writes a term of a sum, in millicores or whole Mi where that is readable, so that the terms visibly add up.
func term(resource amount.Resource, value int64) string {
	const mi = 1 << 20
	if resource == amount.CPU && value != 0 {
		return fmt.Sprintf("%dm", value)
	}
	if resource.IsBytes() && (value >= mi || value <= -mi) && value < 1<<40 && value > -1<<40 {
		return fmt.Sprintf("%.0fMi", float64(value)/mi)
	}
	return resource.Human(value)
}
