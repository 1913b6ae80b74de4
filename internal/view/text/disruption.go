package text

import (
	"fmt"
	"slices"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/simulate"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
)

// disruptionRows is how long a list gets unless all is asked for.
const disruptionRows = 20

// DisruptionDocument gives the verdict of a drain or a loss, what stands in the way and what would cure it, what
// would be lost, and the moves. With all, no list is cut short.
func DisruptionDocument(a *simulate.Disruption, all bool) *terminal.Document {
	d := &terminal.Document{}
	subject := terminal.Count(len(a.Nodes), "node")
	if len(a.Nodes) == 1 {
		subject = a.Nodes[0]
	}
	d.Heading(verdictTone(a.Verdict), wordOf(a.Verdict)+": "+disruptionSentence(a, subject))
	addDisruption(d, a, all)
	addDisruptionMoves(d, a, all)
	return d
}

func disruptionVerb(event simulate.Event) string {
	return map[simulate.Event]string{simulate.Drain: "draining", simulate.Lose: "losing"}[event]
}

func disruptionSentence(a *simulate.Disruption, subject string) string {
	subject = disruptionVerb(a.Event) + " " + subject
	pods, leaves := terminal.Count(a.Displaced, "pod"), "leaves"
	if a.Verdict != fit.TooFew || a.Doubt != "" {
		leaves = "may leave"
	}
	switch {
	case len(a.Unplaced) > 0 && a.Doubt == "", len(a.Unplaced) > 0 && a.Verdict != fit.TooFew:
		return fmt.Sprintf("%s %s %d of %s with no node.", subject, leaves, len(a.Unplaced), pods)
	case len(a.Budgets) > 0 && a.Verdict == fit.TooFew:
		return subject + " is stopped by a PodDisruptionBudget."
	case len(a.Budgets) > 0:
		return subject + " may be stopped by a PodDisruptionBudget."
	case a.Doubt != "":
		return subject + " may leave a pod with no node."
	case a.Displaced == 0:
		return subject + " moves no pod" + lostClause(a) + "."
	case len(a.AwaitingDeletion) > 0:
		const format = "after %s there is room for %s, but %d must wait until the node is deleted."
		return fmt.Sprintf(format, subject, pods, len(a.AwaitingDeletion))
	}
	return fmt.Sprintf("%s moves %s, and each finds a node%s.", subject, pods, lostClause(a))
}

func lostClause(a *simulate.Disruption) string {
	if len(a.Lost) == 0 {
		return ""
	}
	return ", but some pods or data are lost"
}

func addDisruption(d *terminal.Document, a *simulate.Disruption, all bool) {
	if len(a.Added) > 0 {
		d.Paragraphs("This is with " + newNodesPhrase(a.Added) + ".")
	}
	if doubt := doubtSentence(a); doubt != "" {
		d.Paragraphs(doubt)
	}
	if len(a.Unmodelled) > 0 {
		d.Paragraphs("Fewer may find a node. Not modelled: " + strings.Join(a.Unmodelled, "; ") + ".")
	}
	d.Paragraphs(a.Notes...)
	d.Gap()
	addUnplacedWorkloads(d, a.Workloads, all)
	addCure(d, a)
	addListed(d, "PodDisruptionBudgets in the way:", a.Budgets, all, describeBudget)
	addListed(d, "PodDisruptionBudgets that only slow it:", a.PacingBudgets, all, describeBudget)
	addListed(d, "What is lost:", a.Lost, all, func(pod simulate.PodWithCause) string {
		return describePodCause(pod) + drainFlagFor(a.Event, pod.Cause)
	})
	addListed(d, "These run again only once the lost nodes are deleted (kubectl delete node):",
		a.AwaitingDeletion, all, describePodCause)
}

