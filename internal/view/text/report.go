package text

import (
	"cmp"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/breakdown"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
)

// partialMark follows a figure that is only a lower bound. The legend explains it.
const partialMark = "*"

// reportTable is the table of a report as it is being written.
type reportTable struct {
	*breakdown.Result
	style terminal.Style
}

// WriteReport writes a line for each row and resource, then the totals and why any node is over 100%.
func WriteReport(w io.Writer, result *breakdown.Result, style terminal.Style) error {
	table := reportTable{Result: result, style: style}.render()
	legend := terminal.Wrap("", reportLegend(result))
	_, err := io.WriteString(w, table+"\n"+legend+reportCaveats(result)+reportOverages(result, style))
	return err
}

func (t reportTable) render() string {
	columns := t.Columns()
	var table terminal.Table
	table.BoldRow(t.headings(columns)...)
	firstVirtual := slices.IndexFunc(t.Rows, func(row breakdown.Row) bool { return row.Virtual })
	if firstVirtual < 0 {
		firstVirtual = len(t.Rows)
	}
	t.addRows(&table, columns, t.Rows[:firstVirtual])
	names := make([]terminal.Cell, len(columns))
	names[0] = terminal.Left("TOTAL")
	t.addLines(table.BoldRow, names, &t.Total)
	if firstVirtual < len(t.Rows) {
		table.Row()
		t.addRows(&table, columns, t.Rows[firstVirtual:])
	}
	return table.Render(t.style)
}

func (t reportTable) addRows(table *terminal.Table, columns []breakdown.Column, rows []breakdown.Row) {
	for i := range rows {
		names := make([]terminal.Cell, len(columns))
		for j, column := range columns {
			names[j] = terminal.Left(cmp.Or(column.Value(&rows[i]), amount.Unknown))
		}
		t.addLines(table.Row, names, &rows[i])
	}
}

func (t reportTable) headings(columns []breakdown.Column) []terminal.Cell {
	var cells []terminal.Cell
	for _, column := range columns {
		// A label's key loses its prefix, as in kubectl get -L.
		cells = append(cells, terminal.Left(strings.ToUpper(path.Base(column.Name))))
	}
	cells = append(cells, terminal.Left("RESOURCE"))
	if t.By.GroupsNodes() {
		cells = append(cells, terminal.Right(strings.ToUpper(string(t.Basis))))
	}
	for _, measure := range breakdown.Measures() {
		cells = append(cells, terminal.Right(strings.ToUpper(string(measure))), terminal.Right("%"))
		if t.hasBar(measure) {
			cells = append(cells, terminal.Cell{})
		}
	}
	if t.By.GroupsNodes() {
		cells = append(cells, terminal.Right("FREE"), terminal.Left("IN DANGER?"))
	}
	return cells
}

// hasBar is false for limits, because they take up no room on a node.
func (t reportTable) hasBar(measure breakdown.Measure) bool {
	return t.style.Bars && measure != breakdown.Limit
}

func (t reportTable) addLines(addRow func(...terminal.Cell), names []terminal.Cell, row *breakdown.Row) {
	if len(row.Lines) == 0 {
		addRow(names...)
	}
	// Danger is of the whole row, so only its first line shows it.
	var danger []terminal.Cell
	if t.By.GroupsNodes() {
		danger = append(danger, rowDangerCell(row))
	}
	for i := range row.Lines {
		if !t.isUnusedStorage(&row.Lines[i]) {
			addRow(slices.Concat(names, t.lineCells(&row.Lines[i]), danger)...)
			danger = nil
		}
	}
}

// isUnusedStorage picks the lines that are shown only if asked for by name.
// Few clusters request ephemeral storage, and it would add a line of zeros to every node.
func (t reportTable) isUnusedStorage(line *breakdown.Line) bool {
	unused := line.Requested.Amount.Value == 0 && line.Limit.Amount.Value == 0
	return line.Resource == amount.EphemeralStorage && unused && len(t.Resources) == 0
}

func (t reportTable) lineCells(line *breakdown.Line) []terminal.Cell {
	cells := []terminal.Cell{terminal.Left(string(line.Resource))}
	if t.By.GroupsNodes() {
		cells = append(cells, terminal.Right(line.BasisSize.Human(line.Resource)))
	}
	for _, figure := range line.Figures() {
		cells = append(cells, t.figureCells(line.Resource, figure)...)
	}
	if t.By.GroupsNodes() {
		cells = append(cells, terminal.Right(line.Free.Human(line.Resource)))
	}
	return cells
}

// figureCells is an amount, its percentage and perhaps its bar.
func (t reportTable) figureCells(resource amount.Resource, figure breakdown.Figure) []terminal.Cell {
	value := figure.Amount.Human(resource)
	if figure.Partial {
		value += partialMark
	}
	tone := figureTone(figure)
	cells := []terminal.Cell{terminal.Right(value), terminal.Right(figure.Ratio.String()).In(tone)}
	if !t.hasBar(figure.Measure) {
		return cells
	}
	if !figure.Ratio.Known {
		return append(cells, terminal.Cell{})
	}
	return append(cells, terminal.Left(terminal.Bar(figure.Ratio.Value)).In(tone))
}

// figureTone is milder for limits, which are allowed to be over 100%.
func figureTone(figure breakdown.Figure) terminal.Tone {
	const nearlyFull = 0.9
	isLimit := figure.Measure == breakdown.Limit
	switch {
	case figure.Fullness > 1 && isLimit:
		return terminal.Warning
	case figure.Fullness > 1:
		return terminal.Alarm
	case figure.Fullness >= nearlyFull && !isLimit:
		return terminal.Warning
	}
	return ""
}
