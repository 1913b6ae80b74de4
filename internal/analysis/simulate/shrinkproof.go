package simulate

import (
	"cmp"
	"maps"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/placement"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// shrinkProof replays a plan. The search may move a pod several times, a node at a time. Here all the nodes
// are drained at once and each pod moves once, which spread and affinity need not allow in the same order.
type shrinkProof struct {
	*shrinkPlan
	world *placement.World
	made  []Move
}

// prove puts the plan's moves in an order that holds, and gives back the nodes whose moves do not.
func (p *shrinkPlan) prove() {
	for holds := false; !holds; {
		p.moves, holds = p.replay()
	}
}

// replay makes every move of the plan or, failing that, changes the plan so that less moves.
func (p *shrinkPlan) replay() (moves []Move, holds bool) {
	proof := &shrinkProof{shrinkPlan: p, world: p.today.Fork(), made: []Move{}}
	for node, isRemoved := range p.isRemoved {
		if isRemoved {
			p.vacate(proof.world, node)
		}
	}
	waiting := slices.SortedFunc(maps.Keys(p.destination), byPodName)
	for _, pod := range waiting {
		proof.world.RemovePod(pod)
	}
	// A pod goes elsewhere than planned only when no planned move is left that passes.
	for mayDivert := false; len(waiting) > 0; {
		left := proof.pass(waiting, mayDivert)
		isStuck := len(left) == len(waiting)
		if isStuck && mayDivert {
			proof.giveUp(left)
			return nil, false
		}
		waiting, mayDivert = left, isStuck
	}
	return proof.made, true
}

// pass makes the moves that hold now, and returns the other pods.
func (p *shrinkProof) pass(pods []*kube.PodFacts, mayDivert bool) (left []*kube.PodFacts) {
	// A batch is heavy, and a pod may share one with no other, so only a few exist at a time.
	for some := range slices.Chunk(pods, 1000) {
		for _, batch := range Batches(p.world, some) {
			probe, waiting := p.world.NewProbe(batch.Replacement), batch.Pods
			hasMoved := func(pod *kube.PodFacts) bool { return p.move(pod, probe, mayDivert) }
			for before := 0; before != len(waiting); {
				before = len(waiting)
				waiting = slices.DeleteFunc(waiting, hasMoved)
			}
			left = append(left, waiting...)
		}
	}
	return left
}

func (p *shrinkProof) move(pod *kube.PodFacts, probe *placement.Probe, mayDivert bool) bool {
	to := p.destination[pod]
	if !probe.Allows(to) {
		if !mayDivert {
			return false
		}
		isAnotherNode := func(node int) bool { return node != p.originOf(pod) && probe.Allows(node) }
		to = pickNode(p.room, packedOf(pod), packTightest, isAnotherNode)
		if to == noNode {
			return false
		}
		p.assign(pod, to)
	}
	probe.Place(to)
	p.made = append(p.made, Move{pod.Namespace, pod.Name, pod.Node, p.view.Books.Nodes[to].Name})
	return true
}

// giveUp keeps the nodes of the pods whose moves did not hold. The reasons are taken before any node is back.
func (p *shrinkProof) giveUp(pods []*kube.PodFacts) {
	var nodes []int
	for _, pod := range pods {
		node := p.originOf(pod)
		if p.isRemoved[node] && len(p.kept[node].BlockedBy) == 0 {
			p.blockByPod(node, pod, p.world.NewProbe(p.world.Replacement(pod)))
			nodes = append(nodes, node)
		}
	}
	for _, pod := range pods {
		if p.outgrown[pod] {
			delete(p.outgrown, pod)
			p.assign(pod, p.originOf(pod))
			p.unplaced = append(p.unplaced, pod)
		}
	}
	for _, node := range nodes {
		p.giveBack(node)
	}
}

func byPodName(a, b *kube.PodFacts) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

// viewAfter is the cluster once the plan has been carried out.
func (p *shrinkPlan) viewAfter() *state.View {
	var nodes []*ledger.NodeBooks
	pods := map[string][]*kube.PodFacts{"": p.view.Pods[""]}
	for i, node := range p.view.Books.Nodes {
		if p.isRemoved[i] {
			continue
		}
		before := p.view.Pods[node.Name]
		after := slices.DeleteFunc(slices.Clone(before), func(pod *kube.PodFacts) bool { return FateOf(pod) == Moves })
		for _, pod := range p.podsOn[i] {
			if pod.Node != node.Name {
				pod = new(*pod)
				pod.Node = node.Name
			}
			after = append(after, pod)
		}
		slices.SortFunc(after, byPodName)
		nodes, pods[node.Name] = append(nodes, withPodsReplaced(node, before, after)), after
	}
	return derivedView(p.view, nodes, pods)
}
