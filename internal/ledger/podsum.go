package ledger

import "github.com/capacity-exporter/capacity-exporter/internal/kube/amount"

// PodSum is the total of a set of pods.
type PodSum struct {
	// Demands is in display order. Its usage is unknown unless four in five running pods reported.
	Demands []Demand
	// PodsReported of the PodsExpected to have a reading do have one.
	PodsReported, PodsExpected int64
	// Cost is what the requests cost.
	Cost amount.Cost

	totals tally
}

// SumPods adds up pods by the same rules as a node's or a namespace's running totals.
func SumPods(pods []PodBooks) PodSum {
	var sum PodSum
	for _, pod := range pods {
		pod.addTo(&sum.totals)
	}
	if len(pods) > 0 {
		sum.Demands = sum.totals.demands()
	}
	sum.PodsReported, sum.PodsExpected = sum.totals.reported, sum.totals.expected
	sum.Cost = sum.totals.cost()
	return sum
}

// ReportedUsage is the sum of the readings that there are, however few. It is unknown if there are none.
func (s *PodSum) ReportedUsage(resource amount.Resource) amount.Optional {
	return s.totals.reportedUsage(resource)
}
