package text

import (
	"io"
	"slices"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/diagnosis"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
)

// explainPage is the explanation of a node as it is being written.
type explainPage struct {
	*diagnosis.Result
	style terminal.Style
	out   strings.Builder
}

// WriteExplain explains a node. Whether it is in danger comes first, then why, and what is harmless last.
func WriteExplain(w io.Writer, result *diagnosis.Result, style terminal.Style) error {
	p := &explainPage{Result: result, style: style}
	p.title()
	p.danger()
	for _, overage := range result.Over100 {
		if !overage.Harmless {
			p.overage(&overage)
		}
	}
	p.fullness()
	p.peculiarities()
	p.capacityBreakdown()
	p.paragraph(describeReservation(result.Reservation))
	p.systemUsage()
	for _, overage := range result.Over100 {
		if overage.Harmless {
			p.harmlessOverage(&overage)
		}
	}
	_, err := io.WriteString(w, p.out.String())
	return err
}

func (p *explainPage) heading(text string) { p.headingIn(terminal.Bold, text) }

func (p *explainPage) headingIn(tone terminal.Tone, text string) {
	p.out.WriteString("\n" + p.style.Paint(tone, text) + "\n")
}

func (p *explainPage) paragraph(text string) { p.out.WriteString(terminal.Wrap(indent, text)) }

func (p *explainPage) table(table *terminal.Table) { p.out.WriteString(table.Render(p.style)) }

func (p *explainPage) title() {
	state := strings.ReplaceAll(p.State.String(), "_", " ")
	facts := []string{"pool " + p.Pool, p.InstanceType, p.Zone, p.KubeletVersion, state}
	facts = slices.DeleteFunc(facts, func(fact string) bool { return fact == "" })
	p.out.WriteString(p.style.Paint(terminal.Bold, p.Node) + "  " + terminal.Escape(strings.Join(facts, ", ")) + "\n")
}

func (p *explainPage) fullness() {
	p.heading("How full it is")
	table := &terminal.Table{Indent: indent}
	var blank terminal.Cell
	table.Row(blank, blank, blank, terminal.Right("of allocatable"), terminal.Right("of capacity"))
	for _, resource := range p.Resources {
		for _, figure := range resource.Figures() {
			if figure.Amount.Value == 0 && !resource.Name.IsMetered() {
				continue
			}
			ofAllocatable := terminal.Right(figure.OfAllocatable.String())
			if figure.Over100 {
				ofAllocatable.Tone = terminal.Warning
			}
			table.Row(
				terminal.Left(string(resource.Name)),
				terminal.Left(string(figure.Measure)),
				terminal.Right(figure.Amount.Human(resource.Name)),
				ofAllocatable,
				terminal.Right(figure.OfCapacity.String()),
			)
		}
	}
	p.table(table)
	if len(p.Over100) == 0 {
		p.paragraph("No known figure is over 100%.")
	}
}
