package simulate

import (
	"cmp"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/placement"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// shrinkPlan says which nodes go, and where each pod is then. A node is its index in the view's books.
type shrinkPlan struct {
	ShrinkQuestion
	view    *state.View
	budgets *Budgets
	// today is never changed.
	today *placement.World
	// candidates lists the nodes that the question is about, and tried those that only their pods' moves could keep.
	candidates, tried []int
	// removalOrder has the nodes as the search removed them.
	removalOrder []int

	isRemoved []bool
	kept      []Kept
	room      []packNode
	// podsOn has the pods that the plan could move again, and destination the node of each that has moved.
	podsOn      [][]*kube.PodFacts
	destination map[*kube.PodFacts]int
	// outgrown marks the pods that leave because their node is too small for the changed requests.
	// unplaced lists those of them that find no other.
	outgrown map[*kube.PodFacts]bool
	unplaced []*kube.PodFacts
	// dropped lists the pods that go with their nodes, and do not come back.
	dropped []*kube.PodFacts
	// moves is set by prove.
	moves []Move
}

func newShrinkPlan(view *state.View, question ShrinkQuestion) *shrinkPlan {
	nodes := view.Books.Nodes
	p := &shrinkPlan{
		ShrinkQuestion: question, view: view, budgets: NewBudgets(view), today: placement.NewWorld(view),
		isRemoved: make([]bool, len(nodes)), kept: make([]Kept, len(nodes)),
		podsOn:      make([][]*kube.PodFacts, len(nodes)),
		destination: map[*kube.PodFacts]int{}, outgrown: map[*kube.PodFacts]bool{},
	}
	for i, node := range nodes {
		p.room = append(p.room, newPackNode(node, question.MaxRequested))
		p.podsOn[i] = podsWithFate(view.Pods[node.Name], Moves)
		if question.Pool == "" || node.Pool == question.Pool {
			p.candidates = append(p.candidates, i)
			p.findBlockers(i)
		}
		// A node that stays in any case is the best home for a pod.
		p.room[i].isPreferred = question.Pool != "" && node.Pool != question.Pool || len(p.kept[i].BlockedBy) > 0
	}
	p.tried = p.searchOrder()
	return p
}

func podsWithFate(pods []*kube.PodFacts, fate Fate) []*kube.PodFacts {
	return slices.DeleteFunc(slices.Clone(pods), func(pod *kube.PodFacts) bool { return FateOf(pod) != fate })
}

func (p *shrinkPlan) originOf(pod *kube.PodFacts) int {
	node, _ := p.today.NodeIndex(pod.Node)
	return node
}

// assign moves a pod in the plan.
func (p *shrinkPlan) assign(pod *kube.PodFacts, to int) {
	from, hasMoved := p.destination[pod]
	if !hasMoved {
		from = p.originOf(pod)
	}
	p.room[from].take(packedOf(pod), -1)
	p.room[to].take(packedOf(pod), 1)
	at := slices.Index(p.podsOn[from], pod)
	p.podsOn[from] = slices.Delete(p.podsOn[from], at, at+1)
	p.podsOn[to] = append(p.podsOn[to], pod)
	p.destination[pod] = to
	if to == p.originOf(pod) {
		delete(p.destination, pod)
	}
}

// search tries each node, emptiest first. Those that fail are tried again, since a later move may have opened a
// domain or a port, and so that the reason that is given is one that holds at the end.
func (p *shrinkPlan) search(grown map[*kube.PodFacts]bool) {
	world := p.today.Fork()
	p.relieve(world, grown)
	queue := p.tried
	done, total := 0, 2*len(queue)
	for _, isLastTry := range []bool{false, true} {
		var again []int
		for _, node := range queue {
			switch {
			case len(p.unplaced) > 0:
				p.blockUnplaced(node)
			case p.checkBudgets(node) && !p.tryRemove(world, node, isLastTry):
				again = append(again, node)
			}
			done++
			p.Progress(done, total)
		}
		queue, done = again, total-len(again)
	}
}

// searchOrder has the nodes that take no pods first, and then the emptiest.
func (p *shrinkPlan) searchOrder() []int {
	nodes := p.view.Books.Nodes
	order := slices.DeleteFunc(slices.Clone(p.candidates), func(i int) bool { return len(p.kept[i].BlockedBy) > 0 })
	load, cluster := make([]float64, len(nodes)), ledger.Sum("", nodes).Accounts
	for _, i := range order {
		load[i] = loadOf(nodes[i], cluster)
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(load[a], load[b]) })
	return order
}

// loadOf is the largest share of any of the cluster's resources that a node's own workloads request. A share of the
// node itself would have a large node go before the several small ones that could have gone instead.
func loadOf(node *ledger.NodeBooks, cluster ledger.Accounts) (load float64) {
	if node.State() != ledger.Schedulable {
		return -1
	}
	for i := range node.Accounts {
		account := &node.Accounts[i]
		if whole := cluster.Of(account.Resource); whole != nil {
			load = max(load, amount.Some(account.Requested.Value-account.ComesWithNode()).Over(whole.Allocatable).Value)
		}
	}
	return load
}

