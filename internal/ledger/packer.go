package ledger

import (
	"cmp"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// A question may look at a node this often, so that its cost grows no faster than the pool.
const (
	leastSteps  = 50_000
	stepsPerPod = 50
)

// packer moves the pods of one pool: the largest first, each to the first node with room for it.
// Every list of amounts is in the order of resources.
type packer struct {
	resources []amount.Resource
	// mean is the allocatable of the pool's mean node, by which amounts of different resources are compared.
	mean []float64
	// open is the schedulable nodes, and closed the rest.
	open, closed []*bin

	// sizes is each size of pod once, and pods counts them all.
	sizes       []*podSize
	pods, steps int
	// moves is what the last call of move has done.
	moves []move
}

// bin is a node, with the pods that would have to leave it.
type bin struct {
	*Node
	// room is allocatable, less the requests of the pods that come with the node.
	room, free []int64
	pods       []*podSize
	removed    bool
}

type move struct {
	pod *podSize
	// to is nil if the pod found no node, and start is what the pod's was before.
	to    *bin
	start int
}

// podSize is what the pods of one shape request.
type podSize struct {
	requests []int64
	// share is the largest part of a mean node that they take.
	share float64
	// No target before start has room for one.
	start int
}

func (l *Ledger) newPacker(pool *PoolBooks) *packer {
	p := &packer{}
	for i := range pool.Accounts {
		p.resources = append(p.resources, pool.Accounts[i].Resource)
		p.mean = append(p.mean, float64(pool.Accounts[i].Allocatable)/float64(len(pool.Nodes)))
	}
	byShape := map[*kube.PodShape]*podSize{}
	for _, books := range pool.Nodes {
		amounts := make([]int64, 2*len(p.resources))
		node := &bin{Node: books.Node, room: amounts[:len(p.resources)], free: amounts[len(p.resources):]}
		for i := range books.Accounts {
			account := &books.Accounts[i]
			at := pool.Accounts.index(account.Resource)
			node.room[at], node.free[at] = account.Allocatable-account.ComesWithNode(), account.Free.Value
		}
		bound := l.nodes[books.Name].boundPods
		node.pods = make([]*podSize, 0, len(bound))
		for _, pod := range bound {
			size, isKnown := byShape[pod.PodShape]
			if !isKnown {
				size = p.sizeOf(pod.PodShape)
				byShape[pod.PodShape] = size
			}
			if size != nil {
				node.pods = append(node.pods, size)
			}
		}
		p.pods += len(node.pods)
		if books.State() == Schedulable {
			p.open = append(p.open, node)
		} else {
			p.closed = append(p.closed, node)
		}
	}
	p.beginQuestion()
	return p
}

// sizeOf is nil for a pod that never moves.
func (p *packer) sizeOf(shape *kube.PodShape) *podSize {
	if shape.ComesWithNode() {
		return nil
	}
	size := &podSize{requests: make([]int64, len(p.resources))}
	for i, resource := range p.resources {
		if requirement := shape.Requirements.Of(resource); resource == amount.Pods {
			size.requests[i] = 1
		} else if !requirement.Claimed {
			size.requests[i] = requirement.Requested
		}
		size.share = max(size.share, float64(size.requests[i])/max(p.mean[i], 1))
	}
	p.sizes = append(p.sizes, size)
	return size
}

// beginQuestion renews the budget, and allows for another order of targets.
func (p *packer) beginQuestion() {
	p.steps = leastSteps + stepsPerPod*p.pods
	for _, size := range p.sizes {
		size.start = 0
	}
}

// leastShare is how much of a mean node some amounts make, by the scarcer of cpu and memory.
func (p *packer) leastShare(amounts []int64) float64 {
	least := math.Inf(1)
	for i, resource := range p.resources {
		if resource.IsMetered() && p.mean[i] > 0 {
			least = min(least, float64(amounts[i])/p.mean[i])
		}
	}
	return least
}

// surelyFit spares most nodes the packing: their pods would fit on a few others, were each as large as the largest.
func (p *packer) surelyFit(from *bin, targets []*bin) bool {
	largest, left := make([]int64, len(p.resources)), int64(len(from.pods))
	for _, pod := range from.pods {
		for i, request := range pod.requests {
			largest[i] = max(largest[i], request)
		}
	}
	for _, to := range targets[:min(len(targets), len(from.pods)+1)] {
		if left > 0 && to.takesPodsOf(from) {
			holds := left
			for i, request := range largest {
				if request > 0 {
					holds = min(holds, to.free[i]/request)
				}
			}
			left -= holds
		}
	}
	return left == 0
}

// move takes the room for a node's pods, and returns those that find none. With allOrNone it stops at the first.
func (p *packer) move(from *bin, targets []*bin, allOrNone bool) (unplaced []*podSize) {
	p.moves = p.moves[:0]
	slices.SortFunc(from.pods, func(a, b *podSize) int {
		if a.share != b.share {
			return cmp.Compare(b.share, a.share)
		}
		return slices.Compare(b.requests, a.requests)
	})
	for _, pod := range from.pods {
		m := move{pod: pod, start: pod.start}
		m.to = p.firstWithRoom(pod, from, targets)
		p.moves = append(p.moves, m)
		if m.to != nil {
			m.to.book(pod, in)
		} else if unplaced = append(unplaced, pod); allOrNone {
			break
		}
	}
	return unplaced
}

// tryMove changes nothing. For each pod that would find no room, it returns the index of the resource that it lacks.
func (p *packer) tryMove(from *bin, targets []*bin) (lacking []int) {
	defer p.undo()
	for _, pod := range p.move(from, targets, false) {
		lacking = append(lacking, p.scarcest(pod, from, targets))
	}
	return lacking
}

func (p *packer) moveAllOrNone(from *bin, targets []*bin) bool {
	if len(p.move(from, targets, true)) > 0 {
		p.undo()
		return false
	}
	p.commit()
	return true
}

// commit gives the moved pods to their new nodes, with which they may have to move again.
func (p *packer) commit() {
	for _, m := range p.moves {
		if m.to != nil {
			m.to.pods = append(m.to.pods, m.pod)
		}
	}
}

func (p *packer) undo() {
	for _, m := range slices.Backward(p.moves) {
		m.pod.start = m.start
		if m.to != nil {
			m.to.book(m.pod, out)
		}
	}
}

func (p *packer) firstWithRoom(pod *podSize, from *bin, targets []*bin) *bin {
	for at := pod.start; at < len(targets) && p.steps > 0; at++ {
		p.steps--
		switch to := targets[at]; {
		case to.removed || !to.hasRoomFor(pod):
			if at == pod.start {
				pod.start++
			}
		case to.takesPodsOf(from):
			return to
		}
	}
	return nil
}

// scarcest is the resource of which fewest nodes have enough for a pod. Of several, it is the one of which the pod
// would take the largest part of all that is free.
func (p *packer) scarcest(pod *podSize, from *bin, targets []*bin) (scarcest int) {
	if p.steps <= 0 {
		return 0
	}
	p.steps -= len(targets)
	nodes, pods := make([]int, len(p.resources)), make([]float64, len(p.resources))
	for _, to := range targets {
		takesPod := to.takesPodsOf(from)
		for i, request := range pod.requests {
			if request == 0 || takesPod && request <= to.free[i] {
				nodes[i]++
			}
			if request > 0 && takesPod {
				pods[i] += float64(to.free[i]) / float64(request)
			}
		}
	}
	for i := range nodes {
		if cmp.Or(cmp.Compare(nodes[i], nodes[scarcest]), cmp.Compare(pods[i], pods[scarcest])) < 0 {
			scarcest = i
		}
	}
	return scarcest
}

func (b *bin) book(pod *podSize, sign int64) {
	for i, request := range pod.requests {
		b.free[i] -= sign * request
	}
}

func (b *bin) hasRoomFor(pod *podSize) bool {
	for i, request := range pod.requests {
		if request > b.free[i] {
			return false
		}
	}
	return true
}

// takesPodsOf takes a pod to tolerate the taints of its own node and no others, for the ledger keeps no tolerations.
func (b *bin) takesPodsOf(from *bin) bool {
	for i := range b.Taints {
		taint := &b.Taints[i]
		isSame := func(own corev1.Taint) bool { return own.MatchTaint(taint) && own.Value == taint.Value }
		if taint.Effect != corev1.TaintEffectPreferNoSchedule && !slices.ContainsFunc(from.Taints, isSame) {
			return false
		}
	}
	return b != from
}
