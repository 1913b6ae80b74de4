package ledger

import (
	"cmp"
	"slices"
	"unique"

	corev1 "k8s.io/api/core/v1"
)

// standing is what a pod's priority means for others.
type standing struct {
	priorityClass string
	// These two are set only while the pod is nominated and not yet bound.
	nominatedNode string
	priority      int32
}

func standingOf(pod *corev1.Pod) unique.Handle[standing] {
	s := standing{priorityClass: pod.Spec.PriorityClassName}
	if pod.Spec.NodeName == "" {
		s.nominatedNode = pod.Status.NominatedNodeName
	}
	if s.nominatedNode != "" && pod.Spec.Priority != nil {
		s.priority = *pod.Spec.Priority
	}
	if s == (standing{}) {
		return unique.Handle[standing]{}
	}
	return unique.Make(s)
}

// Nomination is a pod that waits for room on one node. It holds that room against pods of its priority or lower.
type Nomination struct {
	Namespace, Name string
	Priority        int32
	Claims          Claims
}

type priorityKey struct{ namespace, priorityClass string }

func (l *Ledger) bookStanding(entry *podEntry, sign int64) {
	if entry.standing == (unique.Handle[standing]{}) {
		return
	}
	s := entry.standing.Value()
	if s.priorityClass != "" {
		// Readings come and go without passing here, so the pod is booked without its own.
		bookUnder(l.priorityClasses, priorityKey{entry.space.name, s.priorityClass}, &podEntry{podShape: entry.podShape}, sign)
	}
	if s.nominatedNode == "" {
		return
	}
	nominees := slices.DeleteFunc(l.nominees[s.nominatedNode], func(nominee *podEntry) bool { return nominee == entry })
	if sign == in {
		nominees = append(nominees, entry)
	}
	if l.nominees[s.nominatedNode] = nominees; len(nominees) == 0 {
		delete(l.nominees, s.nominatedNode)
	}
	if node := l.slots[s.nominatedNode]; node != nil {
		node.books = nil
	}
}

func (l *Ledger) nominations(node string) []Nomination {
	var nominations []Nomination
	for _, entry := range l.nominees[node] {
		nominations = append(nominations, Nomination{entry.space.name, entry.Name, entry.standing.Value().priority, entry.Claims})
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
