package ledger

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// IsKarpenter reports whether Karpenter made the node, and so picked its size to suit the pods that waited.
func (n *Node) IsKarpenter() bool { return n.Labels.First(karpenterLabels...) != "" }

// karpenterGroups has a group for each NodePool that grows when pods wait.
func (l *Ledger) karpenterGroups(nodes []*NodeBooks) (groups []*ScalingGroup) {
	if len(l.autoscalers.nodePools) == 0 {
		return nil
	}
	members := map[string][]*NodeBooks{}
	for _, node := range nodes {
		name := node.Labels.Get(kube.NodePoolLabel)
		members[name] = append(members[name], node)
	}
	for _, pool := range l.autoscalers.nodePools {
		if pool.Spec.Replicas != nil {
			continue
		}
		g := &ScalingGroup{
			Name: pool.Name, Autoscaler: Karpenter, NodePool: pool, Nodes: members[pool.Name], Pause: pauseOf(pool),
			Pool: l.rules.poolOf(&Node{Labels: labelsOf(pool.NodeLabels())}),
		}
		if len(g.Nodes) > 0 {
			g.Pool = g.Nodes[0].Pool
		}
		for name, limit := range pool.Spec.Limits {
			resource := amount.Named(name)
			c := Ceiling{Resource: resource, Max: resource.Of(limit), Present: chargeOf(g.Nodes, resource)}
			c.Reported = c.Present
			if reported, isReported := pool.Status.Resources[name]; isReported {
				c.Reported = resource.Of(reported)
			}
			g.Ceilings = append(g.Ceilings, c)
		}
		slices.SortFunc(g.Ceilings, func(a, b Ceiling) int { return a.Resource.Compare(b.Resource) })
		groups = append(groups, g)
	}
	return groups
}

// pauseOf takes a NodePool with no conditions, as in a file written by hand, to be Ready.
func pauseOf(pool *kube.NodePool) string {
	if pool.DeletionTimestamp != nil {
		return "Terminating"
	}
	for _, c := range pool.Status.Conditions {
		switch {
		case c.Type == "Ready" && c.Status != metav1.ConditionTrue:
			return "NotReady"
		case c.Type == "NodeRegistrationHealthy" && c.Status == metav1.ConditionFalse:
			return cmp.Or(c.Reason, "RegistrationFailed")
		}
	}
	return ""
}

// isStatic holds for a node of a NodePool that keeps a fixed number of them.
func (l *Ledger) isStatic(node *NodeBooks) bool {
	return slices.ContainsFunc(l.autoscalers.nodePools, func(pool *kube.NodePool) bool {
		return pool.Spec.Replicas != nil && pool.Name == node.Labels.Get(kube.NodePoolLabel)
	})
}