func doubtSentence(a *simulate.Disruption) string {
	switch a.Doubt {
	case simulate.DependsOnOrder:
		return "The pods can all fit, but only in some of the ways that the scheduler may place them."
	case simulate.NotRuledOut:
		return "No placement of all the pods was found, though none is ruled out."
	case simulate.NeedsAutoscaler:
		return "Some pods fit only if an autoscaler adds nodes to " + strings.Join(a.GrowablePools, " or ") + "."
	case simulate.NeedsPreemption:
		return "Some have the priority to push other pods out, and those may then find no node."
	}
	return ""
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

func addUnplacedWorkloads(d *terminal.Document, workloads []simulate.UnplacedWorkload, all bool) {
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

func whyUnplaced(w simulate.UnplacedWorkload) (lines []string) {
	for _, o := range w.Obstacles {
		switch o.Nodes {
		case 0:
			lines = append(lines, "no node is left")
		case 1:
			lines = append(lines, fmt.Sprintf("%s (%s)", o.Detail, o.Node))
		default:
			lines = append(lines, fmt.Sprintf("%s (%s; %d nodes in all)", o.Detail, o.Node, o.Nodes))
		}
	}
	if w.PreemptsOn != "" {
		lines = append(lines, "at its priority it would push pods off a node such as "+w.PreemptsOn)
	}
	return lines
}

func addCure(d *terminal.Document, a *simulate.Disruption) {
	var incurable []string
	for _, w := range a.Workloads {
		if w.CuredByNodes != nil && !*w.CuredByNodes {
			incurable = append(incurable, w.Kind+" "+w.Name)
		}
	}
	const mostNamed = 5
	if len(incurable) > mostNamed {
		incurable = append(incurable[:mostNamed], fmt.Sprint(len(incurable)-mostNamed, " more"))
	}
	whom := "all"
	if len(incurable) > 0 {
		whom = "the others"
		d.Paragraphs("No new node would help " + inSeries(incurable) + ".")
	}
	if len(a.NodesNeeded) > 0 {
		d.Paragraphs("To make room for " + whom + ", add " + newNodesPhrase(a.NodesNeeded) + ".")
	}
	d.Gap()
}

func inSeries(items []string) string {
	last := len(items) - 1
	if last == 0 {
		return items[0]
	}
	return strings.Join(items[:last], ", ") + " and " + items[last]
}

func newNodesPhrase(all []simulate.NewNodes) string {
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
	return inSeries(parts)
}

func describeBudget(b simulate.Budget) string {
	spare := fmt.Sprintf("can spare %d of the %d to evict", b.Allowed, b.Evictions)
	return b.Namespace + "/" + b.Name + " " + map[simulate.BudgetCause]string{
		simulate.AllowsNone:  fmt.Sprintf("never allows an eviction: it wants %d Ready, of %d.", b.Desired, b.Expected),
		simulate.Overlaps:    "shares a pod with another budget, and the API server refuses to evict such a pod.",
		simulate.SyncFailed:  "allows no eviction, because its controller cannot tell how many pods there should be.",
		simulate.UsedUp:      spare + ", and more than that would not come back.",
		simulate.MayBeUsedUp: spare + ", and pods that wait for a node may use that up.",
		simulate.Unhealthy: fmt.Sprintf("allows no eviction until more are Ready: %d of %d are, and it wants %d.",
			b.Healthy, b.Expected, b.Desired),
		simulate.Paces: fmt.Sprintf("lets %d pods go %d at a time.", b.Evictions, b.Allowed),
	}[b.Cause]
}

func describePodCause(pod simulate.PodWithCause) string {
	return pod.Namespace + "/" + pod.Pod + map[simulate.PodCause]string{
		simulate.NoController:  " has no controller to replace it.",
		simulate.EmptyDirData:  " has data in an emptyDir.",
		simulate.LocalVolume:   " has a volume that only its node reaches.",
		simulate.KeepsItsName:  " is a StatefulSet's, and stays Terminating.",
		simulate.NeverEvicted:  " tolerates an unreachable node for ever, so it is not evicted.",
		simulate.BlockedByLost: " is kept off the other nodes by the lost ones, or by their Terminating pods.",
	}[pod.Cause]
}

func drainFlagFor(event simulate.Event, cause simulate.PodCause) string {
	flag := map[simulate.PodCause]string{
		simulate.NoController: "--force", simulate.EmptyDirData: "--delete-emptydir-data",
	}
	if event != simulate.Drain || flag[cause] == "" {
		return ""
	}
	return " kubectl drain needs " + flag[cause] + "."
}

func addDisruptionMoves(d *terminal.Document, a *simulate.Disruption, all bool) {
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
