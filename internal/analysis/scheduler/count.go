package scheduler

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// Count is how many more replicas would start. The two ends differ where that depends on its choices.
type Count struct{ AtLeast, AtMost int64 }

// Count holds for every order in which the scheduler may choose among the nodes that pass its filters.
func (c *Cycle) Count() Count {
	count, open := c.countByBounds()
	if count.AtLeast < count.AtMost && !c.coupling(announced{}).unknowable {
		if found, complete := c.searchCount(open); complete {
			return found
		}
	}
	return count
}

// countByBounds places nothing. It also returns the nodes that have any room.
func (c *Cycle) countByBounds() (count Count, open []int) {
	coupled, rooms := c.coupling(announced{}), make([]int64, len(c.snapshot.Nodes))
	for node := range rooms {
		if c.mayHold(node) {
			c.snapshot.Budget.Spend(roomSteps)
			rooms[node], _ = c.Room(node)
		}
		if rooms[node] > 0 {
			open = append(open, node)
		}
	}
	count = c.boundsByFirstDomain(coupled, open, rooms)
	if coupled.irregular {
		count.AtLeast = min(count.AtLeast, 1)
	}
	if _, mayMiss := c.findMissedDisk(true); mayMiss {
		count.AtLeast = 0
	}
	return count, open
}

func (c *Cycle) coupling(others announced) *coupling {
	coupled := &coupling{others: others}
	for _, filter := range c.others {
		filter.couple(coupled)
	}
	return coupled
}

// IsCoupled reports whether a replica on one node can change the room on another.
func (c *Cycle) IsCoupled() bool {
	coupled := c.coupling(announced{})
	grows := func(f *spreadFilter) bool { return f.grows }
	return len(coupled.limits)+len(coupled.sameDomain) > 0 || coupled.irregular || coupled.oneNode ||
		slices.ContainsFunc(coupled.spread, grows)
}

// boundsByFirstDomain tries each domain to which the first replica could tie the rest.
func (c *Cycle) boundsByFirstDomain(coupled *coupling, open []int, rooms []int64) Count {
	byDomain := map[string][]int{}
	for _, node := range open {
		var key []byte
		for _, topology := range coupled.sameDomain {
			key = binary.AppendVarint(key, int64(topology.domainOf[node]))
		}
		byDomain[string(key)] = append(byDomain[string(key)], node)
	}
	var count Count
	for _, nodes := range byDomain {
		if !slices.ContainsFunc(nodes, c.Allows) {
			continue
		}
		own := coupled.bounds(nodes, rooms)
		if coupled.oneNode && len(nodes) > 1 {
			own = Count{} // the second may already be bound to another node
			for i := range nodes {
				own.AtMost = max(own.AtMost, coupled.bounds(nodes[i:i+1], rooms).AtMost)
			}
		}
		own.AtLeast = max(own.AtLeast, 1)
		count.AtLeast = min(cmp.Or(count.AtLeast, own.AtLeast), own.AtLeast)
		count.AtMost = max(count.AtMost, own.AtMost)
	}
	return count
}

// level is a limit or a spread constraint, as it divides some nodes.
type level struct {
	*topology
	// Exactly one of these is set.
	limit  func(domain int32) int64
	spread *spreadFilter
}

// share is what one domain of a level takes. It is never full before it has AtLeast, and never has more than AtMost.
type share struct {
	domain int32
	Count
}

// bounds works from the finest topology to the coarsest, such as from hostname to zone. That is exact for one spread
// constraint around any limits. Topologies that cross give only an upper bound: the least of each one's own.
func (c *coupling) bounds(nodes []int, rooms []int64) Count {
	var levels []level
	for _, limit := range c.limits {
		levels = append(levels, level{topology: limit.topology, limit: limit.left})
	}
	for _, s := range c.spread {
		if s.grows {
			levels = append(levels, level{topology: s.topology, spread: s})
		}
	}
	sizes := map[*topology]int{}
	for _, l := range levels {
		_, shares := l.divide(nodes, nil, make([]share, len(nodes)))
		sizes[l.topology] = len(shares)
	}
	slices.SortStableFunc(levels, func(a, b level) int { return sizes[b.topology] - sizes[a.topology] })

	ofNodes := make([]share, len(nodes))
	for i, node := range nodes {
		ofNodes[i].Count = Count{AtLeast: rooms[node], AtMost: rooms[node]}
		if slices.ContainsFunc(c.spread, func(s *spreadFilter) bool { return s.grows && s.nominated[node] > 0 }) {
			ofNodes[i].AtLeast = 0
		}
	}
	if count, nested := nestedBounds(levels, nodes, ofNodes); nested {
		return count
	}
	count := Count{AtMost: math.MaxInt64}
	for i := range levels {
		alone, _ := nestedBounds(levels[i:i+1], nodes, ofNodes)
		count.AtMost = min(count.AtMost, alone.AtMost)
	}
	return count
}

