package ledger

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// Autoscaler is what adds and removes a ScalingGroup's nodes.
type Autoscaler string

// The autoscalers. Of a group that only the configuration describes, it is not known which it has.
const (
	Karpenter         Autoscaler = "karpenter"
	ClusterAutoscaler Autoscaler = "cluster-autoscaler"
)

// NodeCount stands for a resource in a Ceiling on the number of nodes. It is Karpenter's name for that.
const NodeCount amount.Resource = "nodes"

// ScalingGroup is some nodes that an autoscaler grows within one set of limits: a NodePool of Karpenter's, a node
// group of cluster-autoscaler's, or a pool with maxNodes in the configuration.
type ScalingGroup struct {
	Name       string
	Autoscaler Autoscaler
	// Pool is empty for a node group that cannot be matched to one for certain. Such a group has no Nodes.
	Pool  string
	Nodes []*NodeBooks
	// Zone is set for a node group whose name says that it is one zone's.
	Zone string
	// NodePool is nil unless Karpenter's was read.
	NodePool *kube.NodePool

	MinNodes int64
	// Ceilings is in display order, and empty for a group with no limit.
	Ceilings []Ceiling
	// IsConfigured says that the ceiling is the configuration's maxNodes.
	IsConfigured bool
	// Pause is the autoscaler's own word for why it cannot add a node now, or empty.
	Pause string
}

// Ceiling is the most capacity of one resource that a group may have.
type Ceiling struct {
	Resource amount.Resource
	Max      int64
	// Present is what the nodes in the books have, and Reported what the autoscaler counts. They differ while nodes
	// start or are deleted, and where a selector hides some.
	Present, Reported int64
}

// Used is the larger of the two counts.
func (c Ceiling) Used() int64 { return max(c.Present, c.Reported) }

// Left is what is sure to remain under the ceiling.
func (c Ceiling) Left() int64 { return max(c.Max-c.Used(), 0) }

// Charge is what a node counts against a ceiling: its capacity, whatever is allocatable or requested.
func (n *NodeBooks) Charge(resource amount.Resource) int64 {
	if resource == NodeCount {
		return 1
	}
	if account := n.Accounts.Of(resource); account != nil {
		return account.Capacity
	}
	return 0
}

func chargeOf(nodes []*NodeBooks, resource amount.Resource) (sum int64) {
	for _, node := range nodes {
		sum = amount.Add(sum, node.Charge(resource))
	}
	return sum
}

// Scaling is how far an autoscaler may grow a pool.
type Scaling struct {
	Groups []*ScalingGroup
	// Ceilings has the most capacity of each resource that the limits allow. It lacks those that they leave open.
	Ceilings map[amount.Resource]int64
	// Addable is how many nodes like the pool's smallest can be added now. It is unknown with no limit, and with no
	// node to measure a limit by.
	Addable amount.Optional
}

// Pause is that of the pool's groups, if all of them have one.
func (s *Scaling) Pause() string {
	if slices.ContainsFunc(s.Groups, func(g *ScalingGroup) bool { return g.Pause == "" }) {
		return ""
	}
	return s.Groups[0].Pause
}

// IsUnlimited holds if some group of the pool has no limit.
func (s *Scaling) IsUnlimited() bool {
	return slices.ContainsFunc(s.Groups, func(g *ScalingGroup) bool { return len(g.Ceilings) == 0 })
}

// MayAddNodes is Autoscaled, but false while the pool is known to be unable to grow.
func (p *PoolBooks) MayAddNodes() Autoscaled {
	if p.Scaling != nil && p.Scaling.Addable == amount.Some(0) {
		return AutoscaledFalse
	}
	return p.Autoscaled
}

// autoscalers is what the autoscalers say of themselves.
type autoscalers struct {
	nodePools  []*kube.NodePool
	status     *kube.AutoscalerStatus
	isNarrowed bool
}

// SetAutoscalers replaces Karpenter's NodePools and cluster-autoscaler's status. Either may be nil.
// isNarrowed says that a selector leaves out some nodes, and so also the groups that have none of the others.
func (l *Ledger) SetAutoscalers(nodePools []*kube.NodePool, status *kube.AutoscalerStatus, isNarrowed bool) {
	was := l.autoscalers
	if status != was.status || isNarrowed != was.isNarrowed || !slices.Equal(nodePools, was.nodePools) {
		l.autoscalers, l.books = autoscalers{nodePools, status, isNarrowed}, nil
	}
}

