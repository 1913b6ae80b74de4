package ledger

import (
	"cmp"
	"math"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// Nomination is a pod that waits for room on one node. It holds that room against pods of its priority or lower.
type Nomination struct {
	Namespace, Name string
	Priority        int32
	Requirements    kube.Requirements
}

type priorityKey struct{ namespace, priorityClass string }

// priorityCount is how many of a node's pods have one priority.
type priorityCount struct{ priority, pods int32 }

// bookPriority moves a pod in or out of the totals that follow its priority, and not its usage.
func (l *Ledger) bookPriority(entry *podEntry, sign int64) {
	if entry.PriorityClass != "" {
		// Readings change without passing here, so the pod is booked without its own.
		key := priorityKey{entry.space.name, entry.PriorityClass}
		bookUnder(l.priorityClasses, key, &podEntry{PodShape: entry.PodShape}, sign)
	}
	if entry.boundTo != nil {
		entry.boundTo.countPriority(entry.Priority, int32(sign))
	}
	if entry.NominatedNode != "" {
		l.bookNominee(entry, sign)
	}
}

// countPriority keeps the node's priorities in ascending order.
func (n *nodeEntry) countPriority(priority, sign int32) {
	at, found := slices.BinarySearchFunc(n.priorities, priority, func(c priorityCount, priority int32) int {
		return cmp.Compare(c.priority, priority)
	})
	if !found {
		n.priorities = slices.Insert(n.priorities, at, priorityCount{priority: priority})
	}
	n.priorities[at].pods += sign
	if n.priorities[at].pods == 0 {
		n.priorities = slices.Delete(n.priorities, at, at+1)
	}
}

func (n *nodeEntry) lowestPriority() int32 {
	if len(n.priorities) == 0 {
		return math.MaxInt32
	}
	return n.priorities[0].priority
}

func (l *Ledger) bookNominee(entry *podEntry, sign int64) {
	name := entry.NominatedNode
	nominees := slices.DeleteFunc(l.nominees[name], func(nominee *podEntry) bool { return nominee == entry })
	if sign == in {
		nominees = append(nominees, entry)
	}
	l.nominees[name] = nominees
	if len(nominees) == 0 {
		delete(l.nominees, name)
	}
	if node := l.nodes[name]; node != nil {
		node.books = nil
	}
}

func (l *Ledger) nominations(node string) []Nomination {
	var nominations []Nomination
	for _, entry := range l.nominees[node] {
		nominations = append(nominations, Nomination{entry.space.name, entry.Name, entry.Priority, entry.Requirements})
	}
	slices.SortFunc(nominations, func(a, b Nomination) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return nominations
}

func (l *Ledger) priorityClassBooks() map[priorityKey][]Demand {
	demands := make(map[priorityKey][]Demand, len(l.priorityClasses))
	for key, totals := range l.priorityClasses {
		demands[key] = totals.demands()
	}
	return demands
}

// PriorityClassDemands is what a namespace's pods that name a PriorityClass ask for, with a node or without.
func (b *Books) PriorityClassDemands(namespace, priorityClass string) []Demand {
	return b.priorityClasses[priorityKey{namespace, priorityClass}]
}
