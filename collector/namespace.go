package collector

import (
	"github.com/capacity-exporter/capacity-exporter/internal/figures"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

func namespaceFamilies() []family {
	return []family{
		namespaceFamily(ledger.Requested, "Requests of a namespace's pods on a pool. For pods, their number."),
		namespaceFamily(ledger.Limit, "Limits of a namespace's pods on a pool."),
		namespaceFamily(ledger.Usage,
			"Usage of a namespace's pods on a pool, when four in five running ones reported."+cached),
		namespaceCostFamily(),
	}
}

func namespaceFamily(measure ledger.Measure, help string) family {
	return family{
		name:   "capacity_namespace_" + string(measure),
		help:   help,
		labels: []string{"namespace", "pool", "resource", "unit"},
		each: func(s *figures.Scrape, out *samples) {
			for _, holding := range s.Books.Holdings {
				out.about(holding.Namespace, holding.Pool)
				out.demands(holding.Demands, measure)
			}
		},
	}
}

// demands adds one measure of each resource.
func (s *samples) demands(demands []ledger.Demand, measure ledger.Measure) {
	for i := range demands {
		s.amount(demands[i].Resource, demands[i].Amount(measure))
	}
}

func pendingFamilies() []family {
	return []family{
		pendingFamily("pods", "Pods that wait for a node.", nil,
			func(queue ledger.Queue, out *samples) { out.add(float64(queue.Pods)) }),
		pendingFamily("requested", "Requests of the pods that wait for a node.", []string{"resource", "unit"},
			func(queue ledger.Queue, out *samples) {
				for _, demand := range queue.Demands {
					if demand.Requested.Value > 0 {
						out.amount(demand.Resource, amount.Some(demand.Requested.Value))
					}
				}
			}),
		pendingFamily("oldest_timestamp_seconds", "When the pod that has waited longest was created.", nil,
			func(queue ledger.Queue, out *samples) { out.count(queue.Oldest) }),
	}
}

func pendingFamily(suffix, help string, labels []string, each func(ledger.Queue, *samples)) family {
	return family{
		name:   "capacity_pending_" + suffix,
		help:   help,
		labels: append([]string{"namespace", "reason"}, labels...),
		each: func(s *figures.Scrape, out *samples) {
			for _, queue := range s.Books.Queues {
				out.about(queue.Namespace, queue.Reason.String())
				each(queue, out)
			}
		},
	}
}
