package scaleup

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// expendableBelow is the priority under which cluster-autoscaler, by default, adds no node for a pod.
const expendableBelow = -10

// group is some nodes whose autoscaler's limits were read.
type group struct {
	*ledger.ScalingGroup
	// requirements and machines, which has the index of a node of each type that it may launch, are a NodePool's.
	requirements requirements
	machines     []int
	// knowsEveryType says that a new node is like one that the cluster has.
	knowsEveryType bool
}

// name is what an answer calls the group.
func (g *group) name() string { return cmp.Or(g.Pool, g.Name) }

// groups has first those that Karpenter tries first.
func (c *Catalog) groups() []*group {
	if c.groupOf != nil {
		return c.allGroups
	}
	c.groupOf, c.launches = map[*ledger.NodeBooks]*group{}, map[launchKey]Template{}
	for _, books := range c.view.Books.ScalingGroups {
		g := &group{ScalingGroup: books}
		for _, node := range g.Nodes {
			c.groupOf[node] = g
		}
		c.allGroups = append(c.allGroups, g)
	}
	for _, g := range c.allGroups {
		if g.NodePool == nil {
			g.knowsEveryType = g.Autoscaler != ledger.Karpenter && g.Pool != "" && len(c.copiesIn(g, c.Shapes())) > 0
			continue
		}
		g.requirements = requirementsOf(g.NodePool)
		g.machines = c.machinesFor(g)
		types := g.requirements.named(corev1.LabelInstanceTypeStable)
		g.knowsEveryType = len(types) > 0 && len(types) == len(g.machines)
	}
	slices.SortStableFunc(c.allGroups, func(a, b *group) int {
		if a.NodePool == nil || b.NodePool == nil {
			return cmp.Compare(b.Autoscaler, a.Autoscaler)
		}
		return cmp.Or(cmp.Compare(b.NodePool.Spec.Weight, a.NodePool.Spec.Weight), cmp.Compare(b.Name, a.Name))
	})
	return c.allGroups
}

// copiesIn picks, of some templates, those that a node of a group without a NodePool may be like. A group with no
// node is like the rest of its pool, and one that could not be matched is like a node that is in no group.
func (c *Catalog) copiesIn(g *group, templates []Template) (own []Template) {
	hasUnmatchedNodes := g.Pool == "" && len(g.Ceilings) > 0 && g.Ceilings[0].Used() > 0
	for _, t := range templates {
		like := c.view.Books.Nodes[t.Like]
		if c.groupOf[like] == g || len(g.Nodes) == 0 && like.Pool == g.Pool ||
			hasUnmatchedNodes && c.groupOf[like] == nil {
			own = appendNew(own, Template{Like: t.Like, Zone: cmp.Or(g.Zone, t.Zone), group: g})
		}
	}
	return own
}

// possibleCopies has each of a group's shapes in its own zone and, unless the group is one zone's, in some others.
func (c *Catalog) possibleCopies(g *group, labelKeys, zones []string) []Template {
	own := c.copiesIn(g, c.Shapes(labelKeys...))
	all := slices.Clone(own)
	for _, zone := range zones {
		hasNode := slices.ContainsFunc(own, func(t Template) bool { return t.Zone == zone })
		for _, t := range own {
			if g.Zone == "" && t.Zone != "" && zone != "" && !hasNode {
				all = appendNew(all, Template{Like: t.Like, Zone: zone, group: g})
			}
		}
	}
	return all
}

// sureTemplates lists the nodes that a group is sure to be able to add for some pods, its ceiling aside.
func (c *Catalog) sureTemplates(g *group, s *scheduler.Snapshot, pods []*scheduler.Pod) []Template {
	if g.NodePool != nil {
		return c.Usable(c.sureLaunches(g, pods))
	}
	labelKeys, _ := Selected(s, pods)
	copies := c.copiesIn(g, c.Shapes(labelKeys...))
	if g.Pool == "" || len(copies) == 0 {
		return nil
	}
	// The cloud picks among a mixed group's types, so only the smallest is sure.
	least := c.emptyNode(copies[len(copies)-1])
	return c.Usable(slices.DeleteFunc(copies, func(t Template) bool {
		isLarger := c.emptyNode(t).Charge(amount.CPU) > least.Charge(amount.CPU) ||
			c.emptyNode(t).Charge(amount.Memory)>>30 > least.Charge(amount.Memory)>>30+1
		return isLarger && g.Autoscaler != ledger.Karpenter
	}))
}

