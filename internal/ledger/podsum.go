package ledger

import "github.com/capacity-exporter/capacity-exporter/internal/kube/amount"

// PodSum is the total of a set of pods.
type PodSum struct {
	// Demands has a usage that is unknown unless four in five running pods reported.
	Demands  []Demand
	Readings PodReadings
	// Cost is what the requests cost.
	Cost amount.Cost
}

// SumPods adds up pods by the same rules as a node's or a namespace's running totals.
func SumPods(pods []PodBooks) PodSum {
	var totals tally
	for _, pod := range pods {
		pod.addTo(&totals)
	}
	sum := PodSum{Readings: totals.readings(), Cost: totals.cost()}
	if len(pods) > 0 {
		sum.Demands = totals.demands()
	}
	return sum
}
