package placement

import (
	"container/heap"
	"slices"
)

// Strategy chooses among the nodes that allow a replica.
type Strategy int

// The strategies. Of two nodes that are alike, the first is chosen.
const (
	// Emptiest is what kube-scheduler tends to do.
	Emptiest Strategy = 1
	// Fullest packs.
	Fullest Strategy = -1
)

// MostSteps bounds the replicas of one pod that are placed one by one. No cluster runs so many pods.
const MostSteps = 200_000

// PlaceAll places up to so many replicas, and returns how many found a node.
func (p *Placer) PlaceAll(count int64, strategy Strategy) (placed int64) {
	q := newNodeQueue(p, strategy)
	for steps := 0; placed < count && (steps < MostSteps || p.isPlain()); steps++ {
		from := q.best()
		if from == nil {
			break
		}
		node, batch := from.nodes[0], int64(1)
		if left := count - placed; p.isPlain() && left > MostSteps {
			batch = min(p.nodes[node].room, left-MostSteps/2)
		}
		p.place(node, batch)
		heap.Fix(from, 0)
		placed += batch
	}
	return placed
}

// Fill places replicas, a node at a time in turn, until no node takes another.
func (p *Placer) Fill() {
	var open []int
	for node := range p.nodes {
		open = append(open, node)
	}
	for progress := true; progress && len(p.placed) < 5*MostSteps; {
		progress = false
		open = slices.DeleteFunc(open, func(node int) bool { return p.nodes[node].room == 0 })
		for _, node := range open {
			if p.Allows(node) {
				p.place(node, 1)
				progress = true
			}
		}
	}
}
