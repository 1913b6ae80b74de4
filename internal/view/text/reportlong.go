package text

import (
	"fmt"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/breakdown"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
)

// longReport has every figure of every resource.
type longReport struct {
	reportColumns
}

func (r longReport) headings() []terminal.Cell {
	cells := []terminal.Cell{terminal.Left("RESOURCE")}
	for _, column := range r.Columns() {
		heading := string(column)
		if column == breakdown.Size {
			heading = string(r.Basis)
		}
		cells = append(cells, terminal.Right(strings.ToUpper(heading)))
		if column.HasRatio() {
			cells = append(cells, terminal.Right("%"))
		}
		if r.hasBar(column) {
			cells = append(cells, terminal.Cell{})
		}
	}
	if r.Money != nil {
		cells = append(cells, r.costHeading())
	}
	if r.ofNodes {
		cells = append(cells, terminal.Left(dangerColumn))
	}
	return cells
}

// hasBar is false for limits, because they take up no room on a node.
func (r longReport) hasBar(column breakdown.Column) bool {
	return r.style.Bars && column.HasRatio() && column != breakdown.Limit
}

// lines gives what is of the whole row on the first only.
func (r longReport) lines(row *breakdown.Row) [][]terminal.Cell {
	var lines [][]terminal.Cell
	for i := range row.Lines {
		if !r.isUnrequestedStorage(&row.Lines[i]) {
			lines = append(lines, r.lineCells(&row.Lines[i]))
		}
	}
	if len(lines) > 0 && r.Money != nil {
		lines[0] = append(lines[0], costCell(row.Cost))
	}
	if len(lines) > 0 && r.ofNodes {
		lines[0] = append(lines[0], rowDangerCell(row))
	}
	return lines
}

func (longReport) addNotes(*terminal.Document) {}

// isUnrequestedStorage picks the lines that are shown only if asked for by name.
// Few clusters request ephemeral storage, and it would add a line of zeros to every node.
func (r longReport) isUnrequestedStorage(line *breakdown.Line) bool {
	unrequested := line.Requested.Value == 0 && line.Limit.Value == 0
	return line.Resource == amount.EphemeralStorage && unrequested && len(r.Resources) == 0
}

func (r longReport) lineCells(line *breakdown.Line) []terminal.Cell {
	cells := []terminal.Cell{terminal.Left(string(line.Resource))}
	for _, column := range r.Columns() {
		figure := line.Figure(column)
		cells = append(cells, finestUnit(line.Resource).cell(figure))
		if column.HasRatio() {
			cells = append(cells, percentCell(figure))
		}
		if r.hasBar(column) {
			cells = append(cells, barCell(figure))
		}
	}
	return cells
}

func (r longReport) legend() string {
	return fmt.Sprintf("CPU is in cores. %% is of %s, and %s is unknown or does not apply.",
		r.describeBasis(), amount.Unknown) +
		r.describeUnused(r.showsUnused)
}

// addOverages lists each figure of a node that is over 100%.
func (r longReport) addOverages(document *terminal.Document) {
	left := terminal.Left
	table := terminal.Table{Indent: indent}
	table.BoldRow(left("NODE"), left("IN DANGER?"), left("FIGURE"), left("WHY"))
	eachOverage(r.Result, func(row *breakdown.Row, figure, reason string) {
		table.Row(left(row.Node), rowDangerCell(row), left(figure), left(reason))
	})
	addOverageTable(document, &table)
}
