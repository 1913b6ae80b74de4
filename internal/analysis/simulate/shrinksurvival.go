package simulate

import (
	"fmt"
	"maps"
	"slices"
	"sort"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// mostTriedSingly is the size of cluster above which a node that must stay speaks for those like it.
const mostTriedSingly = 64

// survival keeps a plan from making the loss of any one domain of a label worse than it is today.
// A loss is judged as DisruptEach judges it.
type survival struct {
	label string
	// domains is today's, and unplacedToday has the pods that each one's loss leaves with no node.
	domains       *domains
	unplacedToday map[string]int
}

func newSurvival(view *state.View, label string) (*survival, error) {
	s := &survival{label: label, unplacedToday: map[string]int{}}
	var err error
	s.domains, err = s.eachLoss(view, func(loss Loss) bool {
		s.unplacedToday[loss.Value] = loss.Unplaced
		return true
	})
	return s, err
}

func (s *survival) eachLoss(view *state.View, visit func(Loss) (goOn bool)) (*domains, error) {
	simulator, err := newSimulator(view, DisruptionQuestion{Event: Lose})
	if err != nil {
		return nil, err
	}
	domains, err := simulator.divide(s.label)
	if err != nil {
		return nil, err
	}
	for _, value := range domains.values() {
		if !visit(domains.scenario(simulator, value).loss(s.label, value)) {
			break
		}
	}
	return domains, nil
}

// nodeKind is equal for nodes that a loss is likely to miss as much.
type nodeKind struct {
	pool, domain string
	cpu          int64
}

func (s *survival) kindOf(p *shrinkPlan, node int) nodeKind {
	books := p.view.Books.Nodes[node]
	kind := nodeKind{pool: books.Pool}
	if value, _ := s.domains.valueOf(books); len(s.domains.nodes[value]) > 1 {
		kind.domain = value
	}
	if cpu := books.Accounts.Of(amount.CPU); cpu != nil {
		kind.cpu = cpu.Allocatable
	}
	return kind
}

// balance reorders the nodes to try, so that each pool's largest domain gives one up first.
func (s *survival) balance(p *shrinkPlan, order []int) {
	left, leftInTurn := map[nodeKind]int{}, make([]int, len(p.room))
	for node := range p.room {
		left[s.kindOf(p, node)]++
	}
	for _, node := range order {
		kind := s.kindOf(p, node)
		leftInTurn[node] = left[kind]
		left[kind]--
	}
	slices.SortStableFunc(order, func(a, b int) int { return leftInTurn[b] - leftInTurn[a] })
}

// trim returns a plan that removes as many of another's nodes as the losses allow. Each trial costs a simulation of
// every loss, so it bisects for the first node that must stay, and then goes on after it.
func (s *survival) trim(full *shrinkPlan) *shrinkPlan {
	var going []int
	best := full.removingOnly(nil)
	for rest := slices.Clone(full.removalOrder); len(rest) > 0; {
		// A trial that passes has more nodes than any that passed before it.
		fails := func(last int) bool {
			trial := full.removingOnly(slices.Concat(going, rest[:last+1]))
			if !s.allows(trial) {
				return true
			}
			best = trial
			return false
		}
		full.Progress(len(full.removalOrder)-len(rest), len(full.removalOrder))
		first := 0
		switch {
		case len(rest) == len(full.removalOrder) && !fails(len(rest)-1):
			first = len(rest)
		case !fails(0):
			first = 1 + sort.Search(len(rest)-1, func(i int) bool { return fails(i + 1) })
		}
		going, rest = append(going, rest[:first]...), rest[first:]
		switch {
		case len(rest) > 0 && len(full.room) > mostTriedSingly:
			kind := s.kindOf(full, rest[0])
			rest = slices.DeleteFunc(rest, func(node int) bool { return s.kindOf(full, node) == kind })
		case len(rest) > 0:
			rest = rest[1:]
		}
	}
	if len(going) < len(full.removalOrder) {
		best.explainAgain("its room is kept so that the rest can bear the loss of one " + s.label)
	}
	return best
}

func (s *survival) allows(plan *shrinkPlan) bool {
	isNoWorse := true
	_, err := s.eachLoss(plan.viewAfter(), func(loss Loss) bool {
		isNoWorse = loss.Unplaced <= s.unplacedToday[loss.Value]
		return isNoWorse
	})
	return isNoWorse && err == nil
}

// describe adds the losses that a plan does not bear, which today's cluster does not either.
func (s *survival) describe(plan *shrinkPlan, answer *ShrinkAnswer) error {
	_, err := s.eachLoss(plan.viewAfter(), func(loss Loss) bool {
		if loss.Unplaced > 0 {
			answer.Unsurvived = append(answer.Unsurvived, loss.Value)
		}
		if len(loss.Unmodelled) > 0 && len(answer.Unmodelled) == 0 {
			answer.Unmodelled = []string{fmt.Sprintf("in the loss of %s, %s", loss.Value, loss.Unmodelled[0])}
		}
		return true
	})
	return err
}

// removingOnly is a proved copy of the plan in which the other nodes are given back.
func (p *shrinkPlan) removingOnly(nodes []int) *shrinkPlan {
	c := *p
	c.isRemoved, c.kept, c.room = slices.Clone(p.isRemoved), slices.Clone(p.kept), slices.Clone(p.room)
	c.destination, c.outgrown = maps.Clone(p.destination), maps.Clone(p.outgrown)
	c.unplaced, c.dropped, c.podsOn = slices.Clone(p.unplaced), slices.Clone(p.dropped), slices.Clone(p.podsOn)
	for node := range c.podsOn {
		c.podsOn[node] = slices.Clone(c.podsOn[node])
	}
	goes := make([]bool, len(p.room))
	for _, node := range nodes {
		goes[node] = true
	}
	for _, node := range p.removalOrder {
		if !goes[node] {
			c.giveBack(node)
		}
	}
	c.prove()
	return &c
}

// explainAgain is for a plan that has given nodes back, so that a pod which found no room before may do so now.
func (p *shrinkPlan) explainAgain(ifItCouldGo string) {
	world := p.today.Fork()
	for node, isRemoved := range p.isRemoved {
		if isRemoved {
			p.vacate(world, node)
		}
	}
	for pod, node := range p.destination {
		world.Rebind(pod, node)
	}
	for _, node := range p.tried {
		if p.isRemoved[node] {
			continue
		}
		p.kept[node] = Kept{}
		if !p.checkBudgets(node) {
			continue
		}
		isEmpty, undo := p.drain(world, node, true)
		if isEmpty {
			p.kept[node].block(ifItCouldGo, KeptToSurvive)
		}
		undo()
	}
}