// cannotPickZone holds if a pod is tied to some of the zones of one node group, among which its cloud chooses.
func (g *group) cannotPickZone(s *scheduler.Snapshot, pod *scheduler.Pod) bool {
	if g.Autoscaler != ledger.ClusterAutoscaler || g.IsConfigured || g.Zone != "" {
		return false
	}
	_, zones := Selected(s, []*scheduler.Pod{pod})
	isIn := func(node *ledger.NodeBooks) bool { return slices.Contains(zones, node.Zone) }
	return slices.ContainsFunc(g.Nodes, isIn) &&
		slices.ContainsFunc(g.Nodes, func(n *ledger.NodeBooks) bool { return !isIn(n) })
}

// prospect is a node that a group may add for a pod.
type prospect struct {
	Template
	// room is the most replicas that it could take.
	room int64
}

// prospects is empty, and mayTake false, only if the group is sure to add no node for the pod, whatever its ceiling.
// With isFinal no other pod will be placed, so that the pod's affinity and spread must hold now.
func (c *Catalog) prospects(
	g *group, s *scheduler.Snapshot, pod *scheduler.Pod, isFinal bool,
) (all []prospect, mayTake bool) {
	if pod.NamesItsNode() || g.Autoscaler == ledger.ClusterAutoscaler && pod.Facts.Priority < expendableBelow {
		return nil, false
	}
	labelKeys, zones := c.possibleZones(s, pod)
	var templates []Template
	switch {
	case g.NodePool != nil && len(c.view.Books.Nodes) > 0:
		templates = c.Usable(c.possibleLaunches(g, pod, zones))
	case len(c.copiesIn(g, c.Shapes())) > 0:
		templates = slices.DeleteFunc(c.Usable(c.possibleCopies(g, labelKeys, zones)),
			func(t Template) bool { return !MayHold(c.emptyNode(t), pod) })
	default:
		return nil, c.mayExist(pod) && !s.VolumesRuleOutNewNodes(pod) && !c.selectsOtherPools(g, pod)
	}
	for _, t := range templates {
		mark := s.Mark()
		node := c.addWithDaemonSets(s, t)
		room := s.MostRoomButForTheNode(pod, node)
		if g.knowsEveryType {
			own, _ := pod.ResourceRoom(&s.Nodes[node])
			room = min(room, own)
		}
		isAllowed := room > 0 && (!isFinal || s.NewCycle(pod).AllowsButForTheNode(node))
		if s.Revert(mark); isAllowed {
			all = append(all, prospect{t, room})
		}
		if isFinal && isAllowed {
			break
		}
	}
	return all, len(all) > 0
}

// selectsOtherPools holds if a pod asks by name for pools that are not a group's, of which nothing else is known.
func (c *Catalog) selectsOtherPools(g *group, pod *scheduler.Pod) bool {
	rulesItOut := func(r corev1.NodeSelectorRequirement) bool {
		return r.Operator == corev1.NodeSelectorOpIn && !slices.ContainsFunc(r.Values, func(name string) bool {
			return name == g.Pool || !slices.ContainsFunc(c.view.Books.Pools, func(pool *ledger.PoolBooks) bool {
				isNamed := pool.Name == name && len(pool.Nodes) > 0 && pool.Nodes[0].Labels.Get(r.Key) == name
				return isNamed && (g.Pool != "" || pool.Scaling != nil)
			})
		})
	}
	return !slices.ContainsFunc(pod.NodeTerms(), func(term []corev1.NodeSelectorRequirement) bool {
		return !slices.ContainsFunc(term, rulesItOut)
	})
}

// groupsFor lists the groups whose next node may take a pod that has found none in a snapshot, after some
// that are listed already.
func (c *Catalog) groupsFor(s *scheduler.Snapshot, pod *scheduler.Pod, groups []*group) []*group {
	for _, g := range c.groups() {
		// A group that is neither known nor able to grow would only be noise.
		if g.Pool == "" && len(g.Ceilings) > 0 && g.Ceilings[0].Left() == 0 || slices.Contains(groups, g) {
			continue
		}
		if _, mayTake := c.prospects(g, s, pod, true); mayTake {
			groups = append(groups, g)
		}
	}
	return groups
}
