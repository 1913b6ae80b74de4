package text

import (
	"fmt"
	"slices"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/simulate"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
)

// DisruptionsSummary gives the verdict over every value of a label, and a row for each, the worst first.
func DisruptionsSummary(each *simulate.Disruptions, all bool) *terminal.Document {
	d := &terminal.Document{}
	d.Heading(verdictTone(each.Verdict), wordOf(each.Verdict)+": "+disruptionsSentence(each))
	d.Paragraphs(each.Notes...)
	d.Gap()
	table := terminal.Table{Wraps: true}
	table.BoldRow(terminal.Left(strings.ToUpper(labelNoun(each.Label))), terminal.Left("SAFE?"),
		terminal.Right("NODES"), terminal.Right("PODS"), terminal.Right("NO NODE"), terminal.Left("WHY"))
	shown, rest := firstOrAll(each.Scenarios, disruptionRows, all)
	for _, a := range shown {
		verdict := terminal.Left(strings.ToLower(wordOf(a.Verdict)))
		if a.Verdict != fit.Enough {
			verdict = verdict.In(verdictTone(a.Verdict))
		}
		table.Row(terminal.Left(*a.Value), verdict, countCell(int64(len(a.Nodes))), countCell(int64(a.Displaced)),
			countCell(int64(len(a.Unplaced))), terminal.Left(troublesInBrief(a)))
	}
	d.Table(&table)
	d.Paragraphs(rest...)
	return d
}

// DisruptionsDocument is DisruptionsSummary, and then the worst scenario in full or, with all, each that is no yes.
func DisruptionsDocument(each *simulate.Disruptions, all bool) *terminal.Document {
	d := DisruptionsSummary(each, all)
	for i, a := range each.Scenarios {
		if i > 0 && (!all || a.Verdict == fit.Enough) {
			break
		}
		sentence := disruptionSentence(a, *a.Value)
		if i == 0 {
			sentence = "The worst: " + sentence
		}
		d.Gap()
		d.Heading(terminal.Bold, strings.ToUpper(sentence[:1])+sentence[1:])
		addDisruption(d, a, all)
	}
	return d
}

// labelNoun is a label's key without its prefix.
func labelNoun(label string) string {
	noun := label[strings.LastIndexByte(label, '/')+1:]
	if noun == "hostname" {
		return "node"
	}
	return noun
}

func disruptionsSentence(each *simulate.Disruptions) string {
	worst, tried := 0, terminal.Count(len(each.Scenarios), labelNoun(each.Label))
	for _, a := range each.Scenarios {
		if a.Verdict == each.Verdict {
			worst++
		}
	}
	done := map[simulate.Event]string{simulate.Drain: "drained", simulate.Lose: "lost"}[each.Event]
	switch each.Verdict {
	case fit.TooFew:
		return fmt.Sprintf("%d of %s cannot be %s safely.", worst, tried, done)
	case fit.CannotTell:
		return fmt.Sprintf("for %d of %s it is not sure that every pod finds a node.", worst, tried)
	}
	return fmt.Sprintf("whichever one of %s is %s, every pod finds a node.", tried, done)
}

// troublesInBrief is a scenario's troubles in a few words.
func troublesInBrief(a *simulate.Disruption) string {
	var reasons, parts []string
	for _, w := range a.Workloads {
		if phrase := reasonPhrase(w.Obstacles[0].Reason); !slices.Contains(reasons, phrase) {
			reasons = append(reasons, phrase)
		}
	}
	add := func(holds bool, text string) {
		if holds {
			parts = append(parts, text)
		}
	}
	add(len(reasons) > 0, strings.Join(reasons, ", "))
	add(a.Doubt != "", map[simulate.Doubt]string{
		simulate.DependsOnOrder: "depends on the scheduler's choices", simulate.NotRuledOut: "no placement found",
		simulate.NeedsAutoscaler: "needs an autoscaler", simulate.NeedsPreemption: "would preempt",
	}[a.Doubt])
	if len(a.Budgets) > 0 {
		budget := "budget " + a.Budgets[0].Namespace + "/" + a.Budgets[0].Name
		if len(a.Budgets) > 1 {
			budget = terminal.Count(len(a.Budgets), "budget")
		}
		parts = append(parts, budget)
	}
	add(len(a.Unmodelled) > 0, "not modelled: "+strings.Join(a.Unmodelled[:min(len(a.Unmodelled), 1)], ""))
	add(a.Verdict != fit.Enough && len(parts) == 0, strings.Join(a.Notes, " "))
	add(len(a.Lost) > 0, "loses data or pods")
	add(len(a.AwaitingDeletion) > 0, fmt.Sprint(len(a.AwaitingDeletion), " back only after node deletion"))
	return strings.Join(parts, "; ")
}
