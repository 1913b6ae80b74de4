package placement

import (
	"cmp"
	"container/heap"
	"encoding/binary"
	"slices"
)

// mostCoarseDomains tells a topology such as the zone from one such as the hostname.
const mostCoarseDomains = 64

// nodeQueue finds the best node that allows the next replica, without a look at every node. A coarse spread
// constraint opens and closes many nodes at once, so the nodes that it treats alike share a heap.
type nodeQueue struct {
	placer       *Placer
	heaps        []*nodeHeap
	coarse, fine []*spreadCounts
	// fineMinimums is the sum of the fine constraints' minimums. Only its rise can open a parked node.
	fineMinimums int64
}

// nodeHeap has the best node on top.
type nodeHeap struct {
	placer   *Placer
	strategy Strategy
	nodes    []int
	parked   []int
}

func newNodeQueue(p *Placer, strategy Strategy) *nodeQueue {
	q := &nodeQueue{placer: p}
	for _, s := range p.spread {
		if len(s.values) <= mostCoarseDomains || len(s.nominated) > 0 {
			q.coarse = append(q.coarse, s)
		} else {
			q.fine = append(q.fine, s)
		}
	}
	byKey := map[string]*nodeHeap{}
	var key []byte
	for node := range p.nodes {
		if p.nodes[node].room == 0 {
			continue
		}
		key = key[:0]
		for _, s := range q.coarse {
			key = binary.AppendVarint(binary.AppendVarint(key, int64(s.domainOf[node])), s.nominated[node])
		}
		h := byKey[string(key)]
		if h == nil {
			h = &nodeHeap{placer: p, strategy: strategy}
			byKey[string(key)], q.heaps = h, append(q.heaps, h)
		}
		h.nodes = append(h.nodes, node)
	}
	for _, h := range q.heaps {
		heap.Init(h)
	}
	return q
}

// best returns the heap whose top is the node to use, or nil.
func (q *nodeQueue) best() (best *nodeHeap) {
	q.unpark()
	for _, h := range q.heaps {
		if h.Len() == 0 || !allAllow(q.coarse, h.nodes[0]) {
			continue
		}
		for h.Len() > 0 && !q.placer.Allows(h.nodes[0]) {
			if !allAllow(q.fine, h.nodes[0]) {
				h.parked = append(h.parked, h.nodes[0])
			}
			heap.Pop(h)
		}
		if h.Len() > 0 && (best == nil || h.prefers(h.nodes[0], best.nodes[0])) {
			best = h
		}
	}
	return best
}

func (q *nodeQueue) unpark() {
	var minimums int64
	for _, s := range q.fine {
		minimums += s.minimum
	}
	if minimums == q.fineMinimums {
		return
	}
	q.fineMinimums = minimums
	for _, h := range q.heaps {
		h.nodes, h.parked = append(h.nodes, h.parked...), nil
		heap.Init(h)
	}
}

func allAllow(constraints []*spreadCounts, node int) bool {
	return !slices.ContainsFunc(constraints, func(s *spreadCounts) bool { return !s.allows(node) })
}

func (h *nodeHeap) prefers(a, b int) bool {
	rooms := h.placer.nodes
	return cmp.Or(int(h.strategy)*cmp.Compare(rooms[b].emptiness, rooms[a].emptiness), a-b) < 0
}

func (h *nodeHeap) Len() int           { return len(h.nodes) }
func (h *nodeHeap) Less(i, j int) bool { return h.prefers(h.nodes[i], h.nodes[j]) }
func (h *nodeHeap) Swap(i, j int)      { h.nodes[i], h.nodes[j] = h.nodes[j], h.nodes[i] }
func (h *nodeHeap) Push(node any)      { h.nodes = append(h.nodes, node.(int)) }

func (h *nodeHeap) Pop() any {
	h.nodes = h.nodes[:len(h.nodes)-1]
	return nil
}
