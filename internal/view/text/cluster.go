package text

import (
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/breakdown"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
)

// NearlyFull is the share from which a figure is shown as a warning.
const NearlyFull = 0.9

// MostNamed is how many nodes, and how many sets of pods that wait, are named under a Verdict.
const MostNamed = 5

// Verdict is the state of a cluster in a few sentences.
type Verdict struct {
	Tone terminal.Tone
	// Danger is about the nodes, and Room about the pods that wait and the fullest pool.
	Danger, Room string
}

// VerdictOn has no tone only if every node is Ready and known to be safe, no pod was refused, and no source is down.
func VerdictOn(s *breakdown.Result) Verdict {
	verdict := Verdict{Danger: describeDangers(s.Counts), Room: describeWaiting(s) + describeFullest(s)}
	if s.ThresholdUnread > 0 && s.InDanger+s.Close == 0 {
		verdict.Room = fmt.Sprintf("The eviction threshold of %s is unknown; --kubelet.configz reads it. %s",
			terminal.Count(s.ThresholdUnread, "node"), verdict.Room)
	}
	switch {
	case s.InDanger > 0:
		verdict.Tone = terminal.Alarm
	case s.Close+s.Unknown+s.NotReady+s.Unschedulable > 0 || s.Nodes == 0 || len(s.Down) > 0 || s.PodsUnknown:
		verdict.Tone = terminal.Warning
	}
	return verdict
}

func describeDangers(c breakdown.Counts) string {
	var clauses []string
	add := func(count int64, singular, plural string) {
		subject := fmt.Sprint(count)
		if len(clauses) == 0 {
			subject = terminal.Count(count, "node")
		}
		if count > 0 {
			clauses = append(clauses, subject+" "+agree(count, singular, plural))
		}
	}
	add(c.InDanger, "is in danger", "are in danger")
	add(c.Close, "is close to evicting pods", "are close to evicting pods")
	add(c.Unknown, "cannot be judged", "cannot be judged")
	switch {
	case c.Nodes == 0:
		return "There are no nodes."
	case len(clauses) == 0 && c.DiskUnread > 0:
		return "No node is in danger of running out of memory."
	case len(clauses) == 0:
		return "No node is in danger."
	case c.InDanger+c.Close == 0:
		return "No node is known to be in danger, but " + clauses[0] + "."
	}
	last := len(clauses) - 1
	if last == 0 {
		return clauses[0] + "."
	}
	return strings.Join(clauses[:last], ", ") + " and " + clauses[last] + "."
}

func agree(count int64, singular, plural string) string {
	if count == 1 {
		return singular
	}
	return plural
}

func describeWaiting(s *breakdown.Result) string {
	var notReady string
	if s.NotReady > 0 {
		notReady = terminal.Count(s.NotReady, "node") + agree(s.NotReady, " is", " are") + " not Ready. "
	}
	waiting := terminal.Count(s.Pending, "pod") + agree(s.Pending, " waits", " wait") + " for a node"
	switch {
	case s.PodsUnknown:
		waiting = "It is unknown what pods request, and whether any waits for a node"
	case s.Pending == 0:
		waiting = "No pod waits for a node"
	case s.Unschedulable > 0:
		waiting += fmt.Sprintf(" (%d unschedulable)", s.Unschedulable)
	}
	return notReady + waiting + "."
}

func describeFullest(s *breakdown.Result) string {
	row, line, taken := s.Fullest()
	if row == nil {
		return ""
	}
	const format = " The fullest pool is %s, with %s of its %s requested%s."
	if line.OutOfService() > 0 {
		return fmt.Sprintf(format, row.Pool, taken, ResourceName(line.Resource), ", or on nodes that take no pods")
	}
	return fmt.Sprintf(format, row.Pool, line.Figure(breakdown.Requested).Ratio, ResourceName(line.Resource), "")
}

// ResourceName is a resource as the dashboards name it in a sentence.
func ResourceName(resource amount.Resource) string {
	switch resource {
	case amount.CPU:
		return "CPU"
	case amount.Pods:
		return "pod slots"
	}
	return string(resource)
}

// DescribeDate says when the figures are from. It gives no age, since a page or a review is read later.
func DescribeDate(p breakdown.Provenance) string {
	switch {
	case p.Example:
		return "Example cluster: these figures are made up."
	case !p.TakenAt.IsZero():
		return describeFileDate(p.Origin) + "."
	case p.FromFile:
		return "From a file that does not say when it was taken."
	}
	return "Figures of " + p.AsOf.UTC().Format(secondLayout) + "."
}

const secondLayout = "2006-01-02 15:04:05 MST"

// DescribeOutage is one sentence in two parts: since when the cluster cannot be read, and why.
func DescribeOutage(p breakdown.Provenance, now time.Time) (since, cause string) {
	since = "The cluster cannot be read"
	if last := p.Outage.LastSuccess; !last.IsZero() {
		since = fmt.Sprintf("The cluster has been unreadable for %s, since %s",
			duration.HumanDuration(now.Sub(last)), last.UTC().Format(secondLayout))
	}
	// What follows the first sentence is advice for someone at a terminal.
	cause, _, _ = strings.Cut(p.Outage.Err.Error(), ". ")
	return since + ":", cause + "."
}

// DescribeGaps has a sentence for each thing that the figures leave out.
func DescribeGaps(p breakdown.Provenance) []string {
	var gaps []string
	if p.NodeSelector != "" {
		gaps = append(gaps, "Only the nodes that match "+p.NodeSelector+" are counted.")
	}
	if p.PodsUnknown {
		gaps = append(gaps, "The file has no pods. A dump needs them too: kubectl get nodes,pods -A -o json")
	}
	var unread []string
	for _, source := range p.Down {
		switch {
		case source.LastSuccess.IsZero():
			unread = append(unread, source.Name)
		case p.Outage == nil: // in an outage nearly every source is down, and the headline says so
			gaps = append(gaps, fmt.Sprintf("The source %s is down: what rests on it is from %s, or unknown.",
				source.Name, source.LastSuccess.UTC().Format(TimeLayout)))
		}
	}
	if len(unread) > 0 {
		gaps = append(gaps, "Not read, and so unknown: "+strings.Join(unread, ", ")+".")
	}
	return gaps
}

// DescribeNodes says how many nodes a group has, and how many of them take no pods.
func DescribeNodes(c breakdown.Counts) string {
	text := terminal.Count(c.Nodes, "node")
	if c.Cordoned > 0 {
		text += fmt.Sprintf(", %d cordoned", c.Cordoned)
	}
	if c.NotReady > 0 {
		text += fmt.Sprintf(", %d not Ready", c.NotReady)
	}
	return text
}

// DescribeDangerCounts counts the nodes that are not known to be safe. It is empty if there are none.
func DescribeDangerCounts(c breakdown.Counts) string { return countDangers(c, "in danger") }

func countDangers(c breakdown.Counts, yes string) string {
	var parts []string
	add := func(count int64, level string) {
		if count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", count, level))
		}
	}
	add(c.InDanger, yes)
	add(c.Close, "close")
	add(c.Unknown, "unknown")
	return strings.Join(parts, ", ")
}
