package breakdown

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// PageOptions asks for some of the rows, with one resource. The caller has checked By, Basis and the Column.
type PageOptions struct {
	By    Grouping
	Basis Basis
	Order
	// Search keeps the rows with this text in a name, in any case.
	Search string
	// Page counts from 1, and has about PageSize rows.
	Page, PageSize int
	// Group, if it is set, keeps one group of nodes.
	Group string
	// OmitNodes keeps only the groups, and searches only their names.
	OmitNodes bool
}

// Page is some groups of nodes, or some sets of pods.
type Page struct {
	PageOptions
	Groups []Group
	Rows   []Row
	// Total, which may be nil, is of all the sets of pods, whatever the search.
	Total *Row
	// Paging counts the Rows, or the Groups or, with PagesNodes, the nodes of the only group.
	Paging     Paging
	PagesNodes bool
}

// Group is a set of nodes. Its figures cover them all, whatever the search.
type Group struct {
	*Row
	// Members is those on this page, of the Matching that have the resource and match the search.
	Members  []Row
	Matching int

	shown []*ledger.NodeBooks
}

// Paging says which of the rows a page has: First to Last of Total, counting from 1.
type Paging struct{ Page, Pages, First, Last, Total int }

// ErrNoGroup says that PageOptions.Group names none.
var ErrNoGroup = errors.New("there is no group")

// leastPerGroup is how many of its nodes a group shows, however many groups share the page.
const leastPerGroup = 4

// NewPage groups nodes, or else lists ByNamespace or ByTeam. It reads only the ledger's running totals, so its
// cost follows nodes and namespaces, not pods, and it knows nothing that /metrics does not.
func NewPage(view *state.View, options PageOptions) (*Page, error) {
	if !slices.Contains(Resources(view), options.Resource) {
		return nil, fmt.Errorf("resource: no node has %q", options.Resource)
	}
	b := newBuilder(view, Options{By: options.By, Basis: options.Basis})
	b.only = options.Resource
	if b.GroupsNodes() {
		return options.pageOfGroups(b)
	}
	rows, total := b.holdingRows()
	page := options.PageOf(slices.DeleteFunc(rows, func(row Row) bool {
		holdsNone := !options.Resource.IsMetered() && row.Line(options.Resource).Requested.Value == 0
		return holdsNone || !options.matches(row.Name(options.By))
	}))
	page.Total = &total
	return page, nil
}

// PageOf orders sets of pods, and keeps one page of them.
func (o PageOptions) PageOf(rows []Row) *Page {
	page := &Page{PageOptions: o}
	page.Rows, page.Paging = cut(o.sorted(rows, o.By.impliedKeys()), o.Page, o.PageSize)
	return page
}

func (o PageOptions) pageOfGroups(b *builder) (*Page, error) {
	all := selectPools(b.view.Books, nil)
	sets := b.realNodeSets(all)
	if len(all.virtualNodes) > 0 {
		virtual := &nodeSet{names: Row{Virtual: true}, nodes: all.virtualNodes}
		virtual.names.setName(o.By, ledger.VirtualPool)
		sets = append(sets, virtual)
	}
	if o.Group != "" {
		// A label's value may be empty, which an address writes as two quotes.
		sets = slices.DeleteFunc(sets, func(set *nodeSet) bool { return cmp.Or(set.names.Name(o.By), `""`) != o.Group })
		if len(sets) == 0 {
			return nil, fmt.Errorf("%w %q of nodes by %s", ErrNoGroup, o.Group, o.By)
		}
	}
	rows := slices.DeleteFunc(b.nodeRows(sets), func(row Row) bool {
		isEmptyPool := len(row.nodes) == 0 && o.Resource.IsMetered() && o.matches(row.Pool)
		return !isEmptyPool && !slices.ContainsFunc(row.nodes, o.matcherOf(&row))
	})
	rows = o.sorted(rows, b.keys)
	page := &Page{PageOptions: o, PagesNodes: len(rows) == 1 && !o.OmitNodes}
	if !page.PagesNodes {
		rows, page.Paging = cut(rows, o.Page, o.PageSize/leastPerGroup)
	}
	for i := range rows {
		group := Group{Row: &rows[i]}
		if !o.OmitNodes {
			group.shown = o.sortedNodes(group.nodes, o.matcherOf(group.Row))
			group.Matching = len(group.shown)
		}
		page.Groups = append(page.Groups, group)
	}
	page.cutGroups()
	b.keys = ByNode.impliedKeys()
	for i := range page.Groups {
		page.Groups[i].Members = b.nodeRows(b.splitNodes(page.Groups[i].shown))
	}
	return page, nil
}