// scalingGroups lists every group whose limits are known, as the configuration corrects them.
func (l *Ledger) scalingGroups(nodes []*NodeBooks) []*ScalingGroup {
	groups := slices.Concat(l.karpenterGroups(nodes), l.nodeGroups(nodes))
	if l.autoscalers.isNarrowed {
		groups = slices.DeleteFunc(groups, func(g *ScalingGroup) bool {
			return !slices.ContainsFunc(nodes, func(node *NodeBooks) bool { return node.Pool == g.Pool })
		})
	}
	for _, pool := range slices.Sorted(maps.Keys(l.rules.Pools)) {
		rules := l.rules.Pools[pool]
		isFixed := rules.Autoscaled != nil && !*rules.Autoscaled
		if !isFixed && rules.MaxNodes == nil {
			continue
		}
		var replaced []*ScalingGroup
		groups = slices.DeleteFunc(groups, func(g *ScalingGroup) bool {
			// An entry may also name a node group that has no pool, to say that it is not to be counted on.
			isOwn := cmp.Or(g.Pool, g.Name) == pool
			if isOwn {
				replaced = append(replaced, g)
			}
			return isOwn
		})
		if !isFixed {
			groups = append(groups, configuredGroup(pool, int64(*rules.MaxNodes), nodes, replaced))
		}
	}
	return groups
}

// configuredGroup is a whole pool under its maxNodes. It keeps all else that the autoscaler says.
func configuredGroup(pool string, maxNodes int64, nodes []*NodeBooks, replaced []*ScalingGroup) *ScalingGroup {
	group := &ScalingGroup{Name: pool, Pool: pool, IsConfigured: true}
	for _, node := range nodes {
		if node.Pool == pool {
			group.Nodes = append(group.Nodes, node)
		}
	}
	count := int64(len(group.Nodes))
	group.Ceilings = []Ceiling{{Resource: NodeCount, Max: maxNodes, Present: count, Reported: count}}
	if slices.ContainsFunc(group.Nodes, func(node *NodeBooks) bool { return node.IsKarpenter() }) {
		group.Autoscaler = Karpenter
	}
	for _, g := range replaced {
		group.Autoscaler, group.MinNodes = g.Autoscaler, group.MinNodes+g.MinNodes
		group.Pause = (&Scaling{Groups: replaced}).Pause()
	}
	if len(replaced) == 1 {
		group.NodePool = replaced[0].NodePool
	}
	return group
}

// scalingOf is nil unless the groups have exactly the pool's nodes.
func scalingOf(pool *PoolBooks, groups []*ScalingGroup) *Scaling {
	covered := 0
	for _, g := range groups {
		if slices.ContainsFunc(g.Nodes, func(node *NodeBooks) bool { return node.Pool != pool.Name }) {
			return nil
		}
		covered += len(g.Nodes)
	}
	if len(groups) == 0 || covered != len(pool.Nodes) {
		return nil
	}
	s := &Scaling{Groups: groups, Ceilings: groups[0].ceilings(pool), Addable: groups[0].addable(pool)}
	for _, g := range groups[1:] {
		more, ceilings := g.addable(pool), g.ceilings(pool)
		s.Addable.Value, s.Addable.Known = amount.Add(s.Addable.Value, more.Value), s.Addable.Known && more.Known
		for resource, sum := range s.Ceilings {
			if ceiling, isLimited := ceilings[resource]; isLimited {
				s.Ceilings[resource] = amount.Add(sum, ceiling)
			} else {
				delete(s.Ceilings, resource)
			}
		}
	}
	return s
}

// likeNodes is the nodes that a new one would be like.
func (g *ScalingGroup) likeNodes(pool *PoolBooks) []*NodeBooks {
	if len(g.Nodes) == 0 && g.Autoscaler != Karpenter {
		return pool.Nodes
	}
	return g.Nodes
}

func (g *ScalingGroup) addable(pool *PoolBooks) (most amount.Optional) {
	if g.Pause != "" {
		return amount.Some(0)
	}
	for _, node := range g.likeNodes(pool) {
		count := int64(math.MaxInt64)
		for _, c := range g.Ceilings {
			if charge := node.Charge(c.Resource); charge > 0 {
				count = min(count, c.Left()/charge)
			}
		}
		if count == math.MaxInt64 {
			return amount.Optional{}
		}
		most = amount.Some(max(most.Value, count))
	}
	for _, c := range g.Ceilings {
		isOnlyLimit := c.Resource == NodeCount && len(g.Ceilings) == 1
		isSpent := c.Left() == 0 && !c.Resource.IsExtended()
		if !most.Known && (isOnlyLimit || isSpent) {
			return amount.Some(c.Left())
		}
	}
	return most
}

// ceilings turns a limit on nodes into capacity by the largest node.
func (g *ScalingGroup) ceilings(pool *PoolBooks) map[amount.Resource]int64 {
	ceilings := map[amount.Resource]int64{}
	lower := func(resource amount.Resource, most int64) {
		if known, isLimited := ceilings[resource]; !isLimited || most < known {
			ceilings[resource] = most
		}
	}
	for _, c := range g.Ceilings {
		if c.Resource != NodeCount {
			lower(c.Resource, c.Max)
			continue
		}
		for i := range pool.Accounts {
			resource, largest := pool.Accounts[i].Resource, int64(0)
			for _, node := range g.likeNodes(pool) {
				largest = max(largest, node.Charge(resource))
			}
			if largest > 0 {
				lower(resource, amount.Add(chargeOf(g.Nodes, resource), amount.Times(largest, max(c.Max-c.Present, 0))))
			}
		}
	}
	return ceilings
}
