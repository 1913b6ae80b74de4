package html

import (
	"fmt"
	"html/template"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/diagnosis"
)

// picture is a bar that stretches to its cell. The style sheet colours each shape by its class.
// It is written here because a page has a thousand shapes, which would be most of a template's work.
type picture struct {
	height int
	// says is the picture in words, for those who cannot see it.
	says     string
	shapes   strings.Builder
	labelled bool
	// scale is the percentage of the width that one unit of the amounts takes.
	scale float64
}

// band is where a shape lies from top to bottom, in pixels.
type band struct{ y, height int }

func newPicture(height int, whole int64, width float64) *picture {
	return &picture{height: height, scale: width / float64(max(whole, 1))}
}

func (p *picture) x(value float64) float64 { return min(max(value*p.scale, 0), 100) }

// span draws from one amount to another. What is there at all is wide enough to be seen.
func (p *picture) span(class string, at band, from, to float64) {
	const leastWidth = 0.25
	if to > from {
		fmt.Fprintf(&p.shapes, `<rect class="%s" x="%.2f%%" y="%d" width="%.2f%%" height="%d"/>`,
			template.HTMLEscapeString(class), p.x(from), at.y, max(p.x(to)-p.x(from), leastWidth), at.height)
	}
}

// hundreds draws the lines at 100% of capacity and of allocatable.
func (p *picture) hundreds(a *diagnosis.Account) {
	const line = `<line class="%s" x1="%.2[2]f%%" x2="%.2[2]f%%" y2="%[3]d"/>`
	fmt.Fprintf(&p.shapes, line, "capacity", p.x(float64(a.Capacity)), p.height)
	fmt.Fprintf(&p.shapes, line, "allocatable", p.x(float64(a.Allocatable)), p.height)
}

// labelHundred writes "100%" above the shapes.
func (p *picture) labelHundred(at float64) {
	fmt.Fprintf(&p.shapes, `<text x="%.2f%%" y="-2">100%%</text>`, p.x(at))
	p.labelled = true
}

// SVG escapes the only text that is not ours.
func (p *picture) SVG() template.HTML {
	class, role, title := "bar", `aria-hidden="true"`, ""
	if p.labelled {
		class += " labelled"
	}
	if p.says != "" {
		role, title = `role="img"`, "<title>"+template.HTMLEscapeString(p.says)+"</title>"
	}
	const svg = `<svg class="%s" height="%d" %s>%s%s</svg>`
	return template.HTML(fmt.Sprintf(svg, class, p.height, role, title, p.shapes.String()))
}
