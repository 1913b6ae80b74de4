package html

import (
	"html/template"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/cost"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/diagnosis"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/overview"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
	"github.com/capacity-exporter/capacity-exporter/internal/view/text"
)

func functions() template.FuncMap {
	return template.FuncMap{
		"style":  func() template.CSS { return template.CSS(style) },
		"policy": Policy,
		// plain spells out what cannot be seen, such as a mark that would turn the text after it around.
		"plain": terminal.Escape,
		"count": terminal.Count[int],
		"pods":  func(n int64) string { return terminal.Count(n, "pod") },
		"term":  text.SumTerm,
		"title": resourceTitle,
		"tone":  toneClass,
		"head":  newHead,

		"verdict":      text.VerdictOn,
		"nodes":        text.DescribeNodes,
		"dangerCounts": text.DescribeDangerCounts,
		"status":       statusOf,
		"holderName":   text.HolderName,
		"partialNote":  func() string { return text.PartialNote },
		"tag":          tagOf,
		"figures":      figuresOf,
		"why":          whyOver100,
		"monthly":      monthly,
		"parts":        spendingParts,
		"heading":      columnHeading,

		"machineBar":  machineBar,
		"overageBar":  overageBar,
		"systemBar":   systemBar,
		"demandBar":   demandBar,
		"spendingBar": spendingBar,
		"waterfall":   waterfall,
	}
}

// head is what the top of every page needs.
type head struct {
	*Frame
	Title string
	Retry bool
}

func newHead(frame *Frame, title string, retry bool) head { return head{frame, title, retry} }

// resourceTitle leaves a device's name as Kubernetes spells it.
func resourceTitle(resource amount.Resource) string {
	if resource.IsExtended() || resource.IsHugePages() {
		return terminal.Escape(string(resource))
	}
	if resource == amount.EphemeralStorage {
		return "Ephemeral storage"
	}
	return capitalize(terminal.Escape(text.ResourceName(resource)))
}

func toneClass(tone terminal.Tone) string {
	switch tone {
	case terminal.Alarm:
		return "alarm"
	case terminal.Warning:
		return "warning"
	case terminal.Bold:
		return "bold"
	}
	return "calm"
}

// columnHeading writes a terminal's capitals as a sentence would.
func columnHeading(heading string) string {
	if heading == "CPU" || heading != strings.ToUpper(heading) {
		return heading
	}
	return capitalize(strings.ToLower(heading))
}

// status answers "In danger?" as the dashboards do.
type status struct{ Class, Word, Grounds string }

func statusOf(danger diagnosis.Danger) status {
	s := status{Class: "unknown", Word: "Unknown", Grounds: text.DangerGrounds(&danger)}
	switch danger.Level {
	case diagnosis.LevelYes:
		s.Class, s.Word = "alarm", "Yes"
	case diagnosis.LevelClose:
		s.Class, s.Word = "warning", "Close"
	case diagnosis.LevelNo:
		s.Class, s.Word = "good", "No"
	}
	return s
}

// tagOf says why a node takes no more pods, if it does not.
func tagOf(node overview.Node) string {
	switch {
	case node.State != diagnosis.Schedulable:
		return strings.Replace(node.State.String(), "not_ready", "not Ready", 1)
	case node.Fargate:
		return "Fargate"
	}
	return ""
}

// figure is a share with its amount.
type figure struct{ Label, Class, Percent, Amount string }

// figuresOf colours as the dashboards do: only requests can fill a node, so the others over 100% are no alarm.
func figuresOf(r diagnosis.Resource, basis overview.Basis) []figure {
	of := func(label string, f diagnosis.Figure, over string) figure {
		cell := figure{Label: label, Percent: f.Of(basis).String(), Amount: f.Amount.Human(r.Name)}
		switch {
		case f.Fullness(basis) > 1:
			cell.Class = over
		case !f.Amount.Known:
			cell.Class, cell.Amount = "none", ""
		}
		return cell
	}
	requested := of("Requested", r.Requested, "past alarm")
	if requested.Class == "" && r.Requested.Fullness(basis) >= text.NearlyFull {
		requested.Class = "warning"
	}
	return []figure{requested, of("Usage", r.Usage, "past"), of("Limits", r.Limit, "notable")}
}

// whyOver100 names the causes that a bar shows. Limits are not drawn, and may be over.
func whyOver100(reasons []diagnosis.Reason) string {
	var causes []string
	for _, reason := range reasons {
		switch reason {
		case diagnosis.RequestsOverAllocatable:
			causes = append(causes, "allocatable shrank, or pods skipped the scheduler")
		case diagnosis.OverCapacity:
			causes = append(causes, "the reading is larger than the machine")
		case diagnosis.UsageInReserved:
			causes = append(causes, "too few pods reported to say why")
		case diagnosis.PodsOverAllocatable:
			causes = append(causes, "the pods alone use more than allocatable")
		case diagnosis.SystemOverReservation:
			causes = append(causes, "the system uses more than is reserved for it")
		case diagnosis.SystemUsageCounted:
			causes = append(causes, "usage counts the system, but allocatable does not")
		}
	}
	return strings.Join(causes, "; ")
}

// monthly marks a sum that leaves out what has no price.
func monthly(c amount.Cost) string {
	switch {
	case !c.Known():
		return amount.Unknown
	case c.Unpriced > 0:
		return "at least " + c.PerHour.HumanMonthly()
	}
	return c.PerHour.HumanMonthly()
}

type spendingPart struct {
	Class, Name string
	Sum         amount.Money
}

func spendingParts(s *overview.Spending) []spendingPart {
	return []spendingPart{
		{"daemonsets", "DaemonSets", s.Parts[cost.DaemonSets]},
		{"requests", "Workloads", s.Parts[cost.Workloads]},
		{"free", "Unrequested", s.Parts[cost.Unrequested]},
		{"reserved", "Reserved", s.Parts[cost.Reserved]},
	}
}
