package text

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/eviction"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/shrink"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
	"github.com/capacity-exporter/capacity-exporter/internal/view/words"
)

// shrinkRows is how much of each list is shown unless all is asked for.
const shrinkRows = 20

// ShrinkDocument has the nodes that can go, why the others stay, and the moves.
func ShrinkDocument(a *shrink.Answer, all bool) *terminal.Document {
	d := &terminal.Document{}
	addStillHere(d, a.StillHere)
	d.Heading(verdictTone(a.Verdict), shrinkHeadline(a))
	d.Paragraphs(shrinkSummary(a)...)
	addRemovable(d, a.Removed, all)
	addKept(d, a.Kept, all)
	addShrinkMoves(d, a.Moves, all)
	d.Gap()
	d.Paragraphs(findingsView{}.informing(a.Result)...)
	return d
}

func shrinkCandidates(a *shrink.Answer) string {
	nodes := terminal.Count(len(a.Removable)+len(a.Kept), "node")
	if a.Question.Pool != "" {
		nodes += " in pool " + a.Question.Pool
	}
	return nodes
}

func shrinkHeadline(a *shrink.Answer) string {
	nodes := shrinkCandidates(a)
	switch {
	case a.Unplaced > 0:
		return fmt.Sprintf("No: with the changed requests, %s would find no room without filling a node beyond %d%%.",
			terminal.Count(a.Unplaced, "pod"), a.Question.MaxRequested)
	case a.Deciding().Has(finding.LossNotSurvived):
		return fmt.Sprintf("No: even today, the loss of one %s can leave pods with no node.", a.Question.Survive)
	case a.StillHere != nil && len(a.Removable) == 0:
		return "It should stay."
	case a.StillHere != nil && a.Verdict == finding.Enough:
		return "It can go" + shrinkSaving(a) + "."
	case len(a.Removable) == 0:
		return fmt.Sprintf("No node can go, of %s.", nodes)
	case a.Verdict == finding.CannotTell:
		return fmt.Sprintf("Cannot tell: at most %d of %s can go.", len(a.Removable), nodes)
	}
	return fmt.Sprintf("%d of %s can go%s.", len(a.Removable), nodes, shrinkSaving(a))
}

func shrinkSaving(a *shrink.Answer) string {
	if !a.Saving.Known() {
		return ""
	}
	saving := a.Saving.PerHour.HumanMonthlyIn(a.Currency)
	if a.UnpricedNodes > 0 {
		saving = "at least " + saving
	}
	return ", which saves " + saving + " a month"
}

func shrinkSummary(a *shrink.Answer) (texts []string) {
	switch {
	case len(a.Unsurvived) > 0:
		which := a.Unsurvived[0]
		if others := len(a.Unsurvived) - 1; others > 0 {
			which += " and " + terminal.Count(others, "other")
		}
		texts = append(texts, fmt.Sprintf("That holds for %s; simulate lose --each %s says why. "+
			"%d of %s can go without making it worse%s.",
			which, a.Question.Survive, len(a.Removable), shrinkCandidates(a), shrinkSaving(a)))
	case len(a.Guarded) > 0 && a.Verdict == finding.Enough:
		texts = append(texts, describeSurvival(a.Guarded, a.Findings))
	}
	view := findingsView{shownElsewhere: []finding.Code{finding.LossNotSurvived}, isOfDump: a.IsPlainDump}
	texts = append(texts, view.deciding(a.Result)...)
	if len(a.Removable) > 0 && a.CPUAfter.Known {
		texts = append(texts, fmt.Sprintf("What stays would have %s of its cpu and %s of its memory requested. "+
			"No move fills a node beyond %d%%.", a.CPUAfter, a.MemoryAfter, a.Question.MaxRequested))
	}
	if a.Saving.Known() && a.UnpricedNodes > 0 {
		texts = append(texts, "The saving leaves out "+terminal.Count(a.UnpricedNodes, "node")+" with no price.")
	}
	if a.Tightest != nil {
		texts = append(texts, describeTightest(a))
	}
	return texts
}

func describeSurvival(labels []string, findings finding.List) string {
	lost := "If any one " + strings.Join(labels, " or ") + " is then lost, "
	if findings.Has(finding.LossNotSurvived) {
		return lost + "no more pods are left with no node than if every node stayed."
	}
	return lost + "each pod with a controller finds a node."
}

