package html

import (
	"net/url"
	"slices"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/breakdown"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/diagnosis"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
	"github.com/capacity-exporter/capacity-exporter/internal/view/text"
)

// Cluster is the verdict on a cluster, and what the tables under it share.
type Cluster struct {
	*Frame
	Summary *breakdown.Result
	// Resources is those that the visitor can switch to.
	Resources []amount.Resource
}

// Urgent is the first few of the nodes that are in danger or close to it.
func (c *Cluster) Urgent() []*diagnosis.Node {
	return c.Summary.Urgent[:min(len(c.Summary.Urgent), text.MostNamed)]
}

// MoreUrgent counts the others.
func (c *Cluster) MoreUrgent() int { return len(c.Summary.Urgent) - len(c.Urgent()) }

// MoreQueues counts the sets of waiting pods that are not named.
func (c *Cluster) MoreQueues() int { return max(len(c.Summary.Queues)-text.MostNamed, 0) }

// Totals is the whole cluster's cpu and memory.
func (c *Cluster) Totals() []*breakdown.Line {
	return []*breakdown.Line{c.Summary.Total.Line(amount.CPU), c.Summary.Total.Line(amount.Memory)}
}

// NodesPage is the front page. Holders is the first few namespaces, or nil.
type NodesPage struct {
	*Cluster
	Nodes   *breakdown.Page
	Holders *breakdown.Page
}

func (*NodesPage) template() string { return "nodes.html" }

// HoldersPage lists the namespaces or the teams.
type HoldersPage struct {
	*Cluster
	Holders *breakdown.Page
}

func (*HoldersPage) template() string { return "holders.html" }

// WithNodes pairs the cluster with one of its tables, for a template takes one argument.
func (c *Cluster) WithNodes(nodes *breakdown.Page) *NodesPage {
	return &NodesPage{Cluster: c, Nodes: nodes}
}

// WithHolders is as WithNodes.
func (c *Cluster) WithHolders(holders *breakdown.Page) *HoldersPage {
	return &HoldersPage{Cluster: c, Holders: holders}
}

// Title names the rows.
func (p *HoldersPage) Title() string { return p.view().title() }

// RowsAndTotal ends with the total, which has no name, if there is one.
func (p *HoldersPage) RowsAndTotal() []breakdown.Row {
	if p.Holders.Total == nil {
		return p.Holders.Rows
	}
	return append(slices.Clip(p.Holders.Rows), *p.Holders.Total)
}

// AllLink leads from the first few rows to them all. It is empty where they are all shown, or paged.
func (p *HoldersPage) AllLink() string {
	if p.Saved() || p.Address.View == p.view() {
		return ""
	}
	return p.Address.linkTo(p.view())
}

func (p *HoldersPage) view() View {
	if p.Holders.By == breakdown.ByTeam {
		return TeamsView
	}
	return NamespacesView
}

// Choice is a row of links, of which one is the present value of a parameter.
type Choice struct {
	Label string
	Links []Link
}

// Choices lists what the visitor can switch.
func (c *Cluster) Choices() []Choice {
	const mostResources = 12
	a := c.Address
	resources := c.Resources[:min(len(c.Resources), mostResources)]
	choices := []Choice{
		{"Resource", linksFor(a, "resource", resources, a.Resource, resourceTitle)},
		{"Percent of", linksFor(a, "basis", bases(), a.Basis, nil)},
	}
	if a.View == NodesView {
		choices = append(choices, Choice{"Group by", linksFor(a, "by", c.groupings(a.View), a.By, groupingName)})
	}
	sorts := a.View.sorts()
	if c.Summary.Money == nil {
		sorts = slices.DeleteFunc(sorts, func(column breakdown.Column) bool { return column == breakdown.Cost })
	}
	return append(choices, Choice{"Sort by", linksFor(a, "sort", sorts, a.Column, nil)})
}

func linksFor[T ~string](a *Address, parameter string, values []T, current T, name func(T) string) []Link {
	links := make([]Link, len(values))
	for i, value := range values {
		links[i] = Link{Text: string(value), Href: a.With(parameter, string(value)), Current: value == current}
		if name != nil {
			links[i].Text = name(value)
		}
	}
	return links
}

func groupingName(by breakdown.Grouping) string {
	if by == breakdown.ByInstanceType {
		return "instance type"
	}
	return by.Label()
}

// Pager is the links around one page of rows.
type Pager struct {
	breakdown.Paging
	Rows, Previous, Next string
}

// Pager has no links in a saved report.
func (c *Cluster) Pager(paging breakdown.Paging, rows string) Pager {
	p := Pager{Paging: paging, Rows: strings.ToLower(rows)}
	if !c.Saved() && paging.Page > 1 {
		p.Previous = c.Address.WithPage(paging.Page - 1)
	}
	if !c.Saved() && paging.Page < paging.Pages {
		p.Next = c.Address.WithPage(paging.Page + 1)
	}
	return p
}

// NodePage is all that explain says of a node.
type NodePage struct {
	*Frame
	Node *diagnosis.Result
	// NamesPods says that Node has not had its pods hidden.
	NamesPods bool
}

func (*NodePage) template() string { return "node.html" }

// Sections ends with every pod, unless the few to look at first were all of them.
func (p *NodePage) Sections() []*text.Section {
	sections := text.Explain(p.Node, true)
	if len(p.Node.Shortlist.Pods) < len(p.Node.Pods) {
		sections = append(sections, text.EvictionOrder(p.Node.MemoryOrder()))
	}
	return sections
}

// Drawn is the resources that are worth a bar: cpu, memory and what pods ask for.
func (p *NodePage) Drawn() []diagnosis.Account {
	return slices.DeleteFunc(slices.Clone(p.Node.Accounts), func(a diagnosis.Account) bool {
		return !a.Resource.IsMetered() && a.Requested.Value == 0
	})
}

// Metered is the resources whose usage is known for the system alone.
func (p *NodePage) Metered() []diagnosis.Account {
	return slices.DeleteFunc(p.Drawn(), func(a diagnosis.Account) bool { return !a.SystemUsage.Known })
}

// FitPage is the form, with the answer or the fault of what it was last sent.
type FitPage struct {
	*Frame
	// Classes names those of the configuration, as POOL/CLASS.
	Classes []string
	Answer  *fit.Answer
	// Hint is about a question that was answered, but may not be the one that was meant.
	Fault, Hint string
	// Disguise has the words for each node or pod that the page may not name.
	Disguise func(name string) string
}

func (*FitPage) template() string { return "fit.html" }

// Document is the answer as the fit command words it.
func (p *FitPage) Document() *terminal.Document {
	d := text.FitDocument(p.Answer, text.FitOptions{NoFlags: true})
	if !p.Has(NodeView) {
		d.Blocks = slices.DeleteFunc(d.Blocks, listsNodes)
	}
	d.ReplaceWords(p.Disguise)
	for _, block := range d.Blocks {
		if listsNodes(block) {
			for _, row := range block.Table.Rows()[1:] {
				row[0].Link = "?node=" + url.QueryEscape(row[0].Text)
			}
		}
	}
	return d
}

func listsNodes(block terminal.Block) bool {
	return block.Table != nil && block.Table.Rows()[0][0].Text == "NODE"
}