// tryRemove drains a node in the world and in the plan, or leaves both as they were.
func (p *shrinkPlan) tryRemove(world *placement.World, node int, explains bool) bool {
	isEmpty, undo := p.drain(world, node, explains)
	if !isEmpty {
		undo()
		p.room[node].isPreferred = true
		return false
	}
	p.isRemoved[node], p.removalOrder = true, append(p.removalOrder, node)
	p.dropped = append(p.dropped, podsWithFate(p.view.Pods[world.Nodes[node].Name], IsLost)...)
	return true
}

// drain moves a node's pods until one finds no other node.
func (p *shrinkPlan) drain(world *placement.World, node int, explains bool) (isEmpty bool, undo func()) {
	pods, wasOpen := slices.Clone(p.podsOn[node]), p.room[node].isOpen
	slices.SortStableFunc(pods, func(a, b *kube.PodFacts) int { return comparePacking(a, b, &p.room[node]) })
	p.room[node].isOpen = false
	leaving, moved := p.vacate(world, node), 0
	for moved < len(pods) && p.tryMove(world, pods[moved], node, explains) {
		moved++
	}
	return moved == len(pods), func() {
		for _, pod := range pods[:moved] {
			p.assign(pod, node)
		}
		for _, pod := range leaving {
			world.Rebind(pod, node)
		}
		world.Uncordon(node)
		p.room[node].isOpen = wasOpen
	}
}

// vacate cordons a node in a world, and returns the pods that it took off: the plan's, and those that end there.
func (p *shrinkPlan) vacate(world *placement.World, node int) []*kube.PodFacts {
	own := p.view.Pods[world.Nodes[node].Name]
	leaving := slices.Concat(p.podsOn[node], podsWithFate(own, Ends), podsWithFate(own, IsLost))
	world.Cordon(node)
	for _, pod := range leaving {
		world.RemovePod(pod)
	}
	return leaving
}

// tryMove finds another node for a pod that has been taken off its own.
func (p *shrinkPlan) tryMove(world *placement.World, pod *kube.PodFacts, from int, explains bool) bool {
	probe := world.NewProbe(world.Replacement(pod))
	to := pickNode(p.room, packedOf(pod), packTightest, probe.Allows)
	isUnchecked := len(probe.Unmodelled()) > 0 && p.view.Holds(kube.MoveFields)
	switch {
	case to != noNode && !isUnchecked:
		world.Rebind(pod, to)
		p.assign(pod, to)
		return true
	case explains && to == noNode:
		p.blockByPod(from, pod, probe)
	case explains:
		p.blockUnchecked(from, pod, probe.Unmodelled())
	}
	return false
}

// relieve moves pods off each node that the changed requests overfill, those that grew first.
func (p *shrinkPlan) relieve(world *placement.World, grown map[*kube.PodFacts]bool) {
	hasGrown := func(pod *kube.PodFacts) bool { return grown[pod] }
	for node, books := range p.view.Books.Nodes {
		if books.Virtual || books.Fargate || !slices.ContainsFunc(p.view.Pods[books.Name], hasGrown) {
			continue
		}
		whole, pods := newPackNode(books, 100), podsWithFate(p.view.Pods[books.Name], Moves)
		slices.SortStableFunc(pods, func(a, b *kube.PodFacts) int { return comparePacking(a, b, &whole) })
		others := slices.DeleteFunc(slices.Clone(pods), hasGrown)
		pods = append(slices.DeleteFunc(pods, func(pod *kube.PodFacts) bool { return !grown[pod] }), others...)
		for _, pod := range pods {
			if whole.free.cpu >= 0 && whole.free.memory >= 0 {
				break
			}
			world.RemovePod(pod)
			wasOpen := p.room[node].isOpen
			p.room[node].isOpen = false
			if p.tryMove(world, pod, node, false) {
				p.outgrown[pod] = true
				whole.take(packedOf(pod), -1)
			} else {
				world.Rebind(pod, node)
			}
			p.room[node].isOpen = wasOpen
		}
		p.strand(node, whole, hasGrown)
	}
}

// strand records the grown pods for which a node that is still overfull has no room.
func (p *shrinkPlan) strand(node int, whole packNode, hasGrown func(*kube.PodFacts) bool) {
	for _, pod := range p.view.Pods[p.view.Books.Nodes[node].Name] {
		if (whole.free.cpu < 0 || whole.free.memory < 0) && hasGrown(pod) && !p.outgrown[pod] {
			p.unplaced = append(p.unplaced, pod)
			whole.take(packedOf(pod), -1)
		}
	}
}

// giveBack keeps a node after all, with its own pods.
func (p *shrinkPlan) giveBack(node int) {
	books := p.view.Books.Nodes[node]
	p.isRemoved[node], p.room[node].isOpen = false, books.State() == ledger.Schedulable
	for _, pod := range podsWithFate(p.view.Pods[books.Name], Moves) {
		if !p.outgrown[pod] {
			p.assign(pod, node)
		}
	}
	p.dropped = slices.DeleteFunc(p.dropped, func(pod *kube.PodFacts) bool { return pod.Node == books.Name })
}
