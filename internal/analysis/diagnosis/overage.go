package diagnosis

import (
	"cmp"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

const maxHeaviestPods = 5

// Overage is one figure that is over 100% of allocatable.
type Overage struct {
	ledger.Overage
	Account *Account
	// Harmless says that a healthy node can show it.
	Harmless bool
	// Heaviest lists the few pods that add most to the figure, largest first. For usage, they are those furthest
	// over their requests.
	Heaviest []PodDemand
	// PodsExcess is how much the pods that are over their requests use past them, in all.
	PodsExcess int64
}

// IsOver100 reports whether a figure is more than allocatable.
func (r *Result) IsOver100(resource amount.Resource, measure Measure) bool {
	isIt := func(o Overage) bool { return o.Resource == resource && o.Measure == measure }
	return slices.ContainsFunc(r.Over100, isIt)
}

// SystemIsLargestCause reports whether the system is further past its reservation than the pods past their requests.
func (o *Overage) SystemIsLargestCause() bool {
	system := o.Account.SystemUsage
	return system.Known && system.Value-o.Account.SystemShare > o.PodsExcess
}

// PodDemand is a named pod's demand on one resource.
type PodDemand struct {
	Namespace, Name string
	Demand
}

func overageOf(node *ledger.NodeBooks, overage ledger.Overage, pods []ledger.PodBooks) Overage {
	var podsExcess int64
	for _, pod := range pods {
		excess := usageOverRequest(ledger.DemandOf(demandsOf(pod), overage.Resource))
		podsExcess = amount.Add(podsExcess, max(excess.Value, 0))
	}
	return Overage{
		PodsExcess: podsExcess,
		Overage:    overage,
		Account:    node.Accounts.Of(overage.Resource),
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
		demand := ledger.DemandOf(demandsOf(pod), resource)
		heaviest = append(heaviest, PodDemand{Namespace: pod.Namespace, Name: pod.Name, Demand: demand})
	}
	return heaviest
}
