package ledger

import (
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// PodBooks is one pod's facts, with its reading if it has one. It never changes.
type PodBooks struct {
	*kube.PodFacts
	// Cost is what its requests cost on its node.
	Cost amount.Cost
	// ContainerReadings is set only where the pod has its Parts.
	ContainerReadings []kube.ContainerUsage
	// WorkingSet and DiskUsage are the whole pod's, by its kubelet's stats.
	WorkingSet, DiskUsage amount.Optional

	sample   sample
	reported bool
}

// PodBooks adds the reading that the ledger holds of a pod, and its cost as of the last Books.
func (l *Ledger) PodBooks(pod *kube.PodFacts) PodBooks {
	books := PodBooks{PodFacts: pod}
	if entry := l.findPod(pod.Namespace, pod.Name); entry != nil {
		books.sample, books.reported = entry.sample, entry.reported
		books.Cost = entry.cost()
		stats := statsOf(entry)
		books.WorkingSet, books.DiskUsage = stats.memory, stats.disk
	}
	return books
}

func (p PodBooks) addTo(totals *tally) {
	totals.book(&podEntry{PodShape: &p.PodShape, sample: p.sample, reported: p.reported}, in)
	totals.costs.book(p.Cost, in)
}

// Demands is what the pod asks for and uses.
func (p PodBooks) Demands() []Demand {
	var alone tally
	p.addTo(&alone)
	return alone.demands()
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

// CountPods counts the pods that are booked, and those among them that are bound to a node that is not.
func (l *Ledger) CountPods() (all, withoutNode int) {
	for _, space := range l.namespaces {
		all += space.pods.count
	}
	for _, entry := range l.nodes {
		if entry.node == nil {
			withoutNode += len(entry.boundPods)
		}
	}
	return all, withoutNode
}
