package terminal

import (
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"
)

const (
	// leastWrappedWidth keeps a sentence from being broken into a word a line while a name could be broken instead.
	leastWrappedWidth = 24
)

// wrapped narrows the columns until they fit, and returns the rows with a row more for each further line of a cell.
func (t *Table) wrapped(widths []int, tableWidth int) (rows [][]Cell) {
	// The last column has the sentences, so it gives way first. A name is broken last, and never for a narrow terminal.
	unbroken := make([]int, len(widths))
	for _, row := range t.rows {
		for i, cell := range row {
			for word := range strings.FieldsSeq(Escape(cell.Text)) {
				unbroken[i] = max(unbroken[i], runewidth.StringWidth(word))
			}
		}
	}
	last := len(widths) - 1
	t.narrow(widths, append(slices.Clone(widths[:last]), unbroken[last]), tableWidth)
	t.narrow(widths, unbroken, fileWidth)
	t.narrow(widths, make([]int, len(widths)), fileWidth)
	for _, row := range t.rows {
		first := len(rows)
		for i, cell := range row {
			for at, line := range breakLines(Escape(cell.Text), widths[i]) {
				if first+at == len(rows) {
					rows = append(rows, make([]Cell, len(row)))
				}
				cell.Text = line
				rows[first+at][i] = cell
			}
		}
	}
	return rows
}

// narrow takes from the widest column that is above its floor, until the table fits or none is.
func (t *Table) narrow(widths, floors []int, tableWidth int) {
	excess := len(t.Indent) + len(columnGap)*(len(widths)-1) - tableWidth
	for i := range widths {
		widths[i] = min(widths[i], tableWidth)
		excess += widths[i]
	}
	for ; excess > 0; excess-- {
		widest := -1
		for i, width := range widths {
			if width > max(floors[i], leastWrappedWidth) && (widest < 0 || width > widths[widest]) {
				widest = i
			}
		}
		if widest < 0 {
			return
		}
		widths[widest]--
	}
}

// breakLines breaks between words, and within one only if it is too long for a line.
func breakLines(text string, width int) (lines []string) {
	for runewidth.StringWidth(text) > width {
		end := len(runewidth.Truncate(text, width, ""))
		if space := strings.LastIndexByte(text[:end+1], ' '); space > 0 {
			end = space
		}
		lines, text = append(lines, text[:end]), strings.TrimLeft(text[end:], " ")
	}
	return append(lines, text)
}
