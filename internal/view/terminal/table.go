package terminal

import (
	"strings"

	"github.com/mattn/go-runewidth"
)

const columnGap = "  "

// Cell is one table entry.
type Cell struct {
	Text  string
	Tone  Tone
	Right bool
	// Link is where a page leads from the cell.
	Link string
}

// Left is a cell for words.
func Left(text string) Cell { return Cell{Text: text} }

// Right is a cell for a figure.
func Right(text string) Cell { return Cell{Text: text, Right: true} }

// In gives the cell a tone.
func (c Cell) In(tone Tone) Cell {
	c.Tone = tone
	return c
}

// Table aligns rows of cells in columns. Its zero value is ready to use.
type Table struct {
	Indent string
	// Wraps keeps the table within the terminal, by breaking its widest cells of words over several lines.
	Wraps bool
	rows  [][]Cell
}

// Row adds a row.
func (t *Table) Row(cells ...Cell) { t.rows = append(t.rows, cells) }

// Rows lists the cells, for a view that lays them out itself.
func (t *Table) Rows() [][]Cell { return t.rows }

// BoldRow adds a heading or a total.
func (t *Table) BoldRow(cells ...Cell) {
	for i := range cells {
		if cells[i].Tone == "" {
			cells[i].Tone = Bold
		}
	}
	t.Row(cells...)
}

// Render lays the table out, escaping every cell.
func (t *Table) Render(style Style) string {
	var widths []int
	for _, row := range t.rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], cell.Width())
		}
	}
	rows := t.rows
	if t.Wraps {
		rows = t.wrapped(widths, min(style.width(), fileWidth))
	}
	var out strings.Builder
	for _, row := range rows {
		texts := make([]string, len(row))
		for i, cell := range row {
			text, padding := style.Paint(cell.Tone, cell.Text), strings.Repeat(" ", widths[i]-cell.Width())
			if cell.Right {
				texts[i] = padding + text
			} else {
				texts[i] = text + padding
			}
		}
		out.WriteString(strings.TrimRight(t.Indent+strings.Join(texts, columnGap), " ") + "\n")
	}
	return out.String()
}

// Width is the columns that the cell takes in a terminal.
func (c Cell) Width() int { return runewidth.StringWidth(Escape(c.Text)) }
