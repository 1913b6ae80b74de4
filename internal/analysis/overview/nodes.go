package overview

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/cost"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/diagnosis"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// Grouping says which nodes are shown together. Any other than these is LabelPrefix and a node label's key.
type Grouping string

// The groupings.
const (
	ByPool         Grouping = "pool"
	ByZone         Grouping = "zone"
	ByInstanceType Grouping = "instance-type"
	Ungrouped      Grouping = "none"
	LabelPrefix             = "node-label:"
)

// leastPerGroup is how many of its nodes a group shows, however many groups share the page.
const leastPerGroup = 4

func (g Grouping) groupOf(node *ledger.NodeBooks) string {
	switch g {
	case ByPool:
		return node.Pool
	case ByZone:
		return cmp.Or(node.Zone, ledger.NoLabel)
	case ByInstanceType:
		return cmp.Or(node.InstanceType, ledger.NoLabel)
	case Ungrouped:
		return "all nodes"
	}
	return cmp.Or(node.Labels.ValueOrNone(strings.TrimPrefix(string(g), LabelPrefix)), `""`)
}

// Nodes is one page of groups, each with its first nodes.
type Nodes struct {
	Options
	Groups []Group
	// Paging counts groups if there are several, and otherwise the nodes of the only one.
	Paging     Paging
	PagesNodes bool
}

// Group is a set of nodes. Its figures cover them all, whatever the search.
type Group struct {
	Name string
	// Virtual marks the group of the virtual nodes, whose size is made up.
	Virtual bool
	Counts  Counts
	Sum     diagnosis.Resource
	// Cost is set for a pool only.
	Cost amount.Cost
	// Nodes is those on this page, of the Matching that have the resource and match the search.
	Nodes    []Node
	Matching int

	matching []ranked[*ledger.NodeBooks]
}

// Node is one resource of a node, and its condition.
type Node struct {
	Name     string
	State    diagnosis.State
	Danger   diagnosis.Danger
	Fargate  bool
	Resource diagnosis.Resource
	// Over100 says why figures of the resource are over allocatable.
	Over100 []diagnosis.Reason
}

// UnknownGroupError says that Options.Group names none.
type UnknownGroupError struct{ Options }

func (e *UnknownGroupError) Error() string {
	return fmt.Sprintf("there is no group %q of nodes by %s", e.Group, e.By)
}

// ListNodes groups, orders and pages the nodes.
func ListNodes(view *state.View, options Options) (*Nodes, error) {
	if err := checkResource(view, options.Resource); err != nil {
		return nil, err
	}
	sums, virtual := sumsOf(view.Books, options.By)
	var groups []ranked[Group]
	exists := options.Group == ""
	for _, sum := range sums {
		if options.Group != "" && sum.Name != options.Group {
			continue
		}
		exists = true
		group := options.groupOf(sum)
		isEmptyPool := len(sum.Nodes) == 0 && options.Resource.IsMetered() && options.matches(sum.Name)
		if sum == virtual {
			group.row.Virtual, group.rank = true, rank{first: -1}
		}
		if group.row.Matching > 0 || isEmptyPool {
			groups = append(groups, group)
		}
	}
	if !exists {
		return nil, &UnknownGroupError{options}
	}
	sortRanked(groups)
	return options.page(groups), nil
}

// sumsOf lists the groups in order of name, and then that of the virtual nodes, if there are any.
func sumsOf(books *ledger.Books, by Grouping) (sums []*ledger.PoolBooks, virtual *ledger.PoolBooks) {
	members := map[string][]*ledger.NodeBooks{}
	var virtualNodes []*ledger.NodeBooks
	for _, node := range books.Nodes {
		switch {
		case node.Virtual:
			virtualNodes = append(virtualNodes, node)
		case by != ByPool:
			name := by.groupOf(node)
			members[name] = append(members[name], node)
		}
	}
	if by == ByPool {
		sums = slices.Clone(books.Pools)
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		sums = append(sums, ledger.Sum(name, members[name]))
	}
	if len(virtualNodes) > 0 {
		virtual = ledger.Sum(ledger.VirtualPool, virtualNodes)
		sums = append(sums, virtual)
	}
	return sums, virtual
}

// groupOf ranks a group by its own figures, but as urgent as its most urgent node.
func (o *Options) groupOf(sum *ledger.PoolBooks) ranked[Group] {
	account := accountOf(sum.Accounts, o.Resource)
	group := Group{Name: sum.Name, Counts: countsOf(sum.Nodes), Sum: diagnosis.ResourceOf(account, nil)}
	if o.By == ByPool {
		group.Cost = cost.PriceOfNodes(sum.Nodes)
	}
	gravest := 0
	group.matching = make([]ranked[*ledger.NodeBooks], 0, len(sum.Nodes))
	for _, node := range sum.Nodes {
		hasResource := o.Resource.IsMetered() || node.Accounts.Of(o.Resource) != nil
		matches := o.matches(sum.Name) || !o.OmitNodes && o.matches(node.Name, node.Pool, node.Zone, node.InstanceType)
		if !hasResource || !matches {
			continue
		}
		place := o.rankOf(accountOf(node.Accounts, o.Resource), urgency(node))
		group.matching = append(group.matching, ranked[*ledger.NodeBooks]{row: node, rank: place})
		gravest = max(gravest, urgency(node))
	}
	group.Matching = len(group.matching)
	return ranked[Group]{row: group, rank: o.rankOf(account, gravest)}
}

func (o *Options) page(groups []ranked[Group]) *Nodes {
	result := &Nodes{Options: *o, PagesNodes: len(groups) == 1 && !o.OmitNodes}
	nodePage := o.Page
	if !result.PagesNodes {
		groups, result.Paging = pageOf(groups, o.Page, o.PageSize/leastPerGroup)
		nodePage = 1
	}
	size := sharePerGroup(groups, o.PageSize)
	for _, entry := range groups {
		group := entry.row
		if o.OmitNodes {
			group.matching, group.Matching = nil, 0
		}
		sortRanked(group.matching)
		shown, paging := pageOf(group.matching, nodePage, size)
		if result.PagesNodes {
			result.Paging = paging
		}
		for _, node := range shown {
			group.Nodes = append(group.Nodes, nodeOf(node.row, o.Resource))
		}
		result.Groups = append(result.Groups, group)
	}
	return result
}

// sharePerGroup is the most nodes that each group can show within the page's size. What small groups leave
// goes to the large ones.
func sharePerGroup(groups []ranked[Group], pageSize int) int {
	for share := pageSize; share > leastPerGroup; share-- {
		shown := 0
		for i := range groups {
			shown += min(groups[i].row.Matching, share)
		}
		if shown <= pageSize {
			return share
		}
	}
	return leastPerGroup
}

func nodeOf(node *ledger.NodeBooks, resource amount.Resource) Node {
	row := Node{
		Name: node.Name, State: node.State(), Danger: diagnosis.DangerOf(node), Fargate: node.Fargate,
		Resource: diagnosis.ResourceOf(accountOf(node.Accounts, resource), node.Overages),
	}
	for _, overage := range node.Overages {
		if overage.Resource == resource {
			row.Over100 = append(row.Over100, overage.Reason)
		}
	}
	return row
}
