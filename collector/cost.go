package collector

import (
	"maps"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/cost"
	"github.com/capacity-exporter/capacity-exporter/internal/figures"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

const leavesOutUnpriced = " Absent without prices; pods on unpriced nodes are left out."

func costSection() section {
	return section{
		title: "Cost",
		about: "With [prices](cost.md) in the configuration. Namespaces and teams have their cost above.",
		families: []family{
			{
				name: "capacity_pool_cost_per_hour",
				help: "The price of the pool's priced nodes, split into reserved, daemonsets, workloads and " +
					"unrequested. Absent if all are unpriced.",
				labels: []string{"pool", "part"},
				each:   poolCosts,
			},
			{
				name:   "capacity_pool_unpriced_nodes",
				help:   "Nodes with no price. While it is above 0, every cost on this pool leaves something out.",
				labels: []string{"pool"},
				each:   unpricedNodes,
			},
			{
				name:   "capacity_prices_info",
				help:   "1, with the currency of every cost.",
				labels: []string{"currency"},
				each: func(s *figures.Scrape, out *samples) {
					if s.Prices != nil && s.Books.Known.Nodes {
						out.add(1, s.Prices.Currency)
					}
				},
			},
		},
	}
}

func poolCosts(s *figures.Scrape, out *samples) {
	if s.Prices == nil || !s.Books.Known.Pods {
		return
	}
	for _, pool := range s.Books.Pools {
		total := cost.OfNodes(pool.Nodes...)
		if total.Known() || len(pool.Nodes) == 0 {
			for part, perHour := range total.Parts {
				out.add(perHour.Float(), pool.Name, cost.Part(part).String())
			}
		}
	}
}

// unpricedNodes counts virtual nodes too. They have no other pool series, but their pods are not free either.
func unpricedNodes(s *figures.Scrape, out *samples) {
	if s.Prices == nil {
		return
	}
	counts := map[string]int{}
	for _, pool := range s.Books.Pools {
		counts[pool.Name] = 0
	}
	for _, node := range s.Books.Nodes {
		if node.Price == nil {
			counts[node.Pool]++
		}
	}
	for _, pool := range slices.Sorted(maps.Keys(counts)) {
		out.add(float64(counts[pool]), pool)
	}
}

func namespaceCostFamily() family {
	return family{
		name:   "capacity_namespace_cost_per_hour",
		help:   "What a namespace's requests on a pool cost." + leavesOutUnpriced,
		labels: []string{"namespace", "pool"},
		each: func(s *figures.Scrape, out *samples) {
			for _, holding := range s.Books.Holdings {
				out.cost(holding.Cost, holding.Namespace, holding.Pool)
			}
		},
	}
}

func teamCostFamily() family {
	return family{
		name:   "capacity_team_cost_per_hour",
		help:   "What a team's requests on a pool cost." + leavesOutUnpriced,
		labels: []string{"team", "pool"},
		each: func(s *figures.Scrape, out *samples) {
			for _, holding := range s.Teams {
				out.cost(holding.Cost, holding.Team, holding.Pool)
			}
		},
	}
}

func (s *samples) cost(of amount.Cost, labels ...string) {
	if of.Known() {
		s.add(of.PerHour.Float(), labels...)
	}
}