// sortedNodes orders the nodes that match as their rows would be, without making a row for each of thousands.
func (o PageOptions) sortedNodes(nodes []*ledger.NodeBooks, matches func(*ledger.NodeBooks) bool) []*ledger.NodeBooks {
	nodes = slices.DeleteFunc(slices.Clone(nodes), func(node *ledger.NodeBooks) bool { return !matches(node) })
	row := Row{Lines: make([]Line, 0, 1)}
	rank := func(i int) [2]float64 {
		row.nodes, row.Lines = nodes[i:i+1], row.Lines[:0]
		if account := nodes[i].Accounts.Of(o.Resource); account != nil {
			row.Lines = append(row.Lines, Line{Account: *account, OfNodes: true, basis: o.Basis})
		}
		return o.rank(&row)
	}
	return byRank(nodes, rank, cmp.Compare[int]) // they come in order of name
}

// matcherOf tells which of a group's nodes have the resource and match the search.
func (o PageOptions) matcherOf(group *Row) func(*ledger.NodeBooks) bool {
	groupMatches := o.matches(group.Name(o.By))
	return func(node *ledger.NodeBooks) bool {
		hasResource := o.Resource.IsMetered() || node.Accounts.Of(o.Resource) != nil
		return hasResource &&
			(groupMatches || !o.OmitNodes && o.matches(node.Name, node.Pool, node.Zone, node.InstanceType))
	}
}

func (o PageOptions) matches(names ...string) bool {
	if o.Search == "" {
		return true
	}
	search := strings.ToLower(o.Search)
	return slices.ContainsFunc(names, func(name string) bool { return strings.Contains(strings.ToLower(name), search) })
}

// cutGroups shares the page's size among the groups. What small groups leave goes to the large ones.
func (p *Page) cutGroups() {
	if p.PagesNodes {
		p.Groups[0].shown, p.Paging = cut(p.Groups[0].shown, p.Page, p.PageSize)
		return
	}
	// A node that needs someone is never left out for one that does not, as long as the page has room for it.
	urgent, room := make([]int, len(p.Groups)), p.PageSize
	for _, level := range []ledger.DangerLevel{ledger.DangerYes, ledger.DangerClose} {
		for i, group := range p.Groups {
			for _, node := range group.shown {
				if node.Danger.Level == level && p.Column == Urgency && room > 0 {
					urgent[i], room = urgent[i]+1, room-1
				}
			}
		}
	}
	shownWith := func(share int) (shown int) {
		for i, group := range p.Groups {
			shown += min(group.Matching, max(share, urgent[i]))
		}
		return shown
	}
	share := p.PageSize
	for share > leastPerGroup && shownWith(share) > p.PageSize {
		share--
	}
	for i := range p.Groups {
		p.Groups[i].shown, _ = cut(p.Groups[i].shown, 1, max(share, urgent[i]))
	}
}

// cut gives the last page for one beyond it, for a cluster can shrink under a link.
func cut[T any](rows []T, page, size int) ([]T, Paging) {
	paging := Paging{Total: len(rows), Pages: max((len(rows)+size-1)/size, 1)}
	paging.Page = min(max(page, 1), paging.Pages)
	skipped := (paging.Page - 1) * size
	paging.First, paging.Last = skipped+1, min(skipped+size, len(rows))
	return rows[skipped:paging.Last], paging
}

// Largest is the most that any of the Rows requests or uses.
func (p *Page) Largest() (largest int64) {
	for i := range p.Rows {
		line := p.Rows[i].Line(p.Resource)
		largest = max(largest, line.Requested.Value, line.Usage.Value)
	}
	return largest
}

// HasPartialRows reports whether any of the Rows leaves out a running pod that has no reading.
func (p *Page) HasPartialRows() bool {
	return slices.ContainsFunc(p.Rows, func(row Row) bool { return row.Line(p.Resource).UnusedPartial })
}

// Resources lists cpu, memory and all else that a pool offers or is asked for, in display order.
func Resources(view *state.View) []amount.Resource {
	resources := []amount.Resource{amount.CPU, amount.Memory}
	for _, pool := range view.Books.Pools {
		for i := range pool.Accounts {
			resources = append(resources, pool.Accounts[i].Resource)
		}
	}
	slices.SortFunc(resources, amount.Resource.Compare)
	return slices.Compact(resources)
}
