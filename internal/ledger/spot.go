package ledger

import (
	"slices"
	"strings"
)

// spotLabel is how a provider marks a spot or preemptible node.
type spotLabel struct {
	key, value string
	// poolKey is the label of that provider's pools, if they never mix such nodes with others.
	poolKey string
}

var spotLabels = []spotLabel{
	{"eks.amazonaws.com/capacityType", "SPOT", "eks.amazonaws.com/nodegroup"},
	{"cloud.google.com/gke-spot", "true", "cloud.google.com/gke-nodepool"},
	{"cloud.google.com/gke-preemptible", "true", "cloud.google.com/gke-nodepool"},
	{"kubernetes.azure.com/scalesetpriority", "spot", "kubernetes.azure.com/agentpool"},
	{"kubernetes.azure.com/priority", "spot", "kubernetes.azure.com/agentpool"},
	{key: "karpenter.sh/capacity-type", value: "spot"},
	{key: "node.kubernetes.io/lifecycle", value: "spot"},
	{key: "node-lifecycle", value: "spot"},                      // eksctl
	{key: "node-role.kubernetes.io/spot-worker", value: "true"}, // kOps
	{key: "machine.openshift.io/interruptible-instance", value: ""},
	{key: "oci.oraclecloud.com/oke-is-preemptible", value: "true"},
	{key: "node.alibabacloud.com/spot-strategy", value: "SpotAsPriceGo"},
	{key: "node.alibabacloud.com/spot-strategy", value: "SpotWithPriceLimit"},
}

func (s spotLabel) marks(labels Labels) bool {
	value, exists := labels.Lookup(s.key)
	return exists && strings.EqualFold(value, s.value)
}

func isSpot(labels Labels) bool {
	return slices.ContainsFunc(spotLabels, func(s spotLabel) bool { return s.marks(labels) })
}

// isSpotPool reports whether the pool of a spot node is meant for spot nodes alone, so that its price is a spot price.
// Today's nodes cannot tell: a pool that falls back to on-demand nodes often has none.
func isSpotPool(node *Node, pool string) bool {
	isOfItsProvider := func(s spotLabel) bool { return s.marks(node.Labels) && node.Labels.Get(s.poolKey) == pool }
	return strings.Contains(strings.ToLower(pool), "spot") ||
		!node.IsKarpenter() && slices.ContainsFunc(spotLabels, isOfItsProvider)
}
