package scaleup

import (
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// Holds is the one test of whether an empty node takes a pod, by its own labels, taints and resources.
func Holds(empty *scheduler.Node, pod *scheduler.Pod) bool {
	room, _ := pod.ResourceRoom(empty)
	return room > 0 && len(pod.FilterNode(empty)) == 0
}

// MayHold is Holds for a node that an autoscaler adds. Karpenter picks its machine to suit the pod.
func MayHold(empty *scheduler.Node, pod *scheduler.Pod) bool {
	return Holds(empty, pod) || empty.IsKarpenter() && holdsOnAnotherMachine(empty, pod)
}

// MayGrowFor says whether a pool that has no node would add one for a pod. It is quick enough for a scrape, so of a
// pool that only its autoscaler tells of, it never says more than that it may.
func MayGrowFor(pool *ledger.PoolBooks, pod *scheduler.Pod) ledger.Autoscaled {
	if pool.Scaling == nil || pool.Scaling.Groups[0].IsConfigured {
		return pool.MayAddNodes()
	}
	if nodePool := pool.Scaling.Groups[0].NodePool; nodePool != nil {
		g := &group{ScalingGroup: pool.Scaling.Groups[0], requirements: requirementsOf(nodePool)}
		isMet := func(term []corev1.NodeSelectorRequirement) bool {
			_, isPossible := g.labelsFor(nil, g.withSize(requirements{}.and(term...), pod))
			return isPossible
		}
		if !pod.MayTolerateAll(nodePool.Spec.Template.Spec.Taints) || !slices.ContainsFunc(pod.NodeTerms(), isMet) {
			return ledger.AutoscaledFalse
		}
	}
	return min(pool.MayAddNodes(), ledger.AutoscaledUnknown)
}

// unseenZone stands for one in which the cluster has no node today.
const unseenZone = "another zone"

// possibleZones has the labels that a pod selects by, and the zones in which a new node for it may be.
func (c *Catalog) possibleZones(s *scheduler.Snapshot, pod *scheduler.Pod) (labelKeys, zones []string) {
	labelKeys, zones = Selected(s, []*scheduler.Pod{pod})
	// A pool may reach zones in which it has no node today, and a region has at least three.
	if zones = append(zones, c.Zones()...); len(c.Zones()) < 3 && c.IsLost == nil {
		zones = append(zones, unseenZone)
	}
	if len(zones) == 0 {
		zones = []string{""}
	}
	return labelKeys, zones
}

// PoolsFor lists, of the pools that are or are not known to be autoscaled, those whose next node may take a pod,
// whatever their ceilings.
func (c *Catalog) PoolsFor(s *scheduler.Snapshot, pod *scheduler.Pod, autoscaled ledger.Autoscaled) (names []string) {
	if c.NoScaleUp {
		return nil
	}
	names = c.poolsWithoutLimits(s, pod, autoscaled, true)
	if autoscaled == ledger.AutoscaledTrue {
		for _, g := range c.groupsFor(s, pod, nil) {
			names = appendNew(names, g.name())
		}
	}
	return names
}

// poolsWithoutLimits is PoolsFor of the nodes that are in no group. isFinal is as for prospects.
func (c *Catalog) poolsWithoutLimits(
	s *scheduler.Snapshot, pod *scheduler.Pod, autoscaled ledger.Autoscaled, isFinal bool,
) (names []string) {
	c.groups()
	templates := sync.OnceValue(func() []Template { return c.inZones(c.possibleZones(s, pod)) })
	for _, pool := range c.view.Books.Pools {
		if pool.Autoscaled != autoscaled || pool.Scaling != nil || pod.NamesItsNode() {
			continue
		}
		takesIt := func(t Template) bool {
			if c.Pool(t) != pool.Name || c.groupOf[c.machineOf(t)] != nil || !MayHold(c.emptyNode(t), pod) {
				return false
			}
			defer s.Revert(s.Mark())
			node := c.addWithDaemonSets(s, t)
			return MayHold(&s.Nodes[node], pod) && (!isFinal || s.NewCycle(pod).AllowsButForTheNode(node))
		}
		// Of a pool with no nodes, only its volumes can rule a pod out.
		if len(pool.Nodes) == 0 && !s.VolumesRuleOutNewNodes(pod) || slices.ContainsFunc(templates(), takesIt) {
			names = append(names, pool.Name)
		}
	}
	return names
}

// Autoscaler is for a scheduler.Problem with these demands.
func (c *Catalog) Autoscaler(demands []scheduler.Demand) func(*scheduler.Snapshot, int) ([]string, bool) {
	return func(s *scheduler.Snapshot, i int) ([]string, bool) {
		if demands[i].OnNodes != nil {
			return nil, false
		}
		pools := c.PoolsFor(s, demands[i].Pod, ledger.AutoscaledTrue)
		return pools, len(pools) > 0
	}
}
