package placement

import (
	"cmp"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// Probe places the replicas of one pod by the same rules as a Placer, but looks at a node only when it is asked to.
// That suits many different pods that each need one node. It is of use only while nothing else changes its world.
type Probe struct {
	placer *Placer
	// filtered is the result of filterNodes.
	filtered    []uint8
	needs       []need
	cpu, memory need
}

// need is what the pod requests of one resource.
type need struct {
	*column
	requested int64
}

// NewProbe compares a pod with the world as it stands.
func (w *World) NewProbe(pod *Pod) *Probe {
	if pod.Object == nil {
		pod.Object = replacementObject(pod.Facts, pod.constraints)
	}
	p := &Probe{placer: &Placer{world: w, pod: pod, isLazy: true}, filtered: w.filterNodes(pod)}
	p.placer.addRules(true)
	for _, request := range pod.Requests {
		if !slices.Contains(pod.Unchecked, request.Resource) {
			p.needs = append(p.needs, need{w.columnOf(request.Resource), request.Requested})
		}
	}
	p.cpu = need{w.columnOf(amount.CPU), pod.Requests.Of(amount.CPU).Requested}
	p.memory = need{w.columnOf(amount.Memory), pod.Requests.Of(amount.Memory).Requested}
	return p
}

// Unmodelled names what was left out for the nodes that have been tried.
func (p *Probe) Unmodelled() []string { return slices.Sorted(slices.Values(p.placer.Unmodelled)) }

// Allows reports whether the next replica may go on a node.
func (p *Probe) Allows(node int) bool { return p.mayHold(node) && p.passesRules(node) }

// mayHold is the quick part of Allows.
func (p *Probe) mayHold(node int) bool {
	for i := range p.needs {
		if p.needs[i].unrequested[node] < p.needs[i].requested {
			return false
		}
	}
	return p.filtered[node] == 0
}

func (p *Probe) passesRules(node int) bool {
	return !p.yieldsToNominees(node) && p.placer.rulesAllow(node)
}

// yieldsToNominees reports whether the room that is held for nominated pods leaves too little.
func (p *Probe) yieldsToNominees(node int) bool {
	w := p.placer.world
	if !w.hasNominated || len(w.Nodes[node].Nominated) == 0 {
		return false
	}
	room, _ := p.placer.pod.ResourceRoom(&w.Nodes[node])
	return room == 0
}

// Candidates appends the nodes that allow the next replica. Like the scheduler, it goes round from some node and
// stops when it has found so many.
func (p *Probe) Candidates(into []int, from, most int) []int {
	nodes, most := len(p.filtered), len(into)+most
	for i := 0; i < nodes && len(into) < most; i++ {
		node := from + i
		if node >= nodes {
			node -= nodes
		}
		if p.mayHold(node) && p.passesRules(node) {
			into = append(into, node)
		}
	}
	return into
}

// SharesLeft is the share of a node's cpu, and of its memory, that would be free with one more replica.
func (p *Probe) SharesLeft(node int) (cpu, memory float64) {
	return p.cpu.shareLeft(node), p.memory.shareLeft(node)
}

func (n need) shareLeft(node int) float64 {
	return float64(max(n.unrequested[node]-n.requested, 0)) / float64(max(n.allocatable[node], 1))
}

// Place puts the next replica on a node that allows it.
func (p *Probe) Place(node int) { p.placer.place(node, 1) }

// UndoTo takes back every replica after the first so many.
func (p *Probe) UndoTo(replicas int) { p.placer.UndoTo(replicas) }

// Failures lists all that keeps the next replica off a node.
func (p *Probe) Failures(node int) []Failure { return p.placer.Failures(node) }

// Blocker is one reason that some nodes do not take a pod.
type Blocker struct {
	Limit
	// Nodes counts them, and Example is the first of those that have the fewest other reasons.
	Nodes, Example int
	// others counts the example's other reasons.
	others int
}

// Blockers says why the nodes that stay do not take the next replica. What alone keeps it off some node comes first,
// then what holds back the most nodes, and last what is wrong with nodes themselves.
func (p *Probe) Blockers() []Blocker {
	var blockers []Blocker
	var limits []Limit
	for node := range p.filtered {
		limits = p.appendLimits(limits[:0], node)
		for _, limit := range limits {
			at := slices.IndexFunc(blockers, func(b Blocker) bool { return b.Limit == limit })
			if at < 0 {
				at, blockers = len(blockers), append(blockers, Blocker{Limit: limit, others: len(limits)})
			}
			b := &blockers[at]
			b.Nodes++
			if others := len(limits) - 1; others < b.others {
				b.Example, b.others = node, others
			}
		}
	}
	rank := func(b Blocker) int {
		if b.OfNode || b.Absent {
			return 2
		}
		return min(b.others, 1)
	}
	slices.SortStableFunc(blockers, func(a, b Blocker) int { return cmp.Or(rank(a)-rank(b), b.Nodes-a.Nodes) })
	return blockers
}

// Limits is Failures without the words.
func (p *Probe) Limits(node int) []Limit { return p.appendLimits(nil, node) }

func (p *Probe) appendLimits(limits []Limit, node int) []Limit {
	n := &p.placer.world.Nodes[node]
	if code := p.filtered[node]; code != 0 {
		if n.IsLeaving || n.Removed {
			return limits
		}
		return append(limits, Limit{Reason: nodeReasons[code], OfNode: true})
	}
	for _, need := range p.needs {
		if need.allocatable[node] == 0 {
			return append(limits[:0], Limit{Reason: Reason(need.resource), Absent: true})
		}
		if need.unrequested[node] < need.requested {
			limits = append(limits, Limit{Reason: Reason(need.resource)})
		}
	}
	if len(limits) == 0 && p.yieldsToNominees(node) {
		_, limit := p.placer.pod.ResourceRoom(n)
		limits = append(limits, limit)
	}
	for _, r := range p.placer.rules {
		if room, reason := r.room(node, 1); room == 0 {
			limits = append(limits, Limit{Reason: reason})
		}
	}
	if !allAllow(p.placer.spread, node) {
		limits = append(limits, Limit{Reason: TopologySpread})
	}
	return limits
}
