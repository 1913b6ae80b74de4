package main

import (
	"errors"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

const gridWidth = 24

// section is a row that is folded as the board opens, so that its queries do not run.
type section struct {
	title string
	lines []line
}

// line is tiles side by side. Those with no width share what is left.
type line struct {
	height uint32
	tiles  []tile
}

func across(height uint32, tiles ...tile) line { return line{height, tiles} }

// tile is a stat, banner, graph, bars, table or text, or else lines of them, one under the other.
type tile struct {
	// width is in 24ths of the board.
	width uint32
	panel panel
	lines []line
}

type panel interface {
	build() *dashboard.PanelBuilder
}

// evenly is a line of panels of one width.
func evenly(height uint32, panels ...panel) line {
	l := line{height: height}
	for _, p := range panels {
		l.tiles = append(l.tiles, tile{panel: p})
	}
	return l
}

func wide(width uint32, p panel) tile { return tile{width: width, panel: p} }

// grid numbers the panels as it places them, and gathers their errors.
type grid struct {
	lastID uint32
	err    error
}

// layOut places every panel where it is with all sections open. Grafana closes the gaps of the folded ones.
func layOut(lines []line, sections []section) ([]dashboard.PanelOrRowPanel, error) {
	var g grid
	var all []dashboard.PanelOrRowPanel
	panels, y := g.place(lines, 0, 0, gridWidth)
	for _, p := range panels {
		all = append(all, dashboard.PanelOrRowPanel{Panel: &p})
	}
	for _, s := range sections {
		g.lastID++
		row := dashboard.NewRowPanel()
		row.Id, row.Title, row.Collapsed = g.lastID, &s.title, true
		row.GridPos = &dashboard.GridPos{Y: y, W: gridWidth, H: 1}
		row.Panels, y = g.place(s.lines, 0, y+1, gridWidth)
		all = append(all, dashboard.PanelOrRowPanel{RowPanel: row})
	}
	return all, g.err
}

func (g *grid) place(lines []line, left, y, width uint32) (panels []dashboard.Panel, bottom uint32) {
	for _, l := range lines {
		x := left
		for i, w := range l.widths(width) {
			inner, _ := g.place(l.tiles[i].lines, x, y, w)
			panels = append(panels, inner...)
			if l.tiles[i].panel != nil {
				g.lastID++
				p, err := l.tiles[i].panel.build().Id(g.lastID).Build()
				p.GridPos = &dashboard.GridPos{X: x, Y: y, W: w, H: l.height}
				panels, g.err = append(panels, p), errors.Join(g.err, err)
			}
			x += w
		}
		y += l.height
	}
	return panels, y
}

func (l line) widths(total uint32) []uint32 {
	widths := make([]uint32, len(l.tiles))
	left, sharing := total, uint32(len(l.tiles))
	for i, t := range l.tiles {
		if t.width != 0 {
			widths[i], left, sharing = t.width, left-t.width, sharing-1
		}
	}
	for i := range widths {
		if widths[i] == 0 {
			widths[i] = left / sharing
			left, sharing = left-widths[i], sharing-1
		}
	}
	return widths
}
