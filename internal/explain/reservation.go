package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/terminal"
	"github.com/capacity-exporter/capacity-exporter/reservation"
)

// wayDown goes from capacity to free, with a column for each resource.
func (p *page) wayDown() {
	p.heading("", "Where the machine went")
	table := &terminal.Table{Indent: indent}
	headings := []terminal.Cell{{}}
	for _, account := range p.Accounts {
		headings = append(headings, terminal.Right(string(account.Resource)))
	}
	table.Row(headings...)
	step := func(add func(...terminal.Cell), label string, always bool, pick func(*ledger.Account) int64) {
		cells := []terminal.Cell{terminal.Left(label)}
		for i := range p.Accounts {
			value := pick(&p.Accounts[i])
			always = always || value != 0
			cells = append(cells, terminal.Right(term(p.Accounts[i].Resource, value)))
		}
		if always {
			add(cells...)
		}
	}
	step(table.BoldRow, "capacity", true, func(a *ledger.Account) int64 { return a.Capacity })
	for part, label := range [...]string{
		ledger.Kube: "kube-reserved", ledger.System: "system-reserved", ledger.Eviction: "eviction threshold",
		ledger.HugePages: "huge pages", ledger.Unexplained: "unexplained",
	} {
		step(table.Row, "- "+label, false, func(a *ledger.Account) int64 { return a.Parts[part] })
	}
	step(table.BoldRow, "= allocatable", true, func(a *ledger.Account) int64 { return a.Allocatable })
	step(table.Row, "- DaemonSets", true, func(a *ledger.Account) int64 { return a.DaemonSets.Value })
	step(table.Row, "- other requests", true, func(a *ledger.Account) int64 { return a.OtherRequests().Value })
	step(table.BoldRow, "= free", true, func(a *ledger.Account) int64 { return a.Free.Value })
	p.table(table)
	if p.State() != ledger.Schedulable {
		p.say("Nothing counts as free, for the node takes no new pods.")
	}
	if slices.ContainsFunc(p.Accounts, func(a ledger.Account) bool { return a.Resource.IsExtended() && a.Reserved.Value > 0 }) {
		p.say("A device that is in capacity but not in allocatable is unhealthy, not reserved.")
	}
}

func (p *page) policy() {
	e := p.Reservation
	name := e.Policy + " policy"
	if e.Rule != "" {
		name += " (" + e.Rule + ")"
	}
	var text string
	switch e.State {
	case reservation.StateMatches:
		text = fmt.Sprintf("The reservation matches the %s.", name)
	case reservation.StateOlder:
		gain := e.UpgradeGain()
		text = fmt.Sprintf("The node still carries the %s. Under the current one, allocatable would change by %s.", name, signed(gain.CPUMillis, gain.MemoryBytes))
	case reservation.StateCustom:
		text = fmt.Sprintf("The reservation is custom: it differs from the %s by %s.", name, signed(e.CPU.Drift(), e.Memory.Drift()))
	default:
		text = "No reservation policy is known for this node."
	}
	if inference := e.Inference.String(); inference != "" {
		text += " (" + strings.ToUpper(inference[:1]) + inference[1:] + ".)"
	}
	switch {
	case e.Source == reservation.SourceKubelet:
		text += " The parts are the kubelet's own settings."
	case e.State != reservation.StateMatches:
		text += " --kubelet.configz reads the kubelet's own split."
	}
	p.say("%s", text)
}

func signed(cpu, memory int64) string {
	sign := func(resource amount.Resource, value int64) string {
		if value > 0 {
			return "+" + term(resource, value)
		}
		return term(resource, value)
	}
	return sign(amount.CPU, cpu) + " cpu and " + sign(amount.Memory, memory) + " memory"
}

// system sets what runs outside pods beside what is held back for it.
func (p *page) system() {
	p.heading("", "The system against its reservation")
	table, known := &terminal.Table{Indent: indent}, false
	table.Row(terminal.Cell{}, terminal.Right("node"), terminal.Right("- pods"), terminal.Right("= system"), terminal.Right("held back"), terminal.Right("used"))
	for i := range p.Accounts {
		if a := &p.Accounts[i]; a.SystemUsage.Known {
			figure := func(value int64) terminal.Cell { return terminal.Right(term(a.Resource, value)) }
			table.Row(terminal.Left(string(a.Resource)), figure(a.Usage.Value), figure(a.PodUsage.Value), figure(a.SystemUsage.Value),
				figure(a.SystemShare), terminal.Right(a.SystemRatio().String()))
			known = true
		}
	}
	if !known {
		p.say("Unknown: this needs fresh readings of the node and of four in five of its running pods.")
		return
	}
	p.table(table)
	p.remedies()
}

func (p *page) remedies() {
	var settings, outcomes []string
	for i := range p.Accounts {
		a := &p.Accounts[i]
		remedy, needed := p.Remedy(a)
		if !needed {
			continue
		}
		setting := fmt.Sprintf("%s: %q", a.Resource, a.Resource.Exact(remedy.SystemReserved.Value))
		if !remedy.SystemReserved.Known {
			setting = fmt.Sprintf("%s: today's value, which is unknown, + %s", a.Resource, a.Resource.Exact(remedy.Increase))
		}
		fits := "today's pods would still fit"
		if remedy.Shortfall > 0 {
			fits = fmt.Sprintf("today's pods would not fit, by %s", term(a.Resource, remedy.Shortfall))
		}
		settings = append(settings, indent+indent+indent+setting+"\n")
		outcomes = append(outcomes, fmt.Sprintf("Allocatable %s would be %s, and %s.", a.Resource, term(a.Resource, remedy.Allocatable), fits))
	}
	if len(settings) == 0 {
		p.say("The reservation covers it.")
		return
	}
	p.say("These kubelet settings would cover it. They come from one reading, which overstates the system, so check a longer period first.")
	p.text.WriteString(indent + indent + "systemReserved:\n" + strings.Join(settings, ""))
	p.say("%s", strings.Join(outcomes, " "))
	p.say("Raising a reservation can evict pods. Make the change in the node pool's settings, not on the node.")
}
