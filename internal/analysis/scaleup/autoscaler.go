package scaleup

import (
	"slices"
	"sync"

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

// unseenZone stands for one in which the cluster has no node today.
const unseenZone = "another zone"

// PoolsFor lists, of the pools that are or are not known to be autoscaled, those whose next node may take a pod.
func (c *Catalog) PoolsFor(s *scheduler.Snapshot, pod *scheduler.Pod, autoscaled ledger.Autoscaled) (names []string) {
	templates := sync.OnceValue(func() []Template {
		labelKeys, zones := Selected(s, []*scheduler.Pod{pod})
		// A pool may reach zones in which it has no node today, and a region has at least three.
		if zones = append(zones, c.Zones()...); len(c.Zones()) < 3 && c.IsLost == nil {
			zones = append(zones, unseenZone)
		}
		return c.inZones(labelKeys, zones)
	})
	for _, pool := range c.view.Books.Pools {
		if pool.Autoscaled != autoscaled || pod.NamesItsNode() {
			continue
		}
		takesIt := func(t Template) bool {
			if c.Pool(t) != pool.Name || !MayHold(c.emptyNode(t), pod) {
				return false
			}
			defer s.Revert(s.Mark())
			node := c.addWithDaemonSets(s, t)
			return MayHold(&s.Nodes[node], pod) && s.NewCycle(pod).AllowsButForTheNode(node)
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
