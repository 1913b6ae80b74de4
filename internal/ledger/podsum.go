package ledger

import (
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/amount"
)

// PodSum is the total of a set of pods.
type PodSum struct {
	// Demands is in display order. Its usage is unknown unless four in five running pods reported.
	Demands []Demand
	// PodsReported of the PodsExpected to have a reading do have one.
	PodsReported, PodsExpected int64

	readings tally
}

// SumPods adds up pods by the same rules as a node's or a namespace's running totals.
func SumPods(pods []PodBooks) PodSum {
	var sum PodSum
	for i := range pods {
		pod := &pods[i]
		for _, demand := range pod.Demands {
			sum.addDemand(demand)
		}
		if pod.Running || pod.reading != nil {
			sum.readings.expected++
		}
		if pod.reading != nil {
			sum.readings.reported++
			sum.readings.cpuNanos.Add(pod.reading.cpuNanos)
			sum.readings.memory.Add(pod.reading.memory)
		}
	}
	// Each pod's own usage is already rounded, so the sum is taken from the readings instead.
	for i := range sum.Demands {
		sum.Demands[i].Usage = sum.readings.usage(sum.Demands[i].Resource)
	}
	sum.PodsReported, sum.PodsExpected = sum.readings.reported, sum.readings.expected
	return sum
}

// ReportedUsage is the sum of the readings that there are, however few. It is unknown if there are none.
func (s *PodSum) ReportedUsage(resource amount.Resource) amount.Optional {
	return s.readings.reportedUsage(resource)
}

func (s *PodSum) addDemand(demand Demand) {
	at, found := slices.BinarySearchFunc(s.Demands, demand, func(a, b Demand) int {
		return a.Resource.Compare(b.Resource)
	})
	if found {
		s.Demands[at] = s.Demands[at].Plus(demand)
	} else {
		s.Demands = slices.Insert(s.Demands, at, demand)
	}
}
