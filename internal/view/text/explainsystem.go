package text

import (
	"fmt"
	"slices"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/diagnosis"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
)

// systemUsage compares what runs outside pods with what is reserved for it.
func (p *explainPage) systemUsage() {
	p.heading(SystemTopic, "The system against its reservation")
	left, right := terminal.Left, terminal.Right
	table := &terminal.Table{Indent: indent}
	table.Row(terminal.Cell{}, right("node"), right("- pods"), right("= system"), right("held back"), right("used"))
	anyKnown := false
	for _, account := range p.Accounts {
		if !account.SystemUsage.Known {
			continue
		}
		anyKnown = true
		table.Row(
			left(string(account.Resource)),
			right(SumTerm(account.Resource, account.Usage.Value)),
			right(SumTerm(account.Resource, account.PodUsage.Value)),
			right(SumTerm(account.Resource, account.SystemUsage.Value)),
			right(SumTerm(account.Resource, account.SystemShare)),
			right(account.SystemRatio().String()),
		)
	}
	if anyKnown {
		p.table(table)
		p.remedies()
	}
	isUnsplit := func(a diagnosis.Account) bool {
		return a.Usage.Known && a.PodUsage.Known && !a.SystemUsage.Known
	}
	if at := slices.IndexFunc(p.Accounts, isUnsplit); at >= 0 {
		p.paragraph("How much memory the system uses is unknown. " + p.whySplitIsUnknown(&p.Accounts[at]))
	} else if !anyKnown {
		p.paragraph("Unknown: this needs fresh readings of the node and of four in five of its running pods.")
	}
}

// remedies gives the kubelet settings that would cover the system's usage, and what they would cost.
func (p *explainPage) remedies() {
	var settings, outcomes []string
	for _, account := range p.Accounts {
		if remedy, isNeeded := p.Remedy(&account); isNeeded {
			settings = append(settings, indent+remedySetting(account.Resource, remedy))
			outcomes = append(outcomes, remedyOutcome(account.Resource, remedy))
		}
	}
	if len(settings) == 0 {
		p.paragraph("The reservation covers it.")
		return
	}
	p.paragraph("These kubelet settings would cover it. " +
		"They come from one reading, which overstates the system, so check a longer period first.")
	lines := append([]string{"systemReserved:"}, settings...)
	p.section().Add(terminal.Block{Kind: terminal.CodeBlock, Lines: lines, Indent: indent + indent})
	p.paragraph(strings.Join(outcomes, " "))
	p.paragraph("Raising a reservation can evict pods. Make the change in the node pool's settings, not on the node.")
}

func remedySetting(resource amount.Resource, remedy diagnosis.Remedy) string {
	if !remedy.SystemReserved.Known {
		return fmt.Sprintf("%s: today's value, which is unknown, + %s", resource, resource.Exact(remedy.Increase))
	}
	return fmt.Sprintf("%s: %q", resource, resource.Exact(remedy.SystemReserved.Value))
}

func remedyOutcome(resource amount.Resource, remedy diagnosis.Remedy) string {
	outcome := "today's requests would still fit"
	switch {
	case remedy.Shortfall > 0:
		outcome = "today's requests would not fit, by " + SumTerm(resource, remedy.Shortfall)
	case remedy.Evicted > 0:
		outcome += ". But the pods use " + SumTerm(resource, remedy.Evicted) + " more than that, so some could not stay"
	}
	return fmt.Sprintf("Allocatable %s would be %s, and %s.", resource, SumTerm(resource, remedy.Allocatable), outcome)
}
