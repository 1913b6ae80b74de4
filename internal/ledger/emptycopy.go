package ledger

import (
	"cmp"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// EmptyCopy is a new node of the same size and taints. It has only the pods that come with every node.
func (n *NodeBooks) EmptyCopy(name string, labels map[string]string) *NodeBooks {
	node := *n.Node
	node.Name, node.Labels, node.Zone = name, labelsOf(labels), labels[corev1.LabelTopologyZone]
	node.Ready, node.Cordoned, node.Pressure = true, false, nil
	node.Taints = slices.DeleteFunc(slices.Clone(n.Taints), IsTransient)
	books := &NodeBooks{Node: &node, Pool: n.Pool, CopyOf: cmp.Or(n.CopyOf, n.Name), LowestPriority: math.MaxInt32}
	for i := range n.Accounts {
		account := &n.Accounts[i]
		books.Accounts = append(books.Accounts, Account{
			Demand: Demand{Resource: account.Resource, Requested: amount.Some(account.ComesWithNode())},
			Size:   account.Size, DaemonSets: account.DaemonSets, StaticPods: account.StaticPods,
		})
	}
	return books
}

// IsTransient holds for a taint that tells of one node's state, which a new node would not share.
func IsTransient(taint corev1.Taint) bool {
	prefixes := []string{
		"node.kubernetes.io/", "node.cloudprovider.kubernetes.io/", "karpenter.sh/", "ToBeDeletedByClusterAutoscaler",
	}
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(taint.Key, prefix) })
}
