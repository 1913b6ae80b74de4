package ledger

import "github.com/capacity-exporter/capacity-exporter/reservation"

// Rules is what the user decides about the books. Its zero value needs no configuration.
type Rules struct {
	// PoolLabels replaces the well-known pool labels.
	PoolLabels []string
	// Provider replaces detection.
	Provider reservation.Provider
	Pools    map[string]PoolRules
	// Prices is nil if there are none.
	Prices *Prices
}

// PoolRules overrides what we detect of one node pool.
type PoolRules struct {
	Autoscaled *bool
	// MinNodes and MaxNodes are nil unless they are given.
	MinNodes, MaxNodes *int
	Policy             *reservation.Policy
}

// Autoscaled says whether something adds nodes to a pool when pods wait.
type Autoscaled uint8

// A pool takes the highest value among its nodes.
const (
	AutoscaledFalse Autoscaled = iota
	AutoscaledUnknown
	AutoscaledTrue
)

func (a Autoscaled) String() string { return [...]string{"false", "unknown", "true"}[a] }

var (
	karpenterLabels = []string{"karpenter.sh/nodepool", "karpenter.sh/provisioner-name"}
	providerLabels  = []string{
		eksGroupLabel, eksctlLabel,
		"cloud.google.com/gke-nodepool",
		agentPoolLabel,
		"alibabacloud.com/nodepool-id", "node.alibabacloud.com/nodepool-id",
		"doks.digitalocean.com/node-pool", kopsLabel, "lke.linode.com/pool-id",
		"hypershift.openshift.io/nodePool",
		"worker.gardener.cloud/pool", "k8s.scaleway.com/pool-name", "ibm-cloud.kubernetes.io/worker-pool-name",
		"hcloud/node-group", "vke.vultr.com/node-pool", "node.exoscale.net/nodepool-id",
		"yandex.cloud/node-group-id", "magnum.openstack.org/nodegroup",
		"agentpool", // AKS's older label; last, because it has no prefix
	}
)

// Unpooled is the pool of a node whose labels name none.
const Unpooled = "unpooled"

func (r Rules) poolOf(node *Node) string {
	if node.Virtual {
		return VirtualPool
	}
	labels := node.Labels
	keys := [][]string{karpenterLabels, providerLabels}
	if len(r.PoolLabels) > 0 {
		keys = [][]string{r.PoolLabels}
	}
	for _, group := range keys {
		if pool := labels.First(group...); pool != "" {
			return pool
		}
	}
	if labels.Has("node-role.kubernetes.io/control-plane") || labels.Has("node-role.kubernetes.io/master") {
		return "control-plane"
	}
	if labels.Has("node-role.kubernetes.io/infra") {
		return "infra"
	}
	return Unpooled
}

func autoscaledByLabels(labels Labels) Autoscaled {
	switch {
	case labels.First(karpenterLabels...) != "":
		return AutoscaledTrue
	case labels.First(providerLabels...) != "":
		return AutoscaledUnknown
	}
	return AutoscaledFalse
}
