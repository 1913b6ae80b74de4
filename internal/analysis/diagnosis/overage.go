package diagnosis

import (
	"cmp"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// Reason is why a figure is over allocatable. It is a cause, and does not say whether the node is in danger.
type Reason = ledger.Reason

// The reasons.
const (
	OverCapacity            = ledger.OverCapacity
	UsageInReserved         = ledger.UsageInReserved
	PodsOverAllocatable     = ledger.PodsOverAllocatable
	SystemOverReservation   = ledger.SystemOverReservation
	SystemUsageCounted      = ledger.SystemUsageCounted
	LimitsOvercommitted     = ledger.LimitsOvercommitted
	RequestsOverAllocatable = ledger.RequestsOverAllocatable
)

const maxHeaviestPods = 5

// Overage is one figure that is over 100% of allocatable.
type Overage struct {
	Resource Resource
	Figure   Figure
	Reason   Reason
	// Harmless says that a healthy node can show it.
	Harmless bool
	// Heaviest lists the few pods that add most to the figure, largest first. For usage, they are those furthest
	// over their requests.
	Heaviest []PodDemand
	// PodsExcess is how much the pods that are over their requests use past them, in all.
	PodsExcess int64
}

// SystemIsLargestCause reports whether the system is further past its reservation than the pods past their requests.
func (o *Overage) SystemIsLargestCause() bool {
	system := o.Resource.SystemUsage
	return system.Known && system.Value-o.Resource.SystemReserved > o.PodsExcess
}

// PodDemand is a named pod's demand on one resource.
type PodDemand struct {
	Namespace, Name string
	Demand
}

func overageOf(node *ledger.NodeBooks, overage ledger.Overage, pods []ledger.PodBooks) Overage {
	account := node.Accounts.Of(overage.Resource)
	var podsExcess int64
	for _, pod := range pods {
		excess := usageOverRequest(ledger.DemandOf(demandsOf(pod), overage.Resource))
		podsExcess = amount.Add(podsExcess, max(excess.Value, 0))
	}
	return Overage{
		PodsExcess: podsExcess,
		Resource:   resourceOf(node, account),
		Figure:     figureOf(node.Overages, account, overage.Measure),
		Reason:     overage.Reason,
		Harmless:   overage.Reason == LimitsOvercommitted || overage.Reason == SystemUsageCounted,
		Heaviest:   heaviestPods(pods, overage.Resource, overage.Measure),
	}
}

func heaviestPods(pods []ledger.PodBooks, resource amount.Resource, measure Measure) []PodDemand {
	if resource == amount.Pods {
		return nil // every pod counts as one
	}
	weight := func(pod ledger.PodBooks) int64 {
		demand := ledger.DemandOf(demandsOf(pod), resource)
		if measure == ledger.Usage {
			return usageOverRequest(demand).Value
		}
		return demand.Amount(measure).Value
	}
	ranked := slices.DeleteFunc(slices.Clone(pods), func(pod ledger.PodBooks) bool { return weight(pod) <= 0 })
	slices.SortStableFunc(ranked, func(a, b ledger.PodBooks) int { return cmp.Compare(weight(b), weight(a)) })

	var heaviest []PodDemand
	for _, pod := range ranked[:min(len(ranked), maxHeaviestPods)] {
		demand := demandOf(ledger.DemandOf(demandsOf(pod), resource))
		heaviest = append(heaviest, PodDemand{Namespace: pod.Namespace, Name: pod.Name, Demand: demand})
	}
	return heaviest
}