// describeTightest says what the ability to bear a loss costs.
func describeTightest(a *shrink.Answer) string {
	more := terminal.Count(a.Tightest.Nodes-len(a.Removable), "node")
	text := fmt.Sprintf("With --survive none, %d could go: being ready for a loss takes %s", a.Tightest.Nodes, more)
	if saving := a.Tightest.SavingPerHour; saving != nil && a.UnpricedNodes == 0 {
		if cost := amount.MoneyOf(*saving) - a.Saving.PerHour; cost > 0 {
			text += ", at " + cost.HumanMonthlyIn(a.Currency) + " a month"
		}
	}
	return text + "."
}

func shrinkNodeName(n shrink.Node) string {
	if n.NotReady {
		return n.Node + " (NotReady)"
	}
	return n.Node
}

// firstOrAll is the start of a list, with a sentence for the rest if there is any.
func firstOrAll[T any](list []T, most int, all bool) (shown []T, rest []string) {
	if all || len(list) <= most {
		return list, nil
	}
	return list[:most], []string{andMore(len(list) - most)}
}

func andMore(hidden int) string { return fmt.Sprintf("And %d more, which --all lists.", hidden) }

func addRemovable(d *terminal.Document, nodes []shrink.Node, all bool) {
	if len(nodes) == 0 {
		return
	}
	table := &terminal.Table{Indent: indent}
	table.BoldRow(terminal.Left("NODE"), terminal.Left("POOL"), terminal.Left("ZONE"),
		terminal.Right("CPU"), terminal.Right("MEMORY"), terminal.Right("MOVES"))
	shown, rest := firstOrAll(nodes, shrinkRows, all)
	for _, n := range shown {
		table.Row(terminal.Left(shrinkNodeName(n)), terminal.Left(n.Pool), terminal.Left(cmp.Or(n.Zone, "-")),
			terminal.Right(n.CPU.String()), terminal.Right(n.Memory.String()), terminal.Right(fmt.Sprint(n.Moves)))
	}
	d.Gap()
	d.Heading(terminal.Bold, "Can go, all together")
	d.Table(table)
	d.Items(rest...)
}

// addKept has the emptiest first, since those are the nodes that people expect to go.
func addKept(d *terminal.Document, kept []shrink.Kept, all bool) {
	if len(kept) == 0 {
		return
	}
	kept = slices.SortedStableFunc(slices.Values(kept), func(a, b shrink.Kept) int {
		return cmp.Compare(max(a.CPU.Value, a.Memory.Value), max(b.CPU.Value, b.Memory.Value))
	})
	d.Gap()
	d.Heading(terminal.Bold, "Must stay, emptiest first")
	shown, rest := firstOrAll(kept, shrinkRows, all)
	for _, k := range shown {
		d.Paragraphs(fmt.Sprintf("%s (cpu %s, memory %s requested)", shrinkNodeName(k.Node), k.CPU, k.Memory))
		d.Items(words.Holds(k.Holds)...)
	}
	d.Paragraphs(rest...)
	if len(kept) > shrinkRows {
		d.Paragraphs("Nodes by their first reason: " + countKeptByReason(kept) + ".")
	}
}

func countKeptByReason(kept []shrink.Kept) string {
	counts := map[scheduler.Reason]int{}
	for _, k := range kept {
		counts[k.BlockedBy[0]]++
	}
	var parts []string
	for _, reason := range commonestFirst(counts) {
		parts = append(parts, fmt.Sprintf("%s %d", words.Code(reason), counts[reason]))
	}
	return strings.Join(parts, ", ")
}

func addShrinkMoves(d *terminal.Document, moves []eviction.Move, all bool) {
	if len(moves) == 0 {
		return
	}
	table := &terminal.Table{Indent: indent}
	table.BoldRow(terminal.Left("POD"), terminal.Left("FROM"), terminal.Left("TO"))
	shown, rest := firstOrAll(moves, shrinkRows, all)
	for _, m := range shown {
		table.Row(terminal.Left(m.Namespace+"/"+m.Pod), terminal.Left(m.From), terminal.Left(m.To))
	}
	d.Gap()
	d.Heading(terminal.Bold, "Moves, in order")
	d.Table(table)
	d.Items(rest...)
}
