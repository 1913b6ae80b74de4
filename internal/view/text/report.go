package text

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/breakdown"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
)

// partialMark follows a figure that leaves something out. A note below the table says what.
const partialMark = "*"

// reportLayout is what differs between the short and the long form of a report.
type reportLayout interface {
	NameColumns() []breakdown.NameColumn
	// headings and lines give the cells that follow a row's names.
	headings() []terminal.Cell
	lines(row *breakdown.Row) [][]terminal.Cell
	// addNotes adds what did not fit in the lines.
	addNotes(document *terminal.Document)
	legend() string
	addOverages(document *terminal.Document)
}

// Report has a line for each row, with CPU and memory side by side. It needs a result with Options.WholeRows.
func Report(result *breakdown.Result, style terminal.Style) *terminal.Document {
	return reportDocument(result, newShortReport(result, style))
}

// LongReport has a line for each row and resource.
func LongReport(result *breakdown.Result, style terminal.Style) *terminal.Document {
	return reportDocument(result, longReport{newReportColumns(result, style)})
}

func reportDocument(result *breakdown.Result, layout reportLayout) *terminal.Document {
	var document terminal.Document
	document.Heading(attentionTone(result.Attention), describeAttention(result))
	document.Paragraphs(nextStepsOfReport(result)...)
	document.Gap()
	document.Table(reportTable(result, layout))
	layout.addNotes(&document)
	document.Gap()
	document.Paragraphs(layout.legend() + describeCoverage(result))
	document.Paragraphs(reportCaveats(result)...)
	document.Paragraphs(describeCost(result)...)
	addScaling(&document, result)
	addDevices(&document, result)
	layout.addOverages(&document)
	return &document
}

func reportTable(result *breakdown.Result, layout reportLayout) *terminal.Table {
	columns := layout.NameColumns()
	var table terminal.Table
	table.BoldRow(append(nameHeadings(columns), layout.headings()...)...)
	addRows := func(virtual bool) {
		for i := range result.Rows {
			if row := &result.Rows[i]; row.Virtual == virtual {
				addLines(table.Row, namesOf(row, columns), layout.lines(row))
			}
		}
	}
	addRows(false)
	addLines(table.BoldRow, totalNames(columns), layout.lines(&result.Total))
	if hasVirtualRows(result) {
		table.Row()
		addRows(true)
	}
	return &table
}

func hasVirtualRows(result *breakdown.Result) bool {
	return len(result.Rows) > 0 && result.Rows[len(result.Rows)-1].Virtual
}

func nameHeadings(columns []breakdown.NameColumn) []terminal.Cell {
	var headings []terminal.Cell
	for _, column := range columns {
		// A label's key loses its prefix, as in kubectl get -L.
		headings = append(headings, terminal.Left(strings.ToUpper(path.Base(column.Title))))
	}
	return headings
}

func totalNames(columns []breakdown.NameColumn) []terminal.Cell {
	names := make([]terminal.Cell, len(columns))
	names[0] = terminal.Left("TOTAL")
	return names
}

func namesOf(row *breakdown.Row, columns []breakdown.NameColumn) []terminal.Cell {
	names := make([]terminal.Cell, len(columns))
	for i, column := range columns {
		name := column.Value(row)
		if _, isSet := row.Group[breakdown.Grouping(column.Name)]; isSet {
			name = cmp.Or(name, `""`) // as a node's roles are
		}
		names[i] = terminal.Left(cmp.Or(name, amount.Unknown))
	}
	return names
}

func addLines(addRow func(...terminal.Cell), names []terminal.Cell, lines [][]terminal.Cell) {
	if len(lines) == 0 {
		addRow(names...)
	}
	for _, cells := range lines {
		addRow(slices.Concat(names, cells)...)
	}
}

// reportColumns is what both layouts know of their columns.
type reportColumns struct {
	*breakdown.Result
	style                terminal.Style
	ofNodes, showsUnused bool
}

func newReportColumns(result *breakdown.Result, style terminal.Style) reportColumns {
	showsUnused := slices.Contains(result.Columns(), breakdown.Unused)
	return reportColumns{Result: result, style: style, ofNodes: result.GroupsNodes(), showsUnused: showsUnused}
}

func (c reportColumns) costHeading() terminal.Cell {
	return terminal.Right(cmp.Or(c.Money.Currency, "COST") + "/MONTH")
}

// amountCell marks an amount that leaves something out.
func amountCell(text string, partial bool) terminal.Cell {
	if partial {
		text += partialMark
	}
	return terminal.Right(text)
}

func percentCell(figure breakdown.Figure) terminal.Cell {
	return terminal.Right(figure.Ratio.String()).In(figureTone(figure))
}

func barCell(figure breakdown.Figure) terminal.Cell {
	if !figure.Ratio.Known {
		return terminal.Cell{}
	}
	return terminal.Left(terminal.Bar(figure.Ratio.Value)).In(figureTone(figure))
}

// figureTone is milder for limits and usage, which a healthy node can have over 100%. Its verdict says if it is not.
func figureTone(figure breakdown.Figure) terminal.Tone {
	isLimit := figure.Column == breakdown.Limit
	switch {
	case figure.Fullness > 1 && figure.Column != breakdown.Requested:
		return terminal.Warning
	case figure.Fullness > 1:
		return terminal.Alarm
	case figure.Fullness >= NearlyFull && !isLimit:
		return terminal.Warning
	}
	return ""
}
