package ledger

import (
	"cmp"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// Known says which sources can be believed. The books leave out what rests on the others.
type Known struct{ Nodes, Pods, Quotas bool }

// Books is a consistent snapshot of a ledger, with every list in order of name. It never changes.
type Books struct {
	Known Known
	Nodes []*NodeBooks
	// Pools leaves out the virtual nodes.
	Pools []*PoolBooks
	// ScalingGroups has every group whose limits were read, Karpenter's first.
	ScalingGroups []*ScalingGroup
	Holdings      []Holding
	Queues        []Queue
	Quotas        []*Quota
	// priorityClasses is what the pods that name a PriorityClass ask for, in each namespace.
	priorityClasses map[priorityKey][]Demand

	// The Ready nodes and the running pods that have no reading.
	UnmeteredNodes, UnmeteredPods int64
	// UnreadKubelets counts the Ready nodes whose kubelet's settings we lack, and UnreadStats those whose stats.
	UnreadKubelets, UnreadStats int64
	HasKarpenterNodes           bool
}

// Books takes a snapshot. Its cost follows nodes, pools and namespaces, not pods.
func (l *Ledger) Books(known Known) *Books {
	if l.books != nil && l.books.Known == known {
		return l.books
	}
	books := &Books{Known: known}
	if known.Nodes {
		books.Nodes = make([]*NodeBooks, 0, len(l.nodes))
		for _, entry := range l.nodesInOrder() {
			node := l.nodeBooks(entry, podKnowledge{listed: known.Pods, metered: l.podsReported > 0})
			books.Nodes = append(books.Nodes, node)
			books.UnmeteredPods += node.PodsExpected - node.PodsReported
			books.HasKarpenterNodes = books.HasKarpenterNodes || node.autoscaled == AutoscaledTrue
			if node.Ready && !entry.metered {
				books.UnmeteredNodes++
			}
			if node.Ready && entry.kubelet == nil {
				books.UnreadKubelets++
			}
			if node.Ready && entry.stats == nil {
				books.UnreadStats++
			}
		}
		books.ScalingGroups = l.scalingGroups(books.Nodes)
		books.Pools = l.poolBooks(books.Nodes, books.ScalingGroups)
	}
	if known.Nodes && known.Pods {
		books.Holdings = l.namespaceHoldings()
	}
	if known.Pods {
		books.Queues, books.priorityClasses = l.queueBooks(), l.priorityClassBooks()
	}
	if known.Quotas {
		books.Quotas = l.quotaBooks()
	}
	l.books = books
	return books
}

// Node finds a node by name, or nil.
func (b *Books) Node(name string) *NodeBooks {
	at, found := slices.BinarySearchFunc(
		b.Nodes,
		name,
		func(node *NodeBooks, name string) int { return cmp.Compare(node.Name, name) },
	)
	if !found {
		return nil
	}
	return b.Nodes[at]
}

func (l *Ledger) nodesInOrder() []*nodeEntry {
	if l.inOrder == nil {
		for _, entry := range l.nodes {
			if entry.node != nil {
				l.inOrder = append(l.inOrder, entry)
			}
		}
		slices.SortFunc(l.inOrder, func(a, b *nodeEntry) int { return cmp.Compare(a.name, b.name) })
	}
	return l.inOrder
}

func (t *tally) demand(resource amount.Resource) Demand {
	line := t.line(resource)
	return Demand{
		Resource: resource, Requested: amount.Some(line.requested.Value()), Usage: t.usage(resource),
		Limit:   amount.Optional{Value: line.limit.Value(), Known: resource != amount.Pods},
		Claimed: line.claimed.Value(),
	}
}

// demands always has cpu and memory, which a pod uses whether or not it asks for them.
func (t *tally) demands() []Demand {
	resources := t.resources(append(make([]amount.Resource, 0, 8), meteredResources[:]...)...)
	demands := make([]Demand, len(resources))
	for i, resource := range resources {
		demands[i] = t.demand(resource)
	}
	return demands
}
