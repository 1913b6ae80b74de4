// Package ledger keeps the books: it takes nodes, pods and readings in any
// order, and computes every amount once, in integers. It is pure: it reads no
// clock and does no I/O.
package ledger

import (
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/reservation"
)

// Ledger holds a cluster's nodes and pods with running totals. It is not safe for concurrent use.
type Ledger struct {
	rules       Rules
	autoscalers autoscalers

	nodes      map[string]*nodeEntry
	namespaces map[string]*namespace
	holdings   map[holdingKey]*tally
	queues     map[queueKey]*queue
	// priorityClasses totals the pods that name a PriorityClass, and nominees holds the nominated ones by node.
	priorityClasses map[priorityKey]*tally
	nominees        map[string][]*podEntry
	quotas          map[quotaKey]*Quota
	shapes          shapeCache
	packings        packings

	// listing and poll number the complete passes over pods and their readings,
	// so that what a pass did not mention can be swept away after it.
	listing, poll uint8
	// oldestSample is at most the time of every reading held.
	oldestSample int64
	podsReported int

	// books is the last snapshot, and nil once anything has changed.
	books *Books
	// inOrder is the entries that have a node, by name, and nil once that set has changed.
	inOrder []*nodeEntry
	// quotasInOrder is nil once quotas has changed.
	quotasInOrder []*Quota
}

// nodeEntry is what is booked under a node name. Pods may arrive before their node and outlive it.
type nodeEntry struct {
	name       string
	node       *Node
	pool       string
	autoscaled Autoscaled
	boundPods  []*podEntry
	tally
	priorities   []priorityCount
	hiddenMemory amount.Total

	sample  sample
	metered bool
	// fromAdapter is that of the node's last Reading.
	fromAdapter bool
	kubelet     *reservation.KubeletSettings
	stats       *nodeStats

	// price is the one at which the pods are booked.
	price *NodePrice

	explanation *reservation.Explanation
	books       *NodeBooks
	// booksKnowledge is what books was computed with.
	booksKnowledge podKnowledge
}

// New returns an empty ledger.
func New(rules Rules) *Ledger {
	return &Ledger{
		rules: rules, nodes: map[string]*nodeEntry{}, namespaces: map[string]*namespace{},
		holdings: map[holdingKey]*tally{}, queues: map[queueKey]*queue{},
		packings:        packings{byPool: map[string]Packing{}, changed: map[string]bool{}},
		priorityClasses: map[priorityKey]*tally{}, nominees: map[string][]*podEntry{}, quotas: map[quotaKey]*Quota{},
	}
}

// SetRules regroups and re-explains every node.
func (l *Ledger) SetRules(rules Rules) {
	l.books = nil
	l.rules = rules
	for _, entry := range l.nodes {
		l.setNode(entry, entry.node)
	}
}

// PutNode adds or replaces a node.
func (l *Ledger) PutNode(node *Node) {
	l.books = nil
	l.setNode(l.ensureNodeEntry(node.Name), node)
}

// RemoveNode takes a node out of the books. Its pods count again if it returns.
func (l *Ledger) RemoveNode(name string) {
	l.books = nil
	l.setNode(l.ensureNodeEntry(name), nil)
}

// ReplaceNodes makes these the only nodes.
func (l *Ledger) ReplaceNodes(nodes []*Node) {
	l.books = nil
	listed := make(map[string]bool, len(nodes))
	for _, node := range nodes {
		listed[node.Name] = true
		l.setNode(l.ensureNodeEntry(node.Name), node)
	}
	for name, entry := range l.nodes {
		if !listed[name] {
			l.setNode(entry, nil)
		}
	}
}

// SetKubelet records a node's kubelet settings, or forgets them if they are nil.
func (l *Ledger) SetKubelet(node string, settings *reservation.KubeletSettings) {
	l.books = nil
	if entry := l.nodes[node]; entry != nil && entry.node != nil {
		entry.kubelet, entry.explanation, entry.books = settings, nil, nil
	}
}

func (l *Ledger) ensureNodeEntry(name string) *nodeEntry {
	entry := l.nodes[name]
	if entry == nil {
		entry = &nodeEntry{name: name}
		l.nodes[name] = entry
	}
	return entry
}

// setNode sets or clears the node of an entry, and moves its pods to the right pool.
func (l *Ledger) setNode(entry *nodeEntry, node *Node) {
	pool := ""
	if node != nil {
		pool, entry.autoscaled = l.rules.poolOf(node), autoscaledByLabels(node.Labels)
	}
	l.packings.changed[entry.pool], l.packings.changed[pool] = true, true
	if pool != entry.pool {
		for _, pod := range entry.boundPods {
			l.bookHolding(entry.pool, pod, out)
			l.bookHolding(pool, pod, in)
		}
	}
	if (node == nil) != (entry.node == nil) {
		l.inOrder = nil
	}
	// A new machine with the same name must not keep the old one's usage or kubelet settings.
	if node == nil || entry.node != nil && entry.node.Created != node.Created {
		entry.metered, entry.kubelet, entry.stats = false, nil, nil
	}
	entry.node, entry.pool, entry.explanation, entry.books = node, pool, nil, nil
	if node == nil {
		l.reprice(entry)
	}
	l.dropIfEmpty(entry)
}

func (l *Ledger) dropIfEmpty(entry *nodeEntry) {
	if entry.node == nil && len(entry.boundPods) == 0 {
		delete(l.nodes, entry.name)
	}
}
