package shrink

import (
	"context"
	"maps"
	"slices"
	"sort"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/disruption"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// LossFailsToday is the cause for the losses that a plan does not bear, which today's cluster does not either.
const LossFailsToday finding.Cause = "loss_fails_today"

// In a cluster of more than mostTriedSingly nodes, those of the same pool and size get the same answer, so only one is
// simulated.
const mostTriedSingly = 64

// survival keeps a plan from making the loss of any one domain of a label worse than it is today.
// A loss is judged as disruption.AskEach judges it.
type survival struct {
	ctx   context.Context
	label string
	// domains is today's, and unplacedToday has the pods that each one's loss leaves with no node.
	domains       *disruption.Domains
	unplacedToday map[string]int
}

func newSurvival(ctx context.Context, view *state.View, label string) (*survival, error) {
	s := &survival{ctx: ctx, label: label, unplacedToday: map[string]int{}}
	return s, disruption.EachLoss(ctx, view, label, func(domains *disruption.Domains, loss disruption.Loss) bool {
		s.domains, s.unplacedToday[loss.Value] = domains, loss.Unplaced
		return true
	})
}

// nodeKind is equal for nodes that a loss is likely to miss as much.
type nodeKind struct {
	pool, domain string
	cpu          int64
}

func (s *survival) kindOf(p *plan, node int) nodeKind {
	books := p.view.Books.Nodes[node]
	kind := nodeKind{pool: books.Pool}
	if value, _ := s.domains.ValueOf(books); len(s.domains.Nodes[value]) > 1 {
		kind.domain = value
	}
	if cpu := books.Accounts.Of(amount.CPU); cpu != nil {
		kind.cpu = cpu.Allocatable
	}
	return kind
}

// balance reorders the nodes to try, so that each pool's largest domain gives one up first.
func (s *survival) balance(p *plan, order []int) {
	left, leftInTurn := map[nodeKind]int{}, make([]int, len(p.kept))
	for node := range p.kept {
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
func (s *survival) trim(full *plan) *plan {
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
		case len(rest) > 0 && len(full.kept) > mostTriedSingly:
			kind := s.kindOf(full, rest[0])
			rest = slices.DeleteFunc(rest, func(node int) bool { return s.kindOf(full, node) == kind })
		case len(rest) > 0:
			rest = rest[1:]
		}
	}
	if len(going) < len(full.removalOrder) {
		best.explainAgain(RoomIsForALoss.With(s.label))
	}
	return best
}

func (s *survival) allows(p *plan) bool {
	isNoWorse := true
	err := disruption.EachLoss(s.ctx, p.viewAfter(), s.label, func(_ *disruption.Domains, loss disruption.Loss) bool {
		isNoWorse = loss.Unplaced <= s.unplacedToday[loss.Value]
		return isNoWorse
	})
	return isNoWorse && err == nil
}

// describe adds the losses that a plan does not bear, which today's cluster does not either.
func (s *survival) describe(p *plan, answer *Answer) (finding.List, error) {
	var findings finding.List
	err := disruption.EachLoss(s.ctx, p.viewAfter(), s.label, func(_ *disruption.Domains, loss disruption.Loss) bool {
		if loss.Unplaced > 0 {
			answer.Unsurvived = append(answer.Unsurvived, loss.Value)
		}
		findings = append(findings, loss.Gaps...)
		return true
	})
	findings.Add(finding.LossNotSurvived, LossFailsToday.With(s.label), finding.Named(s.label, answer.Unsurvived...))
	return findings, err
}

// removingOnly is a proved copy of the plan in which the other nodes are kept.
func (p *plan) removingOnly(nodes []int) *plan {
	c := *p
	c.isRemoved, c.kept = slices.Clone(p.isRemoved), slices.Clone(p.kept)
	c.destination, c.outgrown = maps.Clone(p.destination), maps.Clone(p.outgrown)
	c.unplaced, c.dropped, c.podsOn = slices.Clone(p.unplaced), slices.Clone(p.dropped), slices.Clone(p.podsOn)
	for node := range c.podsOn {
		c.podsOn[node] = slices.Clone(c.podsOn[node])
	}
	goes := make([]bool, len(p.kept))
	for _, node := range nodes {
		goes[node] = true
	}
	for _, node := range p.removalOrder {
		if !goes[node] {
			c.keepNode(node)
		}
	}
	c.prove()
	return &c
}

// explainAgain is for a plan that has kept more nodes than its search did, so that a pod which found no room before may
// do so now.
func (p *plan) explainAgain(ifItCouldGo finding.Detail) {
	s := p.drained()
	for pod, node := range p.destination {
		s.Rebind(pod, node)
	}
	for _, node := range p.tried {
		if p.isRemoved[node] {
			continue
		}
		if p.kept[node] = (Kept{}); !p.checkMinimum(node) || !p.checkBudgets(node) {
			continue
		}
		mark := s.Mark()
		if p.vacate(s, node); p.move(s, p.podsOn[node], node, true) {
			p.kept[node].hold(Hold{Detail: ifItCouldGo}, KeptToSurvive)
		}
		s.Revert(mark)
	}
}
