package ledger

import (
	"math"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// WithPods is the node with the requests of these pods in place of its own.
func (n *NodeBooks) WithPods(pods []*kube.PodFacts) *NodeBooks {
	changed := *n
	changed.Accounts, changed.LowestPriority = slices.Clone(n.Accounts), math.MaxInt32
	for _, pod := range pods {
		changed.LowestPriority = min(changed.LowestPriority, pod.Priority)
	}
	for i := range changed.Accounts {
		account := &changed.Accounts[i]
		account.Requested.Value, account.DaemonSets.Value, account.StaticPods.Value = 0, 0, 0
		for _, pod := range pods {
			request := pod.Takes(account.Resource)
			account.Requested.Value = amount.Add(account.Requested.Value, request)
			if pod.DaemonSet {
				account.DaemonSets.Value = amount.Add(account.DaemonSets.Value, request)
			} else if pod.Static {
				account.StaticPods.Value = amount.Add(account.StaticPods.Value, request)
			}
		}
		if n.State() == Schedulable {
			account.Free.Value = max(account.Allocatable-account.Requested.Value, 0)
		}
	}
	return &changed
}
