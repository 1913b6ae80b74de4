package text

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/rightsize"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
	"github.com/capacity-exporter/capacity-exporter/internal/view/words"
)

// mostNamedInNote is how many workloads or namespaces a note lists.
const mostNamedInNote = 5

// adviceMarks is what to know before following a row: a word for the table, and a note that explains it.
var adviceMarks = []struct {
	word  string
	holds func(adviceRow) bool
	note  string
}{
	{
		"OOM-killed", func(r adviceRow) bool { return r.OOMKilled },
		"Its history stops short of its need, so memory is never lowered, and the advice may still be too little.",
	},
	{
		"restarted", func(r adviceRow) bool { return r.Reason == rightsize.Restarted },
		"The container restarted, and nothing shows why. It may have run out of memory, so its memory is not lowered.",
	},
	{
		"emptyDir", func(r adviceRow) bool { return r.Reason == rightsize.PodUnmeasured },
		"A memory-backed emptyDir may hold more than the containers show, and the history lacks the pod's own cgroup " +
			`(the series with container=""), so memory is not lowered.`,
	},
	{
		// Every pod's cgroup holds a little more than its containers, which is not worth a word.
		"pod's memory", func(r adviceRow) bool { return r.PodMemory > max(r.Usage.Value/10, 16<<20) },
		"USED includes what the pod holds beyond its containers, such as files in a memory-backed emptyDir.",
	},
	{
		"HPA", func(r adviceRow) bool { return r.Autoscaler != "" },
		"An autoscaler scales on usage as a share of the request. A lower request would add replicas, so it is " +
			"never lowered; a higher one may remove some.",
	},
	{
		"raise limit", func(r adviceRow) bool { return r.RaisesLimit() && r.workload.BlockedBy == nil },
		"The advice reaches the limit, which must go up with it. The patches keep the ratio of the two.",
	},
	{
		"lower limit", func(r adviceRow) bool { return r.LowersLimit() && r.workload.BlockedBy == nil },
		"The pods are Guaranteed, so the limit must go down with the request, and whole cores stay whole.",
	},
	{
		"peak", func(r adviceRow) bool { return r.Reason == rightsize.CoversPeak },
		"A Guaranteed pod's request is also its limit, so the advice covers its peak of CPU and not only USED.",
	},
	{
		"BestEffort", func(r adviceRow) bool { return r.Changes() && r.workload.BestEffort },
		"A first request makes the pods Burstable. No patch changes a QoS class, so add the requests yourself.",
	},
	{
		"owned", func(r adviceRow) bool { return r.Changes() && r.workload.OwnedBy.Name != "" },
		"Another object owns the workload, and would undo a patch. Set the requests in that owner, which -o " +
			"yaml names.",
	},
	{
		"injected", func(r adviceRow) bool { return r.Changes() && r.container.Injected },
		"The container is not in the template, so set its requests where it is injected.",
	},
	{word: "does not fit", holds: func(r adviceRow) bool { return r.Changes() && r.workload.BlockedBy != nil }},
}

// RightsizeNotes explains the marks that the advice has, and then what it could not take into account.
func RightsizeNotes(answer *rightsize.Answer) []string {
	var notes []string
	rows := adviceRows(answer)
	for _, mark := range adviceMarks {
		marked := map[string]bool{}
		for _, row := range rows {
			if mark.holds(row) {
				marked[row.name] = true
			}
		}
		if len(marked) > 0 && mark.note != "" {
			whose := namesOrCount(slices.Sorted(maps.Keys(marked)), "workload")
			notes = append(notes, fmt.Sprintf("%s (%s): %s", mark.word, whose, mark.note))
		}
	}
	return append(notes, describeAdviceCaveats(answer)...)
}

func namesOrCount(names []string, noun string) string {
	if len(names) > mostNamedInNote {
		return terminal.Count(len(names), noun)
	}
	return strings.Join(names, ", ")
}

func describeAdviceCaveats(answer *rightsize.Answer) []string {
	var notes []string
	for _, caveat := range answer.Caveats {
		switch caveat {
		case rightsize.HistoryUnread:
			notes = append(notes, describeUnreadHistory(answer.Workloads)...)
		case rightsize.NothingFound:
			notes = append(notes, "No container has a day of history. Check that this Prometheus keeps that much, "+
				"that it scrapes this cluster's cAdvisor (container_memory_working_set_bytes, with the labels "+
				"namespace, pod and container), and any --prometheus.matcher or --prometheus.tenant.")
		case rightsize.ShortRetention:
			notes = append(notes, fmt.Sprintf("The longest history is %s, of the %s asked for: is Prometheus' "+
				"retention that short? The advice knows of no peak before then.",
				describeHistory(answer.Longest), describeHistory(answer.Window)))
		case rightsize.AutoscalersUnread:
			notes = append(notes, "HorizontalPodAutoscalers were not read. Do not lower a request that one scales on.")
		case rightsize.AutoscalersAbsent:
			notes = append(notes, "The dump holds no HorizontalPodAutoscalers; a snapshot would. "+
				"Do not lower a request that one scales on.")
		case rightsize.PoliciesUnread:
			notes = append(notes, "ResourceQuotas or LimitRanges were not read, and may refuse the advice.")
		case rightsize.OwnersUnread:
			notes = append(notes, "Deployments, StatefulSets, DaemonSets or CronJobs were not read. "+
				"Do not patch one that an operator owns.")
		case rightsize.OwnersAbsent:
			notes = append(notes, "The file does not say who owns some workloads; a new snapshot would. "+
				"Do not patch one that an operator owns.")
		case rightsize.KillsUnread:
			notes = append(notes, "This older snapshot does not show OOM kills. "+
				"Take a new one before you lower memory.")
		case rightsize.MovesUnchecked:
			notes = append(notes, "Fewer nodes may go than are counted here. Not checked: "+
				strings.Join(words.Gaps(answer.Savings.Nodes.Advised.Deciding(), false), "; ")+".")
		}
	}
	return notes
}

// describeUnreadHistory has a sentence for each cause.
func describeUnreadHistory(workloads []*rightsize.Workload) []string {
	namespaces := map[string][]string{}
	for _, w := range workloads {
		if w.Err != nil {
			namespaces[w.Err.Error()] = append(namespaces[w.Err.Error()], w.Namespace)
		}
	}
	var notes []string
	for _, cause := range slices.Sorted(maps.Keys(namespaces)) {
		count := terminal.Count(len(namespaces[cause]), "workload")
		where := namesOrCount(slices.Compact(namespaces[cause]), "namespace")
		notes = append(notes, fmt.Sprintf("The history of %s in %s cannot be used: %s", count, where, cause))
	}
	return notes
}
