package text

import (
	"fmt"
	"slices"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/diagnosis"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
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
	// isLong adds the evidence for what is in order.
	isLong bool
}

// ExplainDocument has the sections of Explain under the node's name.
func ExplainDocument(result *diagnosis.Result, isLong bool) *terminal.Document {
	d := &terminal.Document{}
	d.Heading(terminal.Bold, result.Name+": "+strings.Join(NodeFacts(result), ", "))
	for _, section := range Explain(result, isLong) {
		d.Gap()
		d.Heading(section.Tone, section.Title)
		d.Add(section.Blocks...)
		if section.Topic == EvictionTopic && len(result.Shortlist.Pods) < len(result.Pods) {
			text := fmt.Sprintf("-o json lists all %d pods.", len(result.Pods))
			d.Add(terminal.Block{Kind: terminal.ParagraphBlock, Text: text, Indent: indent})
		}
	}
	if !isLong {
		d.Gap()
		more := "--long adds every margin and the system's usage."
		if result.Cost != nil {
			more = "--long adds every margin, the system's usage and the cost."
		}
		d.Paragraphs(more)
	}
	return d
}

// Explain explains a node. Whether it is in danger and why it reads over 100% come first, and then the evidence.
func Explain(result *diagnosis.Result, isLong bool) []*Section {
	p := &explainPage{Result: result, isLong: isLong}
	p.danger()
	// Usage is what brings most people here.
	overages := slices.SortedStableFunc(slices.Values(result.Over100), func(a, b diagnosis.Overage) int {
		return urgencyOf(b) - urgencyOf(a)
	})
	for _, overage := range overages {
		if overage.Harmless {
			p.harmlessOverage(&overage)
		} else {
			p.overage(&overage)
		}
	}
	for _, order := range []diagnosis.Order{p.Shortlist, p.DiskShortlist} {
		if len(order.Pods) > 0 {
			p.sections = append(p.sections, EvictionOrder(order))
		}
	}
	p.fullness()
	p.peculiarities()
	p.capacityBreakdown()
	p.paragraph(describeReservation(result.Reservation))
	isOverItsShare := func(a diagnosis.Account) bool {
		return a.SystemRatio().Value > 1 || a.Usage.Known && a.PodUsage.Known && !a.SystemUsage.Known
	}
	if isLong || slices.ContainsFunc(p.Accounts, isOverItsShare) {
		p.systemUsage()
	}
	if isLong {
		p.cost()
	}
	return p.sections
}

func urgencyOf(overage diagnosis.Overage) int {
	switch {
	case !overage.Harmless:
		return 2
	case overage.Measure == diagnosis.Usage:
		return 1
	}
	return 0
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
				terminal.Right(termOf(account.Resource, figure)),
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

// termOf is SumTerm for a figure that may be unknown.
func termOf(resource amount.Resource, figure amount.Optional) string {
	if !figure.Known {
		return amount.Unknown
	}
	return SumTerm(resource, figure.Value)
}
