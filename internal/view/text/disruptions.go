package text

import (
	"fmt"
	"slices"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/disruption"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
	"github.com/capacity-exporter/capacity-exporter/internal/view/words"
)

// DisruptionsSummary gives the verdict over every value of a label, and a row for each, the worst first.
func DisruptionsSummary(each *disruption.Each, all bool) *terminal.Document {
	d := &terminal.Document{}
	d.Heading(verdictTone(each.Verdict), words.Verdict(each.Verdict)+": "+disruptionsSentence(each))
	d.Paragraphs(words.Notes(each.Findings.Only(finding.Assumption))...)
	d.Gap()
	table := terminal.Table{Wraps: true}
	table.BoldRow(terminal.Left(strings.ToUpper(labelNoun(each.Label))), terminal.Left("SAFE?"),
		terminal.Right("NODES"), terminal.Right("PODS"), terminal.Right("NO NODE"), terminal.Left("WHY"))
	shown, rest := firstOrAll(each.Scenarios, disruptionRows, all)
	for _, a := range shown {
		verdict := terminal.Left(strings.ToLower(words.Verdict(a.Verdict)))
		if a.Verdict != finding.Enough {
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
func DisruptionsDocument(each *disruption.Each, all bool) *terminal.Document {
	d := DisruptionsSummary(each, all)
	for i, a := range each.Scenarios {
		if i > 0 && (!all || a.Verdict == finding.Enough) {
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

func disruptionsSentence(each *disruption.Each) string {
	worst, tried := 0, terminal.Count(len(each.Scenarios), labelNoun(each.Label))
	for _, a := range each.Scenarios {
		if a.Verdict == each.Verdict {
			worst++
		}
	}
	done := map[disruption.Event]string{disruption.Drain: "drained", disruption.Lose: "lost"}[each.Event]
	when := ""
	if each.Scaled != nil {
		when = " at the peak"
	}
	switch each.Verdict {
	case finding.TooFew:
		return fmt.Sprintf("%d of %s cannot be %s safely%s.", worst, tried, done, when)
	case finding.CannotTell:
		return fmt.Sprintf("for %d of %s it is not sure that every pod runs again.", worst, tried)
	}
	if slices.ContainsFunc(each.Scenarios, func(a *disruption.Answer) bool { return len(lossesInBrief(a)) > 0 }) {
		const format = "whichever one of %s is %s, every workload keeps or regains its service, though some " +
			"pods stay down%s."
		return fmt.Sprintf(format, tried, done+when, newNodesClause(each))
	}
	return fmt.Sprintf("whichever one of %s is %s, every pod finds a node%s.", tried, done+when, newNodesClause(each))
}

// troublesInBrief is a scenario's troubles in a few words.
func troublesInBrief(a *disruption.Answer) string {
	var reasons, parts []string
	for _, w := range a.Workloads {
		if phrase := words.Limit(w.Obstacles[0].Reason); !slices.Contains(reasons, phrase) {
			reasons = append(reasons, phrase)
		}
	}
	add := func(holds bool, text string) {
		if holds {
			parts = append(parts, text)
		}
	}
	add(len(reasons) > 0, strings.Join(reasons, ", "))
	if len(a.Budgets) > 0 {
		budget := "budget " + a.Budgets[0].Namespace + "/" + a.Budgets[0].Name
		if len(a.Budgets) > 1 {
			budget = terminal.Count(len(a.Budgets), "budget")
		}
		parts = append(parts, budget)
	}
	for _, f := range a.Deciding() {
		brief := words.MeaningOf(f.Code).Brief
		isCounted := f.Code == finding.NoRoom || slices.Contains(budgetCodes, f.Code)
		add(!isCounted && !slices.Contains(parts, brief), brief)
	}
	add(len(a.ScaleUp) > 0, "needs "+words.NewNodes(a.ScaleUp))
	if a.Verdict == finding.Enough {
		parts = append(parts, lossesInBrief(a)...)
	}
	return strings.Join(parts, "; ")
}
