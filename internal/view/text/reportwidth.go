package text

import (
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/breakdown"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/diagnosis"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
)

const otherColumn = "OTHER REQUESTS"

// width is how far a short report has been narrowed so that its lines fit. Each step includes those before it.
type width int

const (
	withoutBars width = iota + 1
	// notesBelow moves what few rows have to a second table: a node's state, its grounds for danger, other resources.
	notesBelow
	withoutShares
	withoutLimits
	// narrowest leaves out the number of pods, a workload's kind, and a pod's pool and what it leaves unused.
	narrowest
	never
)

// shortColumn is in the table until the report has to be as narrow as leftOutAt.
type shortColumn struct {
	heading   terminal.Cell
	leftOutAt width
	cell      func(*breakdown.Row) terminal.Cell
}

// shortColumns follow a row's names.
type shortColumns []shortColumn

func (c *shortColumns) add(shown bool, heading terminal.Cell, at width, cell func(*breakdown.Row) terminal.Cell) {
	if shown {
		*c = append(*c, shortColumn{heading: heading, leftOutAt: at, cell: cell})
	}
}

func (c *shortColumns) headings() []terminal.Cell {
	cells := make([]terminal.Cell, len(*c))
	for i, column := range *c {
		cells[i] = column.heading
	}
	return cells
}

func (c *shortColumns) lines(row *breakdown.Row) [][]terminal.Cell {
	cells := make([]terminal.Cell, len(*c))
	for i, column := range *c {
		cells[i] = column.cell(row)
	}
	return [][]terminal.Cell{cells}
}

// shortenToFit takes steps until the lines fit. With long names they may not, even after the last.
func (r *shortReport) shortenToFit() {
	for r.width < narrowest && !r.fits() {
		r.width++
		r.shortColumns = slices.DeleteFunc(r.shortColumns, func(c shortColumn) bool { return c.leftOutAt <= r.width })
	}
}

// fits stops at the first row that makes the table too wide.
func (r *shortReport) fits() bool {
	const gap = 2
	names := r.NameColumns()
	widths := make([]int, len(names)+len(r.shortColumns))
	total := gap * (len(widths) - 1)
	widen := func(cells ...[]terminal.Cell) bool {
		for i, cell := range slices.Concat(cells...) {
			grown := max(widths[i], cell.Width())
			total, widths[i] = total+grown-widths[i], grown
		}
		return r.style.Fits(total)
	}
	fits := widen(nameHeadings(names), r.headings()) && widen(totalNames(names), r.lines(&r.Total)[0])
	for i := 0; fits && i < len(r.Rows); i++ {
		fits = widen(namesOf(&r.Rows[i], names), r.lines(&r.Rows[i])[0])
	}
	return fits
}

// addNotes lists only the rows that have something to note.
func (r *shortReport) addNotes(document *terminal.Document) {
	if r.width < notesBelow {
		return
	}
	names := r.NameColumns()
	if r.RowsAreNodes() {
		names = slices.DeleteFunc(names, func(column breakdown.NameColumn) bool {
			return column.Name != string(breakdown.ByNode)
		})
	}
	var notes shortColumns
	notes.add(r.showsState(), terminal.Left("STATE"), never, unusualState)
	notes.add(r.showsOther, terminal.Left(otherColumn), never, r.otherCell)
	notes.add(r.RowsAreNodes() && len(r.Urgent) > 0, terminal.Left(dangerColumn), never, groundsForDanger)

	var table terminal.Table
	table.BoldRow(append(nameHeadings(names), notes.headings()...)...)
	for i := range r.Rows {
		cells := notes.lines(&r.Rows[i])[0]
		if slices.ContainsFunc(cells, func(cell terminal.Cell) bool { return cell.Text != "" }) {
			table.Row(append(namesOf(&r.Rows[i], names), cells...)...)
		}
	}
	if len(table.Rows()) > 1 {
		document.Gap()
		document.Table(&table)
	}
}

func unusualState(row *breakdown.Row) terminal.Cell {
	if row.Status.State() == diagnosis.Schedulable {
		return terminal.Cell{}
	}
	return terminal.Left(row.Status.State().String())
}

func groundsForDanger(row *breakdown.Row) terminal.Cell {
	if level := row.Status.Danger.Level; level != diagnosis.LevelYes && level != diagnosis.LevelClose {
		return terminal.Cell{}
	}
	return rowDangerCell(row)
}
