package ledger

import (
	"cmp"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// PoolBooks is the figures of a node pool, or of any other set of nodes.
type PoolBooks struct {
	Name       string
	Nodes      []*NodeBooks
	ByState    [stateCount]int64
	Autoscaled Autoscaled
	// Scaling is nil unless the limits of all its nodes' autoscaler were read.
	Scaling  *Scaling
	Accounts Accounts

	// RequestUsage is usage over requests, both of the pods that reported.
	RequestUsage []Share
	// NodeLoss is the requests over the room left for them once the largest schedulable node is lost.
	NodeLoss []Share
	// Rooms says how much of what is free can be used.
	Rooms []Room
}

// Share is a ratio of one resource.
type Share struct {
	Resource amount.Resource
	amount.Ratio
}

// Sum adds up nodes as one pool.
func Sum(name string, nodes []*NodeBooks) *PoolBooks {
	pool := &PoolBooks{Name: name, Nodes: nodes, Accounts: SumAccounts(nodes)}
	for _, node := range nodes {
		pool.ByState[node.State()]++
		pool.Autoscaled = max(pool.Autoscaled, node.autoscaled)
	}
	readings := ReadingsOn(nodes)
	for i, resource := range meteredResources {
		pool.RequestUsage = append(pool.RequestUsage, Share{resource, readings.usage[i].Over(readings.requests[i])})
	}
	pool.fillNodeLoss()
	pool.fillRooms()
	return pool
}

// CanFill is false for nodes that are all out of service, or that take one pod each and so are meant to be full.
func CanFill(nodes []*NodeBooks) bool {
	return slices.ContainsFunc(nodes, func(node *NodeBooks) bool {
		slots := node.Accounts.Of(amount.Pods)
		return node.State() == Schedulable && (slots == nil || slots.Allocatable > 1)
	})
}

// SumAccounts adds up each resource of some nodes.
func SumAccounts(nodes []*NodeBooks) Accounts {
	return sumAccounts(nodes, func(node *NodeBooks) Accounts { return node.Accounts })
}

// SumPools is SumAccounts of the pools' nodes, at less cost.
func SumPools(pools []*PoolBooks) Accounts {
	return sumAccounts(pools, func(pool *PoolBooks) Accounts { return pool.Accounts })
}

func sumAccounts[T any](members []T, accountsOf func(T) Accounts) Accounts {
	var sum Accounts
	index := map[amount.Resource]int{}
	for _, member := range members {
		accounts := accountsOf(member)
		for i := range accounts {
			if at, found := index[accounts[i].Resource]; found {
				sum[at].Add(&accounts[i])
			} else {
				index[accounts[i].Resource] = len(sum)
				sum = append(sum, accounts[i])
			}
		}
	}
	slices.SortFunc(sum, func(a, b Account) int { return a.Resource.Compare(b.Resource) })
	return sum
}

// fillNodeLoss sums what would be left without the largest node. The pods that come with a node
// need no room elsewhere, so they count neither as load nor as room.
func (p *PoolBooks) fillNodeLoss() {
	rooms := p.schedulableRooms()
	for i := range p.Accounts {
		account := &p.Accounts[i]
		if !account.Requested.Known {
			return
		}
		load := max(account.Requested.Value-account.ComesWithNode(), 0)
		slices.Sort(rooms[i])
		var withoutLargest int64
		for _, room := range rooms[i][:max(len(rooms[i])-1, 0)] {
			withoutLargest = amount.Add(withoutLargest, room)
		}
		p.NodeLoss = append(p.NodeLoss, Share{account.Resource, amount.Some(load).Over(withoutLargest)})
	}
}

// schedulableRooms lists, for each of the pool's accounts, the room on each schedulable node that has the resource.
func (p *PoolBooks) schedulableRooms() [][]int64 {
	rooms := make([][]int64, len(p.Accounts))
	for _, node := range p.Nodes {
		if node.State() != Schedulable {
			continue
		}
		for i := range node.Accounts {
			account := &node.Accounts[i]
			at := p.Accounts.index(account.Resource)
			rooms[at] = append(rooms[at], max(account.Allocatable-account.ComesWithNode(), 0))
		}
	}
	return rooms
}

func (l *Ledger) poolBooks(nodes []*NodeBooks, groups []*ScalingGroup) []*PoolBooks {
	members, groupsOf := map[string][]*NodeBooks{}, map[string][]*ScalingGroup{}
	for _, group := range groups {
		// A pool stays while its autoscaler has taken every node away.
		if group.Pool != "" {
			members[group.Pool], groupsOf[group.Pool] = nil, append(groupsOf[group.Pool], group)
		}
	}
	for name := range l.rules.Pools {
		members[name] = nil
	}
	for _, node := range nodes {
		if !node.Virtual {
			members[node.Pool] = append(members[node.Pool], node)
		}
	}
	pools := make([]*PoolBooks, 0, len(members))
	for name, nodes := range members {
		pool := Sum(name, nodes)
		if len(groupsOf[name]) > 0 {
			pool.Autoscaled, pool.Scaling = AutoscaledTrue, scalingOf(pool, groupsOf[name])
		} else if !slices.ContainsFunc(nodes, func(node *NodeBooks) bool { return !l.isStatic(node) }) {
			pool.Autoscaled = AutoscaledFalse
		}
		if autoscaled := l.rules.Pools[name].Autoscaled; autoscaled != nil {
			pool.Autoscaled = AutoscaledFalse
			if *autoscaled {
				pool.Autoscaled = AutoscaledTrue
			}
		}
		pools = append(pools, pool)
	}
	slices.SortFunc(pools, func(a, b *PoolBooks) int { return cmp.Compare(a.Name, b.Name) })
	return pools
}
