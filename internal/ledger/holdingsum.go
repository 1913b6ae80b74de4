package ledger

import (
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// HoldingReadings is what a holding's usage rests on, so that a sum of holdings is rounded and judged only once.
type HoldingReadings struct {
	Expected, Reported, CPUNanos, Memory int64
	// Requests is of the pods that reported, for cpu and memory.
	Requests [len(meteredResources)]int64
}

func (t *tally) holdingReadings() HoldingReadings {
	readings := HoldingReadings{
		Expected: t.expected, Reported: t.reported, CPUNanos: t.cpuNanos.Value(), Memory: t.memory.Value(),
	}
	for i, resource := range meteredResources {
		readings.Requests[i] = t.line(resource).reportedRequests.Value()
	}
	return readings
}

// SumHoldings gives the figures that SumPods would for the same pods, with the Demands in no order.
func SumHoldings(holdings []Holding) PodSum {
	const usualResources = 4
	sum := PodSum{Demands: make([]Demand, 0, usualResources)}
	var read tally
	for i := range holdings {
		holding := &holdings[i]
		sum.Cost = sum.Cost.Plus(holding.Cost)
		read.expected += holding.Readings.Expected
		read.reported += holding.Readings.Reported
		read.cpuNanos.Add(holding.Readings.CPUNanos)
		read.memory.Add(holding.Readings.Memory)
		for m, requests := range holding.Readings.Requests {
			sum.Readings.requests[m] = amount.Add(sum.Readings.requests[m], requests)
		}
		for _, demand := range holding.Demands {
			sum.addDemand(demand)
		}
	}
	sum.Readings.Expected, sum.Readings.Reported = read.expected, read.reported
	for m, resource := range meteredResources {
		sum.Readings.usage[m] = read.reportedUsage(resource)
	}
	for i := range sum.Demands {
		sum.Demands[i].Usage = read.usage(sum.Demands[i].Resource)
	}
	return sum
}

func (s *PodSum) addDemand(demand Demand) {
	at := slices.IndexFunc(s.Demands, func(d Demand) bool { return d.Resource == demand.Resource })
	if at < 0 {
		s.Demands = append(s.Demands, demand)
		return
	}
	s.Demands[at] = s.Demands[at].Plus(demand)
}
