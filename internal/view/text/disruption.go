package text

import (
	"fmt"
	"slices"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/disruption"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/eviction"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scaleup"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
	"github.com/capacity-exporter/capacity-exporter/internal/view/words"
)

// disruptionRows is how long a list gets unless all is asked for.
const disruptionRows = 20

// DisruptionDocument gives the verdict of a drain or a loss, what stands in the way and which new nodes would help,
// what would be lost, and the moves. With all, no list is cut short.
func DisruptionDocument(a *disruption.Answer, all bool) *terminal.Document {
	d := &terminal.Document{}
	subject := terminal.Count(len(a.Nodes), "node")
	if len(a.Nodes) == 1 {
		subject = a.Nodes[0]
	}
	d.Heading(verdictTone(a.Verdict), words.Verdict(a.Verdict)+": "+disruptionSentence(a, subject))
	addDisruption(d, a, all)
	addDisruptionMoves(d, a, all)
	return d
}

func disruptionVerb(event disruption.Event) string {
	return map[disruption.Event]string{disruption.Drain: "draining", disruption.Lose: "losing"}[event]
}

func disruptionSentence(a *disruption.Answer, subject string) string {
	subject = disruptionVerb(a.Event) + " " + subject
	pods, deciding := terminal.Count(a.Displaced, "pod"), a.Deciding()
	switch {
	case deciding.Has(finding.NoRoom):
		return fmt.Sprintf("%s leaves %d of %s with no node.", subject, len(a.Unplaced), pods)
	case deciding.Has(finding.BudgetBlocks):
		return subject + " is stopped by a PodDisruptionBudget."
	case len(a.Unplaced) > 0:
		return fmt.Sprintf("%s may leave %d of %s with no node.", subject, len(a.Unplaced), pods)
	case deciding.Has(finding.BudgetMayBlock):
		return subject + " may be stopped by a PodDisruptionBudget."
	case deciding.Has(finding.DependsOnOrder, finding.SearchIncomplete, finding.Preempts):
		return subject + " may leave a pod with no node."
	case a.Displaced == 0:
		return subject + " moves no pod" + lostClause(a) + "."
	case len(a.AwaitingDeletion) > 0:
		const format = "after %s there is room for %s, but %d must wait until the node is deleted."
		return fmt.Sprintf(format, subject, pods, len(a.AwaitingDeletion))
	}
	return fmt.Sprintf("%s moves %s, and each finds a node%s.", subject, pods, lostClause(a))
}

func lostClause(a *disruption.Answer) string {
	if len(a.Lost) == 0 {
		return ""
	}
	return ", but some pods or data are lost"
}

func addDisruption(d *terminal.Document, a *disruption.Answer, all bool) {
	if len(a.Added) > 0 {
		d.Paragraphs("This is with " + newNodesPhrase(a.Added) + ".")
	}
	view := findingsView{
		shownElsewhere: []finding.Code{finding.BudgetBlocks, finding.BudgetMayBlock},
		namesWorkloads: true, isOfDump: a.IsPlainDump,
	}
	d.Paragraphs(view.all(a.Result)...)
	d.Gap()
	addUnplacedWorkloads(d, a.Workloads, all)
	addNodesNeeded(d, a)
	addListed(d, "PodDisruptionBudgets in the way:", a.Budgets, all, describeBudget)
	addListed(d, "PodDisruptionBudgets that only slow it:", a.PacingBudgets, all, describeBudget)
	addListed(d, "What is lost:", a.Lost, all, func(pod disruption.PodWithCause) string {
		return describePodCause(pod) + drainFlagFor(a.Event, pod.Cause)
	})
	addListed(d, "These run again only once the lost nodes are deleted (kubectl delete node):",
		a.AwaitingDeletion, all, describePodCause)
}

func addListed[T any](d *terminal.Document, title string, list []T, all bool, describe func(T) string) {
	if len(list) == 0 {
		return
	}
	shown, rest := firstOrAll(list, disruptionRows, all)
	d.Paragraphs(title)
	for _, item := range shown {
		d.Items(describe(item))
	}
	d.Items(rest...)
	d.Gap()
}

