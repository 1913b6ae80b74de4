package html

import (
	"html/template"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/breakdown"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/cost"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/diagnosis"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
	"github.com/capacity-exporter/capacity-exporter/internal/view/text"
)

func functions() template.FuncMap {
	return template.FuncMap{
		"style":  func() template.CSS { return template.CSS(style) },
		"script": func() template.JS { return template.JS(script) },
		// plain spells out what cannot be seen, such as a mark that would turn the text after it around.
		"plain":   terminal.Escape,
		"count":   terminal.Count[int],
		"count64": terminal.Count[int64],
		"term":    text.SumTerm,
		"title":   resourceTitle,
		"tone":    toneClass,
		"head":    newHead,

		"mostNamed":    func() int { return text.MostNamed },
		"verdict":      text.VerdictOn,
		"nodes":        text.DescribeNodes,
		"scaling":      text.DescribeScaling,
		"dangerCounts": text.DescribeDangerCounts,
		"status":       statusOf,
		"dated":        text.DescribeDate,
		"gaps":         text.DescribeGaps,
		"facts":        text.NodeFacts,
		"grouping":     groupingName,
		"zonesTitle":   func() string { return text.ZonesTitle },
		"findings":     text.FindingsOfAReview,
		"zoneLosses":   text.ZoneLosses,
		"wasteTitle":   func() string { return text.WasteTitle },
		"wasteNote":    text.DescribeWaste,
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
}

func newHead(frame *Frame, title string) head { return head{frame, title} }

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

// columnHeading writes the bold capitals of a terminal as a sentence would.
func columnHeading(cell terminal.Cell) string {
	heading := terminal.Escape(cell.Text)
	if cell.Tone != terminal.Bold || heading == "CPU" {
		return heading
	}
	return capitalize(strings.ToLower(heading))
}

// status answers "In danger?" as the dashboards do.
type status struct{ Class, Word, Grounds string }

func statusOf(node *diagnosis.Node) status {
	s := status{Class: "unknown", Word: "Unknown", Grounds: text.DangerGrounds(node)}
	switch node.Danger.Level {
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
func tagOf(node *diagnosis.Node) string {
	switch {
	case node.State() != diagnosis.Schedulable:
		return strings.Replace(node.State().String(), "not_ready", "not Ready", 1)
	case node.Fargate:
		return "Fargate"
	}
	return ""
}

// figure is a share with its amount.
type figure struct{ Label, Class, Percent, Amount string }

// figuresOf colours as the dashboards do: only requests can fill a node, so the others over 100% are no alarm.
func figuresOf(line *breakdown.Line) []figure {
	of := func(label string, column breakdown.Column, over string) figure {
		f := line.Figure(column)
		cell := figure{Label: label, Percent: f.Ratio.String(), Amount: f.Amount.Human(line.Resource)}
		switch {
		case !f.Amount.Known:
			cell.Class, cell.Amount = "none", ""
		case f.Fullness > 1:
			cell.Class = over
		case f.Fullness >= text.NearlyFull && column == breakdown.Requested:
			cell.Class = "warning"
		}
		return cell
	}
	return []figure{
		of("Requested", breakdown.Requested, "past alarm"), of("Usage", breakdown.Usage, "past"),
		of("Limits", breakdown.Limit, "notable"),
	}
}

// whyOver100 has a sentence for each figure that a bar shows over allocatable. Limits are not drawn, and may be over.
func whyOver100(node breakdown.Row, resource amount.Resource) []string {
	var sentences []string
	for _, overage := range node.Overages(resource) {
		verb, share := "used", "Over 100%"
		if overage.Reason == diagnosis.RequestsOverAllocatable {
			verb = "requested"
		}
		if ratio := node.Line(resource).Ratio(overage.Measure, breakdown.OfAllocatable); ratio.Percent() > 100 {
			share = ratio.String()
		}
		if overage.Reason != diagnosis.LimitsOvercommitted {
			sentences = append(sentences, share+" of allocatable is "+verb+": "+text.CauseInBrief(overage.Reason)+".")
		}
	}
	return sentences
}

// monthly marks a sum that leaves out what has no price.
func monthly(c amount.Cost) string {
	switch {
	case !c.Known():
		return amount.Unknown
	case c.Unpriced > 0:
		return "≥ " + c.PerHour.HumanMonthly()
	}
	return c.PerHour.HumanMonthly()
}

type spendingPart struct {
	Class, Name string
	Sum         amount.Money
}

func spendingParts(s cost.Total) []spendingPart {
	return []spendingPart{
		{"daemonsets", "DaemonSets", s.Parts[cost.DaemonSets]},
		{"requests", "Workloads", s.Parts[cost.Workloads]},
		{"free", "Unrequested", s.Parts[cost.Unrequested]},
		{"reserved", "Reserved", s.Parts[cost.Reserved]},
	}
}
