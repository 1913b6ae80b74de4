package fit

import (
	"maps"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/nearest"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// inPool gives the pod a node selector for the label that names the pool, so that new nodes follow it too.
func (q *Question) inPool(books *ledger.Books) ([]Workload, error) {
	pool, err := nearest.Pool(books, q.pool)
	if err != nil {
		return nil, err
	}
	key := kube.NodePoolLabel // a pool with no node is Karpenter's, or has no room anyway
	if len(pool.Nodes) > 0 {
		keys := slices.Sorted(maps.Keys(pool.Nodes[0].Labels.Map()))
		at := slices.IndexFunc(keys, func(key string) bool {
			return !slices.ContainsFunc(books.Nodes, func(node *ledger.NodeBooks) bool {
				return (node.Labels.Get(key) == pool.Name) != (node.Pool == pool.Name)
			})
		})
		if at < 0 {
			return nil, paramError("pool", "no one label names the nodes of %s: choose them with -l", pool.Name)
		}
		key = keys[at]
	}
	workload := q.Workloads[0]
	workload.Pod = workload.Pod.DeepCopy()
	workload.Pod.Spec.NodeSelector = map[string]string{key: pool.Name}
	return []Workload{workload}, nil
}
