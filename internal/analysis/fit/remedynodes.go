package fit

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/placement"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// mostAddedNodes is the most that a remedy adds in one zone.
const mostAddedNodes = 1000

// addedNodes is some new nodes like one that exists, in its zone or in another.
type addedNodes struct {
	original int
	zone     string
	count    int64
}

func withNodes(world *placement.World, added []addedNodes) *placement.World {
	world = world.Fork()
	for _, nodes := range added {
		for range nodes.count {
			world.AddLike(nodes.original, fmt.Sprintf("new node %d", len(world.Nodes)), nodes.zone)
		}
	}
	return world
}

// addNodes offers the pools that need the fewest new nodes.
func (s *remedySearch) addNodes(base trial) (found []trial) {
	for _, pool := range s.rules.view.Books.Pools {
		if added := s.leastNodes(base, s.zonesOf(pool.Name, base)); added != nil {
			t := base
			t.added = added
			found = append(found, t)
		}
	}
	total := func(t trial) (count int64) {
		for _, nodes := range t.added {
			count += nodes.count
		}
		return count
	}
	slices.SortStableFunc(found, func(a, b trial) int { return cmp.Compare(total(a), total(b)) })
	found = found[:min(len(found), mostAlternatives)]
	for i := range found {
		found[i] = s.describeNodes(found[i])
	}
	return found
}

// zonesOf has a pool's largest node in each of its zones, and then in each zone
// to which a pod is tied and where the pool has none. Each must take one of the pods.
func (s *remedySearch) zonesOf(pool string, t trial) (zones []addedNodes) {
	size := func(node int) int64 {
		if cpu := s.world.Nodes[node].Accounts.Of(amount.CPU); cpu != nil {
			return cpu.Allocatable
		}
		return 0
	}
	find := func(zone string) int {
		return slices.IndexFunc(zones, func(z addedNodes) bool { return z.zone == zone })
	}
	for i := range s.world.Nodes {
		node := &s.world.Nodes[i]
		if node.Pool != pool || node.Virtual || node.Fargate {
			continue
		}
		if at := find(node.Zone); at < 0 {
			zones = append(zones, addedNodes{original: i, zone: node.Zone})
		} else if size(i) > size(zones[at].original) {
			zones[at].original = i
		}
	}
	var pods []*placement.Pod
	for _, i := range s.short[:min(len(s.short), mostExplained)] {
		c, err := newCandidate(t.workloads[i], &s.rules.Policies)
		if err != nil || c.EveryNode || len(zones) == 0 {
			return nil
		}
		pods = append(pods, c.replica)
		for _, zone := range s.world.ZonesNamedBy(c.replica) {
			if find(zone) < 0 && zones[0].zone != "" {
				zones = append(zones, addedNodes{original: zones[0].original, zone: zone})
			}
		}
	}
	return slices.DeleteFunc(zones, func(z addedNodes) bool {
		node := placement.NewNode(s.world.Nodes[z.original].Like("new node", z.zone))
		return !slices.ContainsFunc(pods, func(pod *placement.Pod) bool {
			room, _ := pod.ResourceRoom(&node)
			return room > 0 && len(pod.FilterNode(&node)) == 0
		})
	})
}

// leastNodes adds as many to every zone until the pods fit, and then takes away what each zone can spare.
func (s *remedySearch) leastNodes(base trial, zones []addedNodes) []addedNodes {
	passes := func() bool {
		base.added = zones
		return s.passes(base)
	}
	passesWithEach := func(count int64) bool {
		for i := range zones {
			zones[i].count = count
		}
		*s.work -= count * int64(len(zones))
		return passes()
	}
	most := min(s.answer.Wanted, mostAddedNodes)
	if len(zones) == 0 || !passesWithEach(1) && !passesWithEach(most) {
		return nil
	}
	each := bisect(zones[0].count, 0, passesWithEach)
	for i := range zones {
		zones[i].count = each
	}
	for i := range slices.Backward(zones) {
		zones[i].count = bisect(each, -1, func(count int64) bool {
			zones[i].count = count
			return passes()
		})
	}
	return slices.DeleteFunc(zones, func(z addedNodes) bool { return z.count == 0 })
}

// describeNodes names no zone if the nodes could all be in any one of their pool's.
func (s *remedySearch) describeNodes(t trial) trial {
	if len(t.added) == 0 {
		return t
	}
	original := &s.world.Nodes[t.added[0].original]
	together := addedNodes{original: t.added[0].original}
	for _, nodes := range t.added {
		together.count += nodes.count
	}
	var zones []string
	for i := range s.world.Nodes {
		if s.world.Nodes[i].Pool == original.Pool {
			zones = appendNew(zones, s.world.Nodes[i].Zone)
		}
	}
	failsIn := func(zone string) bool {
		moved := t
		together.zone = zone
		moved.added = []addedNodes{together}
		return !s.passes(moved)
	}
	described := t.added
	if !slices.ContainsFunc(zones, failsIn) {
		described = []addedNodes{{original: together.original, count: together.count}}
	}
	for _, nodes := range described {
		noun := "nodes"
		if nodes.count == 1 {
			noun = "node"
		}
		words := fmt.Sprintf("add %d %s like %s", nodes.count, noun, s.world.Nodes[nodes.original].Name)
		if original.Pool != ledger.Unpooled {
			words += " to the pool " + original.Pool
		}
		if nodes.zone != "" {
			words += " in the zone " + nodes.zone
		}
		t = t.with(Change{Action: AddNodes, Pool: original.Pool, Zone: nodes.zone, Count: nodes.count, words: words})
	}
	return t
}
