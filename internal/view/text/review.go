package text

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/breakdown"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/review"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
)

// Review is the short form of a review, for a pull request or a chat.
func Review(r *review.Review, cluster string) *terminal.Document {
	d := FindingsOfAReview(r.Check)
	verdict := VerdictOn(r.Summary)
	d.Heading(verdict.Tone, verdict.Danger)
	d.Paragraphs(verdict.Room)
	for _, node := range r.Summary.Urgent[:min(len(r.Summary.Urgent), MostNamed)] {
		d.Items(node.Name + ": " + DangerGrounds(node))
	}
	d.Paragraphs("Cluster: " + cluster + ". " + DescribeDate(r.Summary.Provenance))
	d.Paragraphs(DescribeGaps(r.Summary.Provenance)...)

	d.Heading(terminal.Bold, "Pools")
	layout := newShortReport(r.Summary, terminal.Style{Markdown: true})
	d.Table(reportTable(r.Summary, layout))
	d.Paragraphs(layout.legend())
	d.Paragraphs(reportCaveats(r.Summary)...)
	d.Paragraphs(describeCost(r.Summary)...)

	d.Heading(terminal.Bold, ZonesTitle)
	d.Add(ZoneLosses(r).Blocks...)

	d.Heading(terminal.Bold, WasteTitle)
	if table := wasteTable(r.Waste); len(table.Rows()) > 1 {
		d.Table(table)
	}
	d.Paragraphs(DescribeWaste(r.Waste))
	return d
}

// The titles that both forms of a review have.
const (
	ZonesTitle = "Can each zone be lost?"
	WasteTitle = "The workloads that waste most"
)

// ZoneLosses gives the verdict on each zone, or says why there is none.
func ZoneLosses(r *review.Review) *terminal.Document {
	d := &terminal.Document{}
	switch {
	case r.Zones != nil:
		d = DisruptionsSummary(r.Zones, true)
		if r.Zones.Verdict != finding.Enough {
			d.Paragraphs("For the pods, and the nodes that would help, run simulate lose --each zone.")
		}
	case r.Summary.PodsUnknown:
		d.Paragraphs("Unknown: the file has no pods.")
	case r.Summary.NodeSelector != "":
		d.Paragraphs("Not tried: the node selector hides nodes that pods could move to.")
	default:
		d.Paragraphs("Unknown: no node has the label topology.kubernetes.io/zone.")
	}
	return d
}

func wasteTable(waste review.Waste) *terminal.Table {
	const few = 3
	left, right := terminal.Left, terminal.Right
	var table terminal.Table
	table.BoldRow(left("WORKLOAD"), left("RESOURCE"), right("REQUESTED"), right("USAGE"), right("UNUSED"))
	for _, holders := range waste.Tables {
		resource := holders.Resource
		for _, row := range holders.Rows[:min(len(holders.Rows), few)] {
			line := row.Line(resource)
			table.Row(left(HolderName(row)), left(string(resource)), right(line.Requested.Human(resource)),
				right(line.Usage.Human(resource)), amountCell(line.Unused.Human(resource), line.UnusedPartial))
		}
	}
	return &table
}

// HolderName names a team, a namespace, or a workload after its namespace.
func HolderName(row breakdown.Row) string {
	switch row.Workload {
	case "":
		return cmp.Or(row.Namespace, row.Name(breakdown.ByTeam))
	case breakdown.None:
		return row.Namespace + " (pods with no controller)"
	}
	return row.Namespace + "/" + row.Workload
}

// DescribeWaste says what the ranking rests on, and what it leaves out.
func DescribeWaste(waste review.Waste) string {
	if waste.Unmetered == waste.Workloads {
		return "Unknown: no workload has usage readings."
	}
	sentences := []string{"Unused is requests less usage at one moment, so check the peaks before you lower a request."}
	if waste.Unmetered > 0 {
		sentences = append(sentences, fmt.Sprintf("%d of %s %s too few readings to be ranked.",
			waste.Unmetered, terminal.Count(waste.Workloads, "workload"), agree(int64(waste.Unmetered), "has", "have")))
	}
	for _, table := range waste.Tables {
		if table.HasPartialRows() {
			return strings.Join(append(sentences, PartialNote), " ")
		}
	}
	return strings.Join(sentences, " ")
}

// PartialNote explains the mark on a holder whose figures are partial.
const PartialNote = partialMark + " leaves out pods with no reading."
