package collector

import (
	"maps"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/figures"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

func poolFamily(suffix, help string, labels []string, each func(*ledger.PoolBooks, *samples)) family {
	return family{
		"capacity_pool_" + suffix,
		help,
		append([]string{"pool"}, labels...),
		func(s *figures.Scrape, out *samples) {
			for _, pool := range s.Books.Pools {
				out.about(pool.Name)
				each(pool, out)
			}
		},
	}
}

func poolFamilies() []family {
	return []family{
		poolFamily(
			"info",
			"1, with whether an autoscaler grows the pool: true, false or unknown.",
			[]string{"autoscaled"},
			func(pool *ledger.PoolBooks, out *samples) { out.add(1, pool.Autoscaled.String()) },
		),
		poolFamily("ceiling",
			"The most capacity that its autoscaler may give the pool. A limit on nodes counts each new one as the "+
				"pool's largest. Absent where there is no limit, or none was read.",
			[]string{"resource", "unit"}, addCeilings),
		poolFamily("addable_nodes",
			"Whole nodes like the pool's smallest that still fit under that ceiling; 0 while the autoscaler is in "+
				"backoff or not ready.", nil,
			func(pool *ledger.PoolBooks, out *samples) {
				if pool.Scaling != nil {
					out.count(pool.Scaling.Addable)
				}
			}),
		poolFamily(
			"nodes",
			"Nodes that are schedulable, cordoned or not_ready. A pool named in the config stays, at 0, with none.",
			[]string{"state"},
			func(pool *ledger.PoolBooks, out *samples) {
				for state, nodes := range pool.ByState {
					out.add(float64(nodes), ledger.State(state).String())
				}
			},
		),
		{
			name: "capacity_pool_spare_nodes",
			help: "Schedulable nodes that could go together, with their pods packed by size onto the rest. " +
				"Never the control plane's, nor the last. simulate shrink also follows the scheduler's other rules.",
			labels: []string{"pool"},
			each: func(s *figures.Scrape, out *samples) {
				for _, packing := range s.Packings {
					out.add(float64(packing.SpareNodes), packing.Pool)
				}
			},
		},
		{
			name: "capacity_pool_node_loss_unplaced_pods",
			help: "The most pods of one node that, packed by size onto the pool's other nodes, would find too " +
				"little of a resource. Absent with fewer than two schedulable nodes.",
			labels: []string{"pool", "resource"},
			each: func(s *figures.Scrape, out *samples) {
				for _, packing := range s.Packings {
					for _, unplaced := range packing.Unplaced {
						out.count(unplaced.Pods, packing.Pool, string(unplaced.Resource))
					}
				}
			},
		},
		poolFamily("node_loss_ratio",
			"Requests over the room left without the largest schedulable node, DaemonSets and static pods aside. "+
				"Absent if no room would be left. It is a sum: simulate lose places the pods.",
			[]string{"resource"}, func(pool *ledger.PoolBooks, out *samples) { addShares(pool.NodeLoss, out) }),
		poolFamily("request_usage_ratio", "Usage over requests, both of the pods that reported."+cached,
			[]string{"resource"}, func(pool *ledger.PoolBooks, out *samples) { addShares(pool.RequestUsage, out) }),
	}
}

func addShares(shares []ledger.Share, out *samples) {
	for _, share := range shares {
		out.ratio(share.Ratio, string(share.Resource))
	}
}

func addCeilings(pool *ledger.PoolBooks, out *samples) {
	if pool.Scaling == nil {
		return
	}
	for _, resource := range slices.SortedFunc(maps.Keys(pool.Scaling.Ceilings), amount.Resource.Compare) {
		out.add(resource.InBaseUnit(pool.Scaling.Ceilings[resource]), string(resource), resource.Unit())
	}
}
