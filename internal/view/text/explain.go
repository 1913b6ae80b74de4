package text

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/diagnosis"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
)

// Topic is what a section of an explanation is about.
type Topic string

// The topics.
const (
	DangerTopic       Topic = "danger"
	EvictionTopic     Topic = "eviction"
	DiskEvictionTopic Topic = "disk-eviction"
	OverageTopic      Topic = "overage"
	FullnessTopic     Topic = "fullness"
	CapacityTopic     Topic = "capacity"
	CostTopic         Topic = "cost"
	SystemTopic       Topic = "system"
)

// Section is one part of the explanation of a node.
type Section struct {
	Topic Topic
	Title string
	Tone  terminal.Tone
	// Overage is the figure that an OverageTopic explains.
	Overage *diagnosis.Overage
	terminal.Document
}

// explainPage is the explanation of a node as it is being written.
type explainPage struct {
	*diagnosis.Result
	sections []*Section
}

// WriteExplain writes the sections of Explain under the node's name.
func WriteExplain(w io.Writer, result *diagnosis.Result, style terminal.Style) error {
	var out strings.Builder
	facts := terminal.Escape(strings.Join(NodeFacts(result), ", "))
	out.WriteString(style.Paint(terminal.Bold, result.Name) + "  " + facts + "\n")
	for _, section := range Explain(result) {
		out.WriteString("\n" + style.Paint(section.Tone, section.Title) + "\n")
		for _, block := range section.Blocks {
			out.WriteString(block.Render(style))
		}
		if section.Topic == EvictionTopic && len(result.Shortlist.Pods) < len(result.Pods) {
			out.WriteString(terminal.Wrap(indent, fmt.Sprintf("-o json lists all %d pods.", len(result.Pods))))
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// Explain explains a node. Whether it is in danger comes first, then why, and what is harmless last.
func Explain(result *diagnosis.Result) []*Section {
	p := &explainPage{Result: result}
	p.danger()
	for _, order := range []diagnosis.Order{p.Shortlist, p.DiskShortlist} {
		if len(order.Pods) > 0 {
			p.sections = append(p.sections, EvictionOrder(order))
		}
	}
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
	p.cost()
	for _, overage := range result.Over100 {
		if overage.Harmless {
			p.harmlessOverage(&overage)
		}
	}
	return p.sections
}

// NodeFacts says what a node is, in a few phrases.
func NodeFacts(node *diagnosis.Result) []string {
	state := strings.ReplaceAll(node.State().String(), "_", " ")
	facts := []string{"pool " + node.Pool, node.InstanceType, node.Zone, node.KubeletVersion, state}
	return slices.DeleteFunc(facts, func(fact string) bool { return fact == "" })
}

// heading starts a section.
func (p *explainPage) heading(topic Topic, title string) {
	p.sections = append(p.sections, &Section{Topic: topic, Title: title, Tone: terminal.Bold})
}

func (p *explainPage) section() *Section { return p.sections[len(p.sections)-1] }

func (p *explainPage) paragraph(text string) {
	p.section().Add(terminal.Block{Kind: terminal.ParagraphBlock, Text: text, Indent: indent})
}

func (p *explainPage) table(table *terminal.Table) { p.section().Table(table) }

func (p *explainPage) fullness() {
	p.heading(FullnessTopic, "How full it is")
	table := &terminal.Table{Indent: indent}
	var blank terminal.Cell
	table.Row(blank, blank, blank, terminal.Right("of allocatable"), terminal.Right("of capacity"))
	for _, account := range p.Accounts {
		for _, measure := range []diagnosis.Measure{diagnosis.Requested, diagnosis.Limit, diagnosis.Usage} {
			figure := account.Amount(measure)
			if figure.Value == 0 && !account.Resource.IsMetered() {
				continue
			}
			ofAllocatable := terminal.Right(account.Ratio(measure, diagnosis.OfAllocatable).String())
			if p.IsOver100(account.Resource, measure) {
				ofAllocatable.Tone = terminal.Warning
			}
			table.Row(
				terminal.Left(string(account.Resource)),
				terminal.Left(string(measure)),
				terminal.Right(figure.Human(account.Resource)),
				ofAllocatable,
				terminal.Right(account.Ratio(measure, diagnosis.OfCapacity).String()),
			)
		}
	}
	p.table(table)
	if len(p.Over100) == 0 {
		p.paragraph("No known figure is over 100%.")
	}
}
