package text

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/machines"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
	"github.com/capacity-exporter/capacity-exporter/internal/view/words"
)

// MachinesDocument ranks the types. Unless all is set it has only the best, and those that the pool has today.
func MachinesDocument(a *machines.Answer, all bool) *terminal.Document {
	d := &terminal.Document{}
	d.Heading(verdictTone(a.Verdict), machinesHeadline(a))
	d.Paragraphs("Today it has " + terminal.Count(a.Nodes, "node") + machinesCost(a.CostPerHour, a.Currency) + ".")
	d.Paragraphs(findingsView{isOfDump: a.IsPlainDump}.deciding(a.Result)...)
	if len(a.Guarded) > 0 && len(a.Options) > 0 && len(a.Deciding().Gaps()) == 0 {
		d.Paragraphs("Each count leaves no more pods with no node than today if any one " +
			strings.Join(a.Guarded, " or ") + " is lost.")
	}
	if a.Tightest != nil {
		d.Paragraphs(describeTightestMachines(a))
	}
	for class, title := range []string{
		machines.MayRunThePods:    "Not known to run the pods",
		machines.NeedsOtherImages: "On another architecture, if the images are built for it",
	} {
		isOfAnother := func(o machines.Option) bool { return o.Class() != machines.Class(class) }
		addMachineOptions(d, title, slices.DeleteFunc(slices.Clone(a.Options), isOfAnother), all)
	}
	if len(a.Unsuitable) > 0 {
		d.Gap()
		d.Heading(terminal.Bold, "Cannot hold the pods")
		shown, rest := firstOrAll(a.Unsuitable, 3, all)
		for _, u := range shown {
			d.Items(u.Type + ": " + words.Unsuitable(u))
		}
		d.Items(rest...)
	}
	d.Gap()
	d.Paragraphs("ALLOCATABLE is one node's. STRANDED is what more of the same pods could not use, " +
		"on all the nodes, for want of another resource.")
	d.Items(findingsView{}.informing(a.Result)...)
	return d
}

func machinesHeadline(a *machines.Answer) string {
	pods := terminal.Count(a.Pods, "pod") + " of pool " + a.Pool
	if len(a.Options) == 0 {
		return words.Verdict(a.Verdict) + ": none of the types that were packed holds the " + pods + "."
	}
	best := a.Options[0]
	choice := fmt.Sprintf("%d × %s%s", best.Nodes, best.Type, machinesCost(best.CostPerHour, a.Currency))
	if a.Verdict == finding.TooFew {
		return fmt.Sprintf("No: a loss leaves pods with no node. The best for the %s is otherwise %s.", pods, choice)
	}
	if a.Verdict == finding.CannotTell {
		return fmt.Sprintf("Cannot tell: the best for the %s may be %s.", pods, choice)
	}
	if best.CostPerHour != nil && a.CostPerHour != nil && *best.CostPerHour > *a.CostPerHour {
		return fmt.Sprintf("Nothing is cheaper than today for the %s. The best new layout is %s.", pods, choice)
	}
	return fmt.Sprintf("The best for the %s is %s.", pods, choice)
}

func describeTightestMachines(a *machines.Answer) string {
	t := a.Tightest
	text := fmt.Sprintf("With --survive none it is %d × %s%s", t.Nodes, t.Type, machinesCost(t.CostPerHour, a.Currency))
	if best := a.Options[0].CostPerHour; best != nil && t.CostPerHour != nil && *best > *t.CostPerHour {
		monthly := amount.MoneyOf(*best - *t.CostPerHour).HumanMonthlyIn(a.Currency)
		text += ": being ready for a loss costs " + monthly + " a month"
	}
	return text + "."
}

func machinesCost(perHour *float64, currency string) string {
	if perHour == nil {
		return ""
	}
	return ", at " + amount.MoneyOf(*perHour).HumanMonthlyIn(currency) + " a month"
}

func addMachineOptions(d *terminal.Document, title string, options []machines.Option, all bool) {
	if len(options) == 0 {
		return
	}
	hasPrices := options[0].CostPerHour != nil
	headings := []terminal.Cell{
		terminal.Left("TYPE"), terminal.Left("ALLOCATABLE"), terminal.Right("NODES"), terminal.Left("LIMITED BY"),
		terminal.Left("STRANDED"),
	}
	if hasPrices {
		headings = append(headings, terminal.Right("A MONTH"))
	}
	table := &terminal.Table{Indent: indent}
	table.BoldRow(headings...)
	hidden := 0
	for rank, o := range options {
		if all || o.Present || rank < machines.Best {
			table.Row(machineCells(o)[:len(headings)]...)
		} else {
			hidden++
		}
	}
	d.Gap()
	if title != "" {
		d.Heading(terminal.Bold, title)
	}
	d.Table(table)
	if hidden > 0 {
		d.Items(andMore(hidden))
	}
}

func machineCells(o machines.Option) []terminal.Cell {
	name, cost := o.Type, "no price"
	if o.Present {
		name += " (today's)"
	}
	if o.CostPerHour != nil {
		cost = amount.MoneyOf(*o.CostPerHour).HumanMonthly()
	}
	return []terminal.Cell{
		terminal.Left(name), terminal.Left(machineAmounts(o.Allocatable)), terminal.Right(fmt.Sprint(o.Nodes)),
		terminal.Left(words.Code(o.LimitedBy)), terminal.Left(machineAmounts(o.Stranded)), terminal.Right(cost),
	}
}

// machineAmounts writes the amounts that are not 0, as in "3.9 cpu, 14.2Gi, 58 pods".
func machineAmounts(amounts machines.Amounts) string {
	var parts []string
	for _, resource := range slices.SortedFunc(maps.Keys(amounts), amount.Resource.Compare) {
		value := amounts[resource]
		switch {
		case value == 0:
		case resource == amount.Memory:
			parts = append(parts, resource.Human(value))
		default:
			name := string(resource)
			parts = append(parts, resource.Human(value)+" "+name[strings.LastIndex(name, "/")+1:])
		}
	}
	if len(parts) == 0 {
		return "-"
	}
	return strings.Join(parts, ", ")
}
