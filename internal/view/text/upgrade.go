package text

import (
	"fmt"
	"slices"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/disruption"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/eviction"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
	"github.com/capacity-exporter/capacity-exporter/internal/view/words"
)

// UpgradeDocument gives the verdict of an upgrade, the step that sticks and what gets past it, and what was assumed.
// With all, it lists every step.
func UpgradeDocument(a *disruption.UpgradeAnswer, all bool) *terminal.Document {
	d := &terminal.Document{}
	d.Heading(verdictTone(a.Verdict), verdictWith(a.Verdict, a.ScaleUp)+": "+upgradeSentence(a))
	if len(a.Added) > 0 {
		d.Paragraphs("This is with " + newNodesPhrase(a.Added) + ".")
	}
	view := findingsView{shownElsewhere: budgetCodes, namesWorkloads: true, isOfDump: a.IsPlainDump}
	d.Paragraphs(view.all(a.Result)...)
	d.Gap()
	addUnplacedWorkloads(d, a.Workloads, all)
	addListed(d, "To give every pod a node, do one of these:", a.Remedies, all, func(r disruption.Remedy) string {
		return describeUpgradeRemedy(r, a.Settings)
	})
	addListed(d, "PodDisruptionBudgets in the way. "+words.WhenABudgetHolds(a.Strategy), a.Budgets, all,
		func(b eviction.Budget) string { return describeBudget(b) + looserBudget(b) })
	d.Paragraphs(fmt.Sprintf("The strategy is taken to be %s: %s. The pool has at most %s at once.",
		a.Strategy, words.Strategy(a.Settings), terminal.Count(a.PeakNodes, "node")))
	if all {
		d.Gap()
		table := terminal.Table{Wraps: true}
		table.BoldRow(terminal.Right("STEP"), terminal.Left("GETS THROUGH?"), terminal.Left("DRAINS"))
		for i, step := range a.Steps {
			table.Row(countCell(int64(i+1)), terminal.Left(strings.ToLower(words.Verdict(step.Verdict))),
				terminal.Left(strings.Join(step.Nodes, ", ")))
		}
		d.Table(&table)
	}
	return d
}

func upgradeSentence(a *disruption.UpgradeAnswer) string {
	subject := "the upgrade of the pool " + a.Pool
	at := slices.IndexFunc(a.Steps, func(s disruption.Step) bool { return s.Verdict == a.Verdict })
	switch {
	case a.Verdict == finding.Enough:
		return fmt.Sprintf("%s gets through its %s, with at most %d at once.", subject,
			terminal.Count(a.Nodes, "node"), a.PeakNodes)
	case at < 0 && a.Verdict == finding.TooFew:
		return subject + " ends pods that do not run again."
	case at < 0:
		return subject + " finds a node for every pod, but not everything could be checked."
	}
	verb, why := "sticks", ""
	if a.Verdict == finding.CannotTell {
		verb = "may stick"
	}
	switch {
	case at == len(a.Steps)-1 && len(a.Unplaced) > 0:
		why = ", which leaves " + terminal.Count(len(a.Unplaced), "pod") + " with no node"
	case slices.Contains(budgetCodes, a.Findings[0].Code):
		why = ", on a PodDisruptionBudget"
	}
	return fmt.Sprintf("%s %s at step %d, the drain of %s%s.", subject, verb, at+1,
		words.Objects(finding.Named("Node", a.Steps[at].Nodes...), 3), why)
}

func describeUpgradeRemedy(r disruption.Remedy, today disruption.Settings) string {
	if r.Settings == nil {
		return "First add " + newNodesPhrase(r.Nodes) + "."
	}
	var flags []string
	if r.MaxSurge != today.MaxSurge {
		flags = append(flags, fmt.Sprint("a max surge of ", r.MaxSurge))
	}
	if r.MaxUnavailable != today.MaxUnavailable {
		flags = append(flags, fmt.Sprint("a max unavailable of ", r.MaxUnavailable))
	}
	return "Upgrade with " + words.Series(flags) + "."
}

// looserBudget is the least change to a budget that wants all its pods.
func looserBudget(b eviction.Budget) string {
	if b.Cause != eviction.AllowsNone {
		return ""
	}
	return " Give it maxUnavailable: 1, or add a replica that it can spare."
}
