package text

import (
	"cmp"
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

// budgetCodes are shown as a list of budgets.
var budgetCodes = []finding.Code{finding.BudgetBlocks, finding.BudgetMayBlock, finding.OperatorBudget}

// DisruptionDocument gives the verdict of a drain or a loss, what stands in the way and which new nodes would help,
// what would be lost, and the moves. With all, no list is cut short.
func DisruptionDocument(a *disruption.Answer, all bool) *terminal.Document {
	d := &terminal.Document{}
	subject := terminal.Count(len(a.Nodes), "node")
	if len(a.Nodes) == 1 {
		subject = a.Nodes[0]
	}
	d.Heading(verdictTone(a.Verdict), verdictWith(a.Verdict, a.ScaleUp)+": "+disruptionSentence(a, subject))
	addDisruption(d, a, all)
	addScaled(d, a.Scaled, all)
	addDisruptionMoves(d, a, all)
	return d
}

func disruptionVerb(event disruption.Event) string {
	return map[disruption.Event]string{disruption.Drain: "draining", disruption.Lose: "losing"}[event]
}

func disruptionSentence(a *disruption.Answer, subject string) string {
	subject = disruptionVerb(a.Event) + " " + subject
	if a.NewPods > 0 {
		subject += " at the peak, with " + terminal.Count(a.NewPods, "more pod") + ","
	}
	pods, deciding := terminal.Count(a.Displaced, "pod"), a.Deciding()
	has := func(codes ...finding.Code) bool {
		return slices.ContainsFunc(deciding.Only(codes...), func(f finding.Finding) bool {
			return f.Verdict == a.Verdict
		})
	}
	switch {
	case has(finding.ControlPlaneLost) && a.Verdict == finding.TooFew:
		return subject + " takes down the control plane."
	case has(finding.NoRoom, finding.AtCeiling):
		return fmt.Sprintf("%s leaves %d of %s with no node.", subject, len(a.Unplaced), pods)
	case has(finding.BudgetBlocks):
		return subject + " is stopped by a PodDisruptionBudget."
	case has(finding.NothingScales):
		return subject + " at the peak cannot be tried, for no workload is autoscaled."
	case has(finding.NotAdmitted, finding.QuotaExceeded) && a.NewPods > 0:
		return subject + " needs pods that the API server would refuse."
	case has(finding.NotAdmitted, finding.QuotaExceeded):
		return subject + " ends pods whose replacements the API server would refuse."
	case has(finding.PodNotReplaced) && a.Verdict == finding.TooFew:
		return subject + " ends pods that nothing replaces."
	case has(finding.EmptyDir):
		return subject + " deletes emptyDir data, which kubectl drain refuses to do unless it is told to."
	case has(finding.PinnedByVolume):
		return subject + " leaves pods with no way to reach their volumes."
	case len(a.Workloads) > 0:
		return fmt.Sprintf("%s may leave %d of %s with no node.", subject, len(a.Unplaced), pods)
	case has(finding.BudgetMayBlock, finding.OperatorBudget):
		return subject + " may be stopped by a PodDisruptionBudget."
	case has(finding.DependsOnOrder, finding.SearchIncomplete, finding.Preempts, finding.PendingPodsCompete):
		return subject + " may leave a pod with no node."
	case has(finding.AwaitsNodeDeletion):
		return subject + " leaves a workload short of replicas until the lost nodes are deleted."
	case a.Displaced == 0:
		return subject + " moves no pod" + butClause(a) + "."
	case a.Placed < a.Displaced || len(a.AwaitingDeletion) > 0:
		return fmt.Sprintf("%s moves %d of %s at once%s.", subject, a.Placed-len(a.AwaitingDeletion), pods,
			butClause(a))
	}
	return fmt.Sprintf("%s moves %s, and each finds a node%s.", subject, pods, butClause(a))
}

// butClause says what is lost or stays down, although the other pods find nodes.
func butClause(a *disruption.Answer) string {
	if losses := lossesInBrief(a); len(losses) > 0 {
		return ", with " + words.Series(losses)
	}
	return ""
}

func lossesInBrief(a *disruption.Answer) (parts []string) {
	lost, pinned := map[disruption.PodCause]int{}, a.Displaced-a.Placed
	for _, pod := range a.Lost {
		lost[pod.Cause]++
	}
	for _, w := range a.Workloads {
		pinned -= w.Pods
	}
	add := func(pods int, what string) {
		if pods > 0 {
			parts = append(parts, terminal.Count(pods, "pod")+" "+what)
		}
	}
	add(pinned, "down for want of a volume")
	add(len(a.AwaitingDeletion), "down until the lost nodes are deleted")
	add(lost[disruption.NoController]+lost[disruption.NotRestarted], "lost for good")
	add(lost[disruption.HostPathData], "leaving hostPath data behind")
	return parts
}

func addDisruption(d *terminal.Document, a *disruption.Answer, all bool) {
	if len(a.Added) > 0 {
		d.Paragraphs("This is with " + newNodesPhrase(a.Added) + ".")
	}
	view := findingsView{shownElsewhere: budgetCodes, namesWorkloads: true, isOfDump: a.IsPlainDump}
	if a.Event == disruption.Drain {
		view.spellings = map[finding.Code]string{finding.PodNotReplaced: "--force",
			finding.EmptyDir: "--delete-emptydir-data"}
	} else {
		view.shownElsewhere = []finding.Code{finding.PinnedByVolume, finding.AwaitsNodeDeletion}
	}
	d.Paragraphs(view.all(a.Result)...)
	d.Gap()
	addHurtWorkloads(d, a, all)
	addUnplacedWorkloads(d, a.Workloads, all)
	addNodesNeeded(d, a)
	addListed(d, "PodDisruptionBudgets in the way:", a.Budgets, all, describeBudget)
	addListed(d, "PodDisruptionBudgets that only slow it:", a.PacingBudgets, all, describeBudget)
	if all {
		addListed(d, "What is lost:", a.Lost, all, describePodCause)
	}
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
	if len(a.NodesNeeded) > 0 && !a.Findings.Has(finding.AtCeiling) {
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
	return pod.Namespace + "/" + pod.Pod + " " + podCauses[string(pod.Cause)] + "."
}

var podCauses = map[string]string{
	string(disruption.NoController): "has no controller to replace it",
	string(disruption.NotRestarted): "is not started again by its controller",
	string(disruption.EmptyDirData): "has data in an emptyDir",
	string(disruption.HostPathData): "writes to a hostPath",
	string(disruption.LocalVolume):  "has a volume that only its node reaches",
	string(eviction.KeepsItsName):   "stays Terminating, and its controller waits for it to end",
	string(eviction.NeverEvicted):   "tolerates an unreachable node for ever, so it is not evicted",
	string(eviction.HoldsDisk):      "stays Terminating, and keeps its disk attached to the lost node",
	string(eviction.EvictionPaused): "is not evicted, since the node controller stops when 55% of a zone is down",
	string(eviction.BlockedByLost):  "is kept off the other nodes by the lost ones, or by their Terminating pods",
}

func addDisruptionMoves(d *terminal.Document, a *disruption.Answer, all bool) {
	if len(a.Moves) == 0 {
		return
	}
	table := terminal.Table{Wraps: true}
	table.BoldRow(terminal.Left("POD"), terminal.Left("FROM"), terminal.Left("COULD GO TO"))
	shown, rest := firstOrAll(a.Moves, disruptionRows, all)
	for _, move := range shown {
		table.Row(terminal.Left(move.Namespace+"/"+move.Pod), terminal.Left(cmp.Or(move.From, "-")),
			terminal.Left(move.To))
	}
	d.Table(&table)
	d.Paragraphs(rest...)
}
