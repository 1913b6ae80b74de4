package shrink

import (
	"maps"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/eviction"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// prove puts the plan's moves in an order that holds, and keeps the nodes whose moves do not. The search may move a pod
// several times, a node at a time. Here all the nodes are drained at once and each pod moves once, which spread and
// affinity need not allow in the same order.
func (p *plan) prove() {
	for holds := false; !holds && p.today.Budget.Err() == nil; {
		holds = p.replay()
	}
}

// drained is today's cluster with the plan's nodes vacated.
func (p *plan) drained() *scheduler.Snapshot {
	s := p.today.Fork()
	for node, isRemoved := range p.isRemoved {
		if isRemoved {
			p.vacate(s, node)
		}
	}
	return s
}

// replay makes every move of the plan or, failing that, changes the plan so that less moves.
func (p *plan) replay() (holds bool) {
	s, waiting := p.drained(), slices.SortedFunc(maps.Keys(p.destination), kube.ComparePods)
	for _, pod := range waiting {
		s.RemovePod(pod)
	}
	p.moves = make([]eviction.Move, 0, len(waiting))
	// A pod goes elsewhere than planned only when no planned move is left that passes.
	waiting = p.makeMoves(s, p.makeMoves(s, waiting, true), false)
	if len(waiting) > 0 {
		p.giveUp(s, waiting)
	}
	return len(waiting) == 0
}

// makeMoves places the replacements of some pods, as planned or wherever they fit best, and returns the other pods.
func (p *plan) makeMoves(s *scheduler.Snapshot, pods []*kube.PodFacts, asPlanned bool) (left []*kube.PodFacts) {
	demands := s.Replacements(pods)
	for i := 0; i < len(demands) && asPlanned; i++ {
		for _, pod := range demands[i].Replaces {
			demands[i].OnNodes = append(demands[i].OnNodes, p.destination[pod])
		}
	}
	run := (&scheduler.Problem{Snapshot: s, Demands: demands}).Schedule(p.packing())
	for _, placed := range run.Placed {
		for range placed.Count {
			waiting := &demands[placed.Demand].Replaces
			at := max(slices.IndexFunc(*waiting, func(pod *kube.PodFacts) bool {
				return p.destination[pod] == placed.Node
			}), 0)
			pod, to := (*waiting)[at], s.Nodes[placed.Node].Name
			*waiting = slices.Delete(*waiting, at, at+1)
			if p.assign(pod, placed.Node); to != pod.Node {
				p.moves = append(p.moves, eviction.Move{Namespace: pod.Namespace, Pod: pod.Name, From: pod.Node,
					To: to})
			}
		}
	}
	for _, demand := range demands {
		left = append(left, demand.Replaces...)
	}
	return left
}

// giveUp keeps the nodes of the pods whose moves did not hold. The reasons are taken before any node is back.
func (p *plan) giveUp(s *scheduler.Snapshot, pods []*kube.PodFacts) {
	var nodes []int
	for _, pod := range pods {
		if node := p.originOf(pod); p.isRemoved[node] && len(p.kept[node].BlockedBy) == 0 {
			p.holdForPod(s, node, pod)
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
		p.keepNode(node)
	}
}

// viewAfter is the cluster once the plan has been carried out.
func (p *plan) viewAfter() *state.View {
	var nodes []*ledger.NodeBooks
	pods := map[string][]*kube.PodFacts{"": p.view.Pods[""]}
	for i, node := range p.view.Books.Nodes {
		if p.isRemoved[i] {
			continue
		}
		before := p.view.Pods[node.Name]
		after := eviction.PodsThat(before, eviction.Stays, eviction.Ends, eviction.IsLost)
		for _, pod := range p.podsOn[i] {
			if pod.Node != node.Name {
				pod = new(*pod)
				pod.Node = node.Name
			}
			after = append(after, pod)
		}
		slices.SortFunc(after, kube.ComparePods)
		if !slices.Equal(before, after) {
			node = node.WithPods(after)
		}
		nodes, pods[node.Name] = append(nodes, node), after
	}
	return p.view.WithNodes(nodes, pods)
}
