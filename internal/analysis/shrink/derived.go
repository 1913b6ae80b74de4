package shrink

import (
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// derivedView is a view with other nodes and pods. It is fit for placement only: it has no sums by namespace.
func derivedView(view *state.View, nodes []*ledger.NodeBooks, pods map[string][]*kube.PodFacts) *state.View {
	derived := *view
	derived.Books, derived.Pods = &ledger.Books{Known: view.Books.Known, Nodes: nodes}, pods
	byPool := map[string][]*ledger.NodeBooks{}
	for _, node := range nodes {
		byPool[node.Pool] = append(byPool[node.Pool], node)
	}
	for _, before := range view.Books.Pools {
		pool := ledger.Sum(before.Name, byPool[before.Name])
		pool.Autoscaled = before.Autoscaled
		derived.Books.Pools = append(derived.Books.Pools, pool)
	}
	return &derived
}

// withPodsReplaced is a node whose requests are those of other pods.
func withPodsReplaced(node *ledger.NodeBooks, before, after []*kube.PodFacts) *ledger.NodeBooks {
	if slices.Equal(before, after) {
		return node
	}
	changed := *node
	changed.Accounts = slices.Clone(node.Accounts)
	for i := range changed.Accounts {
		account := &changed.Accounts[i]
		account.Requested.Value, account.DaemonSets.Value, account.StaticPods.Value = 0, 0, 0
		for _, pod := range after {
			request := pod.Takes(account.Resource)
			account.Requested.Value = amount.Add(account.Requested.Value, request)
			if pod.DaemonSet {
				account.DaemonSets.Value = amount.Add(account.DaemonSets.Value, request)
			} else if pod.Static {
				account.StaticPods.Value = amount.Add(account.StaticPods.Value, request)
			}
		}
		if node.State() == ledger.Schedulable {
			account.Free.Value = max(account.Allocatable-account.Requested.Value, 0)
		}
	}
	return &changed
}