func addUnplacedWorkloads(d *terminal.Document, workloads []disruption.UnplacedWorkload, all bool) {
	if len(workloads) == 0 {
		return
	}
	table := terminal.Table{Wraps: true}
	table.BoldRow(terminal.Left("WORKLOAD"), terminal.Left("NAMESPACE"),
		terminal.Right("NO NODE"), terminal.Left("WHY"))
	shown, rest := firstOrAll(workloads, disruptionRows, all)
	var above []string
	for _, w := range shown {
		reasons := whyUnplaced(w)
		if slices.Equal(reasons, above) {
			reasons = []string{"the same"}
		} else {
			above = reasons
		}
		first := []terminal.Cell{
			terminal.Left(w.Kind + " " + w.Name), terminal.Left(w.Namespace),
			countCell(int64(w.Pods)).In(terminal.Alarm),
		}
		for _, why := range reasons {
			table.Row(append(first, terminal.Left(why))...)
			first = make([]terminal.Cell, len(first))
		}
	}
	d.Table(&table)
	d.Paragraphs(rest...)
	d.Gap()
}

func whyUnplaced(w disruption.UnplacedWorkload) (lines []string) {
	for _, o := range w.Obstacles {
		switch o.Nodes {
		case 0:
			lines = append(lines, "no node is left")
		case 1:
			lines = append(lines, fmt.Sprintf("%s (%s)", words.Detail(o.Detail), o.Node))
		default:
			lines = append(lines, fmt.Sprintf("%s (%s; %d nodes in all)", words.Detail(o.Detail), o.Node, o.Nodes))
		}
	}
	if w.PreemptsOn != "" {
		lines = append(lines, "at its priority it would push pods off a node such as "+w.PreemptsOn)
	}
	return lines
}

func addNodesNeeded(d *terminal.Document, a *disruption.Answer) {
	var hopeless []string
	for _, w := range a.Workloads {
		if w.FitsOnNewNodes != nil && !*w.FitsOnNewNodes {
			hopeless = append(hopeless, w.Kind+" "+w.Name)
		}
	}
	const mostNamed = 5
	if len(hopeless) > mostNamed {
		hopeless = append(hopeless[:mostNamed], fmt.Sprint(len(hopeless)-mostNamed, " more"))
	}
	whom := "all"
	if len(hopeless) > 0 {
		whom = "the others"
		d.Paragraphs("No new node would help " + words.Series(hopeless) + ".")
	}
	if len(a.NodesNeeded) > 0 {
		d.Paragraphs("To make room for " + whom + ", add " + newNodesPhrase(a.NodesNeeded) + ".")
	}
	d.Gap()
}

func newNodesPhrase(all []scaleup.NewNodes) string {
	var parts []string
	for _, nodes := range all {
		part := terminal.Count(nodes.Count, "new node") + " like " + nodes.Like
		var where []string
		if nodes.IsInAPool() {
			where = append(where, "pool "+nodes.Pool)
		}
		if nodes.Zone != "" {
			where = append(where, "in "+nodes.Zone)
		}
		if len(where) > 0 {
			part += " (" + strings.Join(where, ", ") + ")"
		}
		parts = append(parts, part)
	}
	return words.Series(parts)
}

func describeBudget(b eviction.Budget) string { return words.Detail(b.Detail()) + "." }

func describePodCause(pod disruption.PodWithCause) string {
	return pod.Namespace + "/" + pod.Pod + map[disruption.PodCause]string{
		disruption.NoController:                    " has no controller to replace it.",
		disruption.EmptyDirData:                    " has data in an emptyDir.",
		disruption.LocalVolume:                     " has a volume that only its node reaches.",
		disruption.PodCause(eviction.KeepsItsName): " is a StatefulSet's, and stays Terminating.",
		disruption.PodCause(eviction.NeverEvicted): " tolerates an unreachable node for ever, so it is not evicted.",
		disruption.PodCause(eviction.BlockedByLost): " is kept off the other nodes by the lost ones, or by their " +
			"Terminating pods.",
	}[pod.Cause]
}

func drainFlagFor(event disruption.Event, cause disruption.PodCause) string {
	flag := map[disruption.PodCause]string{
		disruption.NoController: "--force", disruption.EmptyDirData: "--delete-emptydir-data",
	}
	if event != disruption.Drain || flag[cause] == "" {
		return ""
	}
	return " kubectl drain needs " + flag[cause] + "."
}

func addDisruptionMoves(d *terminal.Document, a *disruption.Answer, all bool) {
	if len(a.Moves) == 0 {
		return
	}
	table := terminal.Table{Wraps: true}
	table.BoldRow(terminal.Left("POD"), terminal.Left("FROM"), terminal.Left("COULD GO TO"))
	shown, rest := firstOrAll(a.Moves, disruptionRows, all)
	for _, move := range shown {
		table.Row(terminal.Left(move.Namespace+"/"+move.Pod), terminal.Left(move.From), terminal.Left(move.To))
	}
	d.Table(&table)
	d.Paragraphs(rest...)
}
