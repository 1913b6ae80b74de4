package fit

import (
	"cmp"
	"container/heap"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

const unmodelledOrder = "the order of scheduling: the pods fit only if packed more tightly than the scheduler tends to"

// arrange places several candidates. It first does as the scheduler would: in the
// order given, each pod on the emptiest node. Failing that it packs, hardest first.
func arrange(m *hostMap, candidates []*candidate) (best *layout, packed bool) {
	var wanted int64
	for _, c := range candidates {
		wanted = amount.Add(wanted, min(c.Replicas, c.allowed))
	}
	attempt := func(order []*candidate, place func(*layout, *candidate, int64)) *layout {
		l := newLayout(m)
		for _, c := range order {
			if count := min(c.Replicas, c.allowed); c.EveryNode {
				l.cover(c, count)
			} else {
				place(l, c, count)
			}
		}
		return l
	}
	spread := attempt(candidates, (*layout).spread)
	if spread.total == wanted {
		return spread, false
	}
	for _, order := range hardestFirst(m, candidates) {
		for _, place := range []func(*layout, *candidate, int64){(*layout).pack, (*layout).spread} {
			if l := attempt(order, place); l.total == wanted {
				return l, true
			}
		}
	}
	return spread, false
}

// hardestFirst offers orders by scarcity of room, by cpu and by memory.
func hardestFirst(m *hostMap, candidates []*candidate) [][]*candidate {
	empty, alone := newLayout(m), map[*candidate]int64{}
	for _, c := range candidates {
		alone[c] = empty.tally(c).fits
	}
	size := func(c *candidate, resource amount.Resource) int64 {
		return kube.Requirements(c.requests).Of(resource).Requested
	}
	var orders [][]*candidate
	for _, ease := range []func(c *candidate) int64{
		func(c *candidate) int64 { return alone[c] },
		func(c *candidate) int64 { return alone[c] - c.Replicas },
		func(c *candidate) int64 { return -size(c, amount.CPU) },
		func(c *candidate) int64 { return -size(c, amount.Memory) },
	} {
		// A DaemonSet has no choice of node, so it goes before all others.
		choice := map[bool]int{true: 0, false: 1}
		orders = append(orders, slices.SortedStableFunc(slices.Values(candidates), func(a, b *candidate) int {
			return cmp.Or(choice[a.EveryNode]-choice[b.EveryNode], cmp.Compare(ease(a), ease(b)))
		}))
	}
	return orders
}

// cover puts one pod on each node that takes it.
func (l *layout) cover(c *candidate, count int64) {
	for node := range l.nodes {
		fits, _ := l.room(c, node)
		l.put(c, node, min(fits, 1, count-l.ofCandidate[c]))
	}
}

// pack fills the fullest nodes first.
func (l *layout) pack(c *candidate, count int64) {
	offers := l.offers(c)
	slices.SortStableFunc(offers, func(a, b offer) int { return cmp.Compare(a.emptiness, b.emptiness) })
	for _, o := range offers {
		fits, _ := l.room(c, o.node)
		l.put(c, o.node, min(fits, count-l.ofCandidate[c]))
	}
}

// spread gives each pod the emptiest node. A huge count goes in batches, which bounds the time.
func (l *layout) spread(c *candidate, count int64) {
	const mostSingly = 100_000
	offers := l.offers(c)
	heap.Init(&offers)
	for left := count; left > 0 && len(offers) > 0; left = count - l.ofCandidate[c] {
		best := &offers[0]
		fits, _ := l.room(c, best.node)
		batch := min(fits, 1+left/mostSingly)
		l.put(c, best.node, batch)
		best.emptiness = l.emptiness(c, best.node)
		if batch == fits {
			heap.Pop(&offers)
		} else {
			heap.Fix(&offers, 0)
		}
	}
}

// offers leaves the conflicts with placed pods to be found later, on the few nodes that are tried.
func (l *layout) offers(c *candidate) offers {
	var all offers
	for node := range l.nodes {
		if len(c.nodeFailures[node])+len(c.podConflicts[node]) > 0 {
			continue
		}
		if fits, _ := c.room(l.nodes[node], l.taken[node]); fits > 0 {
			all = append(all, offer{node, l.emptiness(c, node)})
		}
	}
	return all
}

// emptiness is the scheduler's default score: the share of cpu and of memory left with one more pod.
func (l *layout) emptiness(c *candidate, node int) (score float64) {
	for _, resource := range []amount.Resource{amount.CPU, amount.Memory} {
		if account := l.nodes[node].Accounts.Of(resource); account != nil {
			left := c.free(
				l.nodes[node],
				l.taken[node],
				resource,
			) - kube.Requirements(c.requests).
				Of(resource).
				Requested
			score += amount.Some(left).Over(account.Allocatable).Value
		}
	}
	return score
}

type offer struct {
	node      int
	emptiness float64
}

// offers is a heap with the emptiest node on top.
type offers []offer

func (o offers) Len() int      { return len(o) }
func (o offers) Swap(i, j int) { o[i], o[j] = o[j], o[i] }
func (o offers) Less(i, j int) bool {
	return cmp.Or(cmp.Compare(o[j].emptiness, o[i].emptiness), o[i].node-o[j].node) < 0
}
func (o *offers) Push(added any) { *o = append(*o, added.(offer)) }
func (o *offers) Pop() any {
	*o = (*o)[:len(*o)-1]
	return nil
}
