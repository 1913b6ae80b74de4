package ledger

import (
	"cmp"
	"maps"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// Packing is what a pool could lose, found by fitting its pods' requests into its nodes' free room. It knows sizes
// and taints, and no other rule of the scheduler. The pods that come with a node need no room elsewhere.
type Packing struct {
	Pool string
	// SpareNodes could all go together. The control plane's nodes never could, nor the pool's last.
	SpareNodes int64
	// Unplaced has, for each of the pool's resources, the most pods of one node that would find too little of it on
	// the others. It is empty for a pool with fewer than two schedulable nodes.
	Unplaced []UnplacedPods
}

// UnplacedPods counts the pods that lack one resource. It is unknown if the work ran out before any was found.
type UnplacedPods struct {
	Resource amount.Resource
	Pods     amount.Optional
}

// podsPerCall is how many pods a call of Packings packs on average, so that a scrape's cost does not follow the pods.
const podsPerCall = 15_000

// packings is the last packing of each pool.
type packings struct {
	byPool map[string]Packing
	// changed marks the pools whose nodes or pods are no longer those that were packed.
	changed map[string]bool
	// calls counts the calls of Packings since the changed pools were packed.
	calls int64
}

// Packings has one for each pool of the present books. Where the pools that changed have more than podsPerCall pods,
// they are packed only at every so many calls, and until then have their last packing.
func (l *Ledger) Packings(books *Books) []Packing {
	if !books.Known.Pods {
		return nil
	}
	var changedPods int64
	for _, pool := range books.Pools {
		if slots := pool.Accounts.Of(amount.Pods); slots != nil && l.packings.changed[pool.Name] {
			changedPods += slots.Requested.Value
		}
	}
	if l.packings.calls++; changedPods <= l.packings.calls*podsPerCall {
		maps.DeleteFunc(l.packings.byPool, func(pool string, _ Packing) bool { return l.packings.changed[pool] })
		l.packings.calls = 0
		clear(l.packings.changed)
	}
	all := make([]Packing, len(books.Pools))
	for i, pool := range books.Pools {
		if _, isPacked := l.packings.byPool[pool.Name]; !isPacked {
			l.packings.byPool[pool.Name] = l.newPacker(pool).pack(pool.Name)
			delete(l.packings.changed, pool.Name)
		}
		all[i] = l.packings.byPool[pool.Name]
	}
	return all
}

func (p *packer) pack(pool string) Packing {
	// What is on a cordoned or dead node will need room too.
	hasRoom := true
	for _, node := range p.closed {
		hasRoom = len(p.move(node, p.open, false)) == 0 && hasRoom
		p.commit()
	}
	packing := Packing{Pool: pool}
	if len(p.open) < 2 {
		return packing
	}
	packing.Unplaced = p.loseEach()
	if hasRoom {
		packing.SpareNodes = p.removeNodes()
	}
	return packing
}

// loseEach takes away one node at a time.
func (p *packer) loseEach() []UnplacedPods {
	p.beginQuestion()
	emptiestFirst := slices.SortedStableFunc(slices.Values(p.open), func(a, b *bin) int {
		return cmp.Compare(p.leastShare(b.free), p.leastShare(a.free))
	})
	fullestFirst := slices.Clone(emptiestFirst)
	slices.Reverse(fullestFirst)
	most := make([]int64, len(p.resources))
	for _, node := range p.open {
		if p.surelyFit(node, emptiestFirst) {
			continue
		}
		// The first order is the quicker, and the second keeps large holes for the pods that need them.
		lacking := p.tryMove(node, emptiestFirst)
		if len(lacking) > 0 {
			if second := p.tryMove(node, fullestFirst); len(second) < len(lacking) {
				lacking = second
			}
		}
		if p.steps <= 0 {
			break
		}
		counts := make([]int64, len(most))
		for _, resource := range lacking {
			counts[resource]++
			most[resource] = max(most[resource], counts[resource])
		}
	}
	unplaced := make([]UnplacedPods, len(most))
	for i, pods := range most {
		unplaced[i] = UnplacedPods{p.resources[i], amount.Optional{Value: pods, Known: pods > 0 || p.steps > 0}}
	}
	return unplaced
}

// removeNodes empties the smallest and emptiest nodes first, into the largest and fullest, and counts them.
func (p *packer) removeNodes() (removed int64) {
	p.beginQuestion()
	targets := slices.SortedStableFunc(slices.Values(p.open), func(a, b *bin) int {
		return cmp.Or(
			cmp.Compare(p.leastShare(b.room), p.leastShare(a.room)),
			cmp.Compare(p.leastShare(a.free), p.leastShare(b.free)))
	})
	for _, node := range slices.Backward(targets) {
		isLast := int(removed) == len(targets)-1
		if !isLast && !node.IsControlPlane() && p.steps > 0 && p.moveAllOrNone(node, targets) {
			node.removed = true
			removed++
		}
	}
	return removed
}
