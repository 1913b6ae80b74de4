package ledger

import (
	"cmp"
	"maps"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/amount"
)

// PodBooks is one pod's figures.
type PodBooks struct {
	Pod
	Demands []Demand
	// reading is the pod's usage before rounding, or nil if it has none. SumPods adds these up.
	reading *sample
}

// Pods lists the pods on a node, or with an empty name those that wait for one. Scrapes never call it.
func (l *Ledger) Pods(node string) []PodBooks {
	l.mu.Lock()
	defer l.mu.Unlock()
	var pods []PodBooks
	add := func(entry *podEntry) {
		var alone tally
		alone.book(entry, in)
		pod := PodBooks{Pod: entry.pod(), Demands: alone.demands()}
		if entry.reported {
			pod.reading = new(entry.sample)
		}
		pods = append(pods, pod)
	}
	if s := l.slots[node]; s != nil {
		for _, entry := range s.entries {
			add(entry)
		}
	}
	if node == "" {
		for entry := range l.podEntries {
			if entry.slot == nil {
				add(entry)
			}
		}
	}
	slices.SortFunc(pods, func(a, b PodBooks) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return pods
}

// DemandOf finds the demand on a resource. If there is none, nothing of it is requested.
func DemandOf(demands []Demand, resource amount.Resource) Demand {
	for _, demand := range demands {
		if demand.Resource == resource {
			return demand
		}
	}
	return Demand{Resource: resource, Requested: amount.Some(0), Limit: amount.Some(0)}
}

// Namespaces sums the pods on these nodes by namespace, across pools. Scrapes never call it.
func (l *Ledger) Namespaces(nodes []*NodeBooks) []Holding {
	l.mu.Lock()
	defer l.mu.Unlock()
	totals := map[string]*tally{}
	for _, node := range nodes {
		s := l.slots[node.Name]
		if s == nil {
			continue
		}
		for _, entry := range s.entries {
			if totals[entry.space.name] == nil {
				totals[entry.space.name] = &tally{}
			}
			totals[entry.space.name].book(entry, in)
		}
	}
	var holdings []Holding
	for _, name := range slices.Sorted(maps.Keys(totals)) {
		holdings = append(holdings, Holding{Namespace: name, Demands: totals[name].demands()})
	}
	return holdings
}