func nestedBounds(levels []level, nodes []int, shares []share) (total Count, nested bool) {
	var shareOf []int
	for i, l := range levels {
		shareOf, shares = l.divide(nodes, shareOf, shares)
		if shareOf == nil {
			return Count{}, false
		}
		if l.spread != nil {
			l.spread.narrow(shares, i == len(levels)-1)
			continue
		}
		for k := range shares {
			if s := &shares[k]; s.domain != noDomain {
				s.Count = Count{AtLeast: min(s.AtLeast, l.limit(s.domain)), AtMost: min(s.AtMost, l.limit(s.domain))}
			}
		}
	}
	for _, s := range shares {
		total = total.plus(s.Count)
	}
	return total, true
}

func (c Count) plus(other Count) Count {
	return Count{AtLeast: amount.Add(c.AtLeast, other.AtLeast), AtMost: amount.Add(c.AtMost, other.AtMost)}
}

// divide adds the finer shares up by domain. finerOf has each node's finer share, and is nil if each has its own.
// It returns each node's new share, or nil if a finer share lies in two domains.
func (l level) divide(nodes, finerOf []int, finer []share) (shareOf []int, shares []share) {
	shareOf = make([]int, len(nodes))
	// These hold one more than an index of shares, so that 0 is none.
	ofFiner, ofDomain := make([]int, len(finer)), map[int32]int{}
	for i, node := range nodes {
		from, domain := i, l.domainOf[node]
		if finerOf != nil {
			from = finerOf[i]
		}
		if ofFiner[from] == 0 {
			// The nodes in no domain are not capped together, so each finer share stays apart.
			if domain == noDomain || ofDomain[domain] == 0 {
				shares = append(shares, share{domain: domain})
				ofDomain[domain] = len(shares)
			}
			ofFiner[from] = ofDomain[domain]
			into := &shares[ofFiner[from]-1]
			into.Count = into.plus(finer[from].Count)
		}
		shareOf[i] = ofFiner[from] - 1
		if shares[shareOf[i]].domain != domain {
			return nil, nil
		}
	}
	return shareOf, shares
}

// narrow caps each domain at maxSkew above the minimum that the emptiest domain can reach. Only at the
// outermost level is that minimum sure to be reached: further in, a coarser rule may stop a domain sooner.
func (f *spreadFilter) narrow(shares []share, isOutermost bool) {
	reach := func(added func(share) int64) int64 {
		if f.tooFewDomains {
			return 0
		}
		pods := slices.Clone(f.pods)
		for _, share := range shares {
			pods[share.domain] = amount.Add(pods[share.domain], added(share))
		}
		return slices.Min(pods)
	}
	surely, possibly := f.minimum, reach(func(s share) int64 { return s.AtMost })
	if isOutermost {
		surely = reach(func(s share) int64 { return s.AtLeast })
	}
	for i := range shares {
		share, pods := &shares[i], f.pods[shares[i].domain]
		share.AtLeast = min(share.AtLeast, max(amount.Add(surely, f.maxSkew)-pods, 0))
		share.AtMost = min(share.AtMost, max(amount.Add(possibly, f.maxSkew)-pods, 0))
	}
}

// searchCount tries every order on a few nodes. The state after some replicas depends only on how many each node has.
func (c *Cycle) searchCount(open []int) (count Count, complete bool) {
	if len(open) > mostSearchedNodes {
		return count, false
	}
	count.AtLeast, complete = math.MaxInt64, true
	budget, seen, onNode := c.snapshot.Budget, map[string]bool{}, make([]byte, len(open))
	var visit func(placed int64)
	visit = func(placed int64) {
		seen[string(onNode)] = true
		isEnd := true
		for i := 0; i < len(open) && complete; i++ {
			if !c.Allows(open[i]) {
				continue
			}
			isEnd, complete = false, onNode[i] < math.MaxUint8 && !budget.IsSpent()
			onNode[i]++
			if complete && !seen[string(onNode)] {
				budget.Spend(cycleSteps)
				c.suppose(open[i], func() { visit(placed + 1) })
			}
			onNode[i]--
		}
		if _, mayMiss := c.MayMissDisk(); isEnd || mayMiss {
			count = Count{AtLeast: min(count.AtLeast, placed), AtMost: max(count.AtMost, placed)}
		}
	}
	budget.Within(searchSteps, func() { visit(0) })
	return count, complete
}
