package text

import (
	"io"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
	"github.com/capacity-exporter/capacity-exporter/internal/view/words"
)

// WriteFitMenu writes a row for each class.
func WriteFitMenu(w io.Writer, m *fit.Menu, style terminal.Style) error {
	table := terminal.Table{Wraps: true}
	table.BoldRow(
		terminal.Left("CLASS"),
		terminal.Left("EACH REQUESTS"),
		terminal.Left("CAN START"),
		terminal.Right("ROOM"),
		terminal.Left("LIMITED BY"),
	)
	for _, choice := range m.Classes {
		a := choice.Answer
		name, verdict := choice.ResourcePool+"/"+choice.Class, terminal.Left(strings.ToLower(words.Verdict(a.Verdict)))
		if choice.Default {
			name += " (default)"
		}
		if a.Verdict == finding.CannotTell && a.Findings.Has(finding.NeedsNewNodes) {
			verdict.Text = "if a node is added"
		}
		if a.Verdict == finding.Enough && len(a.ScaleUp) > 0 {
			verdict.Text = "yes, on a new node"
		}
		table.Row(
			terminal.Left(name),
			terminal.Left(podRequests(&a.Workloads[0])),
			verdict.In(verdictTone(a.Verdict)),
			terminal.Right(bounded(a)),
			terminal.Left(words.Limit(a.LimitedBy)),
		)
	}
	var d terminal.Document
	d.Paragraphs("What " + m.User + " may start now. The classes draw on the same room, so the counts do not add up.")
	d.Gap()
	d.Table(&table)
	return d.Write(w, style)
}
