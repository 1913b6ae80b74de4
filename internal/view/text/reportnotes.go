package text

import (
	"fmt"
	"slices"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/breakdown"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
)

// describeBasis says what the table's percentages are of.
func (c reportColumns) describeBasis() string {
	basis := string(c.Basis)
	switch {
	case c.ofNodes:
		return basis
	case c.By.Has(breakdown.ByNode):
		return "its node's " + basis
	case slices.ContainsFunc(c.By.Keys(), breakdown.Grouping.GroupsNodes):
		return "the " + basis + " of the row's nodes"
	}
	return "the nodes' total " + basis
}

func (c reportColumns) describeUnused(hasColumn bool) string {
	if !c.showsUnused {
		return ""
	}
	var text string
	if hasColumn {
		text = " UNUSED is the pods' requests less their usage."
	}
	isPartial := func(line breakdown.Line) bool { return line.UsagePartial || line.UnusedPartial }
	if slices.ContainsFunc(c.Total.Lines, isPartial) {
		text += fmt.Sprintf(" %s marks a partial sum: there is no usage reading for %d of %s.",
			partialMark, c.Readings.Expected-c.Readings.Reported, terminal.Count(c.Readings.Expected, "running pod"))
	}
	return text
}

// describeCoverage says where the total differs from the sum of the rows.
func describeCoverage(result *breakdown.Result) string {
	var text string
	if len(result.Rows) < result.Selected {
		noun := "row"
		if keys := result.By.Keys(); len(keys) == 1 && !strings.Contains(string(keys[0]), ":") {
			noun = string(keys[0])
		}
		text += fmt.Sprintf(" %d of %s shown; TOTAL covers them all.",
			len(result.Rows), terminal.Count(result.Selected, noun))
	}
	if !result.GroupsNodes() && result.Pending > 0 {
		text += " Pods with no node yet are not in TOTAL."
	}
	return text
}

func eachOverage(result *breakdown.Result, yield func(row *breakdown.Row, figure, reason string)) {
	for i := range result.Rows {
		for _, line := range result.Rows[i].Lines {
			for _, overage := range result.Rows[i].Overages(line.Resource) {
				figure := fmt.Sprintf("%s %s", line.Resource, overage.Measure)
				yield(&result.Rows[i], figure, CauseInBrief(overage.Reason))
			}
		}
	}
}

// addOverageTable adds nothing if the table has only its headings.
func addOverageTable(document *terminal.Document, table *terminal.Table) {
	if len(table.Rows()) > 1 {
		document.Gap()
		document.Paragraphs("Over 100% of allocatable (explain NODE gives the arithmetic and the next step):")
		document.Table(table)
	}
}

// firstFew keeps a list of any length to one short line.
func firstFew(names []string) string {
	const few = 3
	if len(names) <= few {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:few], ", "), len(names)-few)
}
