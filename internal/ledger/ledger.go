// Package ledger keeps the books: it takes nodes, pods and readings in any
// order, and computes every amount once, in integers. It is pure: it reads no
// clock and does no I/O.
package ledger

import "github.com/capacity-exporter/capacity-exporter/reservation"

// Ledger holds a cluster's nodes and pods with running totals. It is not safe for concurrent use.
type Ledger struct {
	rules Rules

	slots      map[string]*slot
	namespaces map[string]*namespace
	holdings   map[holdingKey]*tally
	queues     map[queueKey]*queue
	// priorityClasses totals the pods that name a PriorityClass, and nominees holds the nominated ones by node.
	priorityClasses map[priorityKey]*tally
	nominees        map[string][]*podEntry
	quotas          map[quotaKey]*Quota
	shapes          shapeCache

	// listing and poll number the complete passes over pods and their readings,
	// so that what a pass did not mention can be swept away after it.
	listing, poll uint8
	// oldestSample is at most the time of every reading held.
	oldestSample int64
	podsReported int

	// books is the last snapshot, and nil once anything has changed.
	books *Books
	// inOrder is the slots that have a node, by name, and nil once that set has changed.
	inOrder []*slot
	// quotasInOrder is nil once quotas has changed.
	quotasInOrder []*Quota
}

// slot is the place of a node name. Pods may arrive before their node and outlive it.
type slot struct {
	name    string
	node    *Node
	pool    string
	entries []*podEntry
	tally
	priorities []priorityCount

	sample  sample
	metered bool
	kubelet *reservation.KubeletSettings

	explanation *reservation.Explanation
	books       *NodeBooks
	// booksKnowledge is what books was computed with.
	booksKnowledge podKnowledge
}

// New returns an empty ledger.
func New(rules Rules) *Ledger {
	return &Ledger{
		rules: rules, slots: map[string]*slot{}, namespaces: map[string]*namespace{},
		holdings: map[holdingKey]*tally{}, queues: map[queueKey]*queue{},
		priorityClasses: map[priorityKey]*tally{}, nominees: map[string][]*podEntry{}, quotas: map[quotaKey]*Quota{},
	}
}

// SetRules regroups and re-explains every node.
func (l *Ledger) SetRules(rules Rules) {
	l.books = nil
	l.rules = rules
	for _, s := range l.slots {
		l.seat(s, s.node)
	}
}

// PutNode adds or replaces a node.
func (l *Ledger) PutNode(node *Node) {
	l.books = nil
	l.seat(l.slot(node.Name), node)
}

// RemoveNode takes a node out of the books. Its pods count again if it returns.
func (l *Ledger) RemoveNode(name string) {
	l.books = nil
	l.seat(l.slot(name), nil)
}

// ReplaceNodes makes these the only nodes.
func (l *Ledger) ReplaceNodes(nodes []*Node) {
	l.books = nil
	listed := make(map[string]bool, len(nodes))
	for _, node := range nodes {
		listed[node.Name] = true
		l.seat(l.slot(node.Name), node)
	}
	for name, s := range l.slots {
		if !listed[name] {
			l.seat(s, nil)
		}
	}
}

// SetKubelet records a node's kubelet settings, or forgets them if they are nil.
func (l *Ledger) SetKubelet(node string, settings *reservation.KubeletSettings) {
	l.books = nil
	if s := l.slots[node]; s != nil && s.node != nil {
		s.kubelet, s.explanation, s.books = settings, nil, nil
	}
}

func (l *Ledger) slot(name string) *slot {
	s := l.slots[name]
	if s == nil {
		s = &slot{name: name}
		l.slots[name] = s
	}
	return s
}

// seat puts a node in its slot, or empties the slot, and moves its pods to the right pool.
func (l *Ledger) seat(s *slot, node *Node) {
	pool := ""
	if node != nil {
		pool = l.rules.poolOf(node.Labels)
	}
	if pool != s.pool {
		for _, pod := range s.entries {
			l.bookHolding(s.pool, pod, out)
			l.bookHolding(pool, pod, in)
		}
	}
	if (node == nil) != (s.node == nil) {
		l.inOrder = nil
	}
	// Another machine under the same name inherits nothing.
	if node == nil || s.node != nil && s.node.Created != node.Created {
		s.metered, s.kubelet = false, nil
	}
	s.node, s.pool, s.explanation, s.books = node, pool, nil, nil
	l.dropIfEmpty(s)
}

func (l *Ledger) dropIfEmpty(s *slot) {
	if s.node == nil && len(s.entries) == 0 {
		delete(l.slots, s.name)
	}
}
