package shrink

import (
	"maps"
	"slices"
	"sync"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/survival"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// The causes of the findings about losses.
const (
	RequestsWorsenLoss finding.Cause = "requests_worsen_loss"
	LossesCutShort     finding.Cause = "losses_cut_short"
)

const (
	// In a cluster of more than mostTriedSingly nodes, those of the same kind are taken to get the same answer.
	mostTriedSingly = 64
	// Beyond mostTriedByZone nodes, so are those that differ only in their zone.
	mostTriedByZone = 400
	// trimSteps is the work after which no further kind of node is tried.
	trimSteps = 1 << 31
)

// nodeKind is equal for nodes that a loss is likely to miss as much.
type nodeKind struct {
	pool, zone string
	cpu        int64
}

func kindOf(node *ledger.NodeBooks) nodeKind {
	kind := nodeKind{pool: node.Pool, zone: node.Zone}
	if cpu := node.Accounts.Of(amount.CPU); cpu != nil {
		kind.cpu = cpu.Allocatable
	}
	return kind
}

// balanceZones reorders the nodes to try, so that each pool's largest zone gives one up first.
// The nodes that take no pods stay in front.
func (p *plan) balanceZones() {
	nodes := p.view.Books.Nodes
	left, leftInTurn := map[nodeKind]int{}, make([]int, len(nodes))
	for _, node := range nodes {
		if node.State() == ledger.Schedulable {
			left[kindOf(node)]++
		}
	}
	for _, i := range p.tried {
		if leftInTurn[i] = len(nodes) + 1; nodes[i].State() == ledger.Schedulable {
			leftInTurn[i] = left[kindOf(nodes[i])]
			left[kindOf(nodes[i])]--
		}
	}
	slices.SortStableFunc(p.tried, func(a, b int) int { return leftInTurn[b] - leftInTurn[a] })
}

// trimmer finds how many of the nodes that a full plan removes can go without making any loss worse.
type trimmer struct {
	guard *survival.Guard
	full  *plan
	// floor is the cluster with the changed requests, and all its nodes.
	floor func() *state.View
	// best removes the nodes that are going. Its result is nil until some plan has been checked.
	best   *plan
	result *survival.Result
	going  []int
	// keptFor has, for a node, the label of the last loss that kept it.
	keptFor map[int]string
}

// trim returns the proved plan, and the findings about its losses.
func (p *plan) trim(guard *survival.Guard, answer *Answer) (*plan, finding.List) {
	t := &trimmer{guard: guard, full: p, best: p.removingOnly(nil), keptFor: map[int]string{}}
	t.floor = func() *state.View { return p.view }
	if len(t.best.moves) > 0 {
		t.floor = sync.OnceValue(t.best.viewAfter)
	}
	var findings finding.List
	var rest []int
	if len(p.removalOrder) > 0 {
		rest = t.remove(p.removalOrder, guard.Guess(p.view, p.booksOf(p.removalOrder)))
	}
	groups := p.groupAlike(rest)
	for i, group := range groups {
		if guard.Steps() > trimSteps {
			findings = append(findings, finding.AdviceIncomplete.About(LossesCutShort.With()))
			break
		}
		p.Progress(i, len(groups))
		t.remove(group, 0)
	}
	if len(t.going) < len(p.removalOrder) || p.hasSkipped {
		t.explain()
	}
	// An answer that changes nothing claims nothing about losses, unless it was asked to.
	if t.result == nil && (p.Survive != survival.Default || len(p.Requests) > 0) {
		t.result = guard.Check(t.floor(), t.floor)
	}
	if t.result != nil {
		answer.Unsurvived, answer.Guarded = guard.Unsurvived(t.result), guard.Labels()
		findings = append(findings, guard.Findings(t.result, RequestsWorsenLoss)...)
	}
	return t.best, findings
}

// remove takes as many as can go from the start of some nodes, and returns those after the ones that must stay.
func (t *trimmer) remove(nodes []int, guess int) (untried []int) {
	without := func(count int) *plan { return t.full.removingOnly(slices.Concat(t.going, nodes[:count])) }
	var last *plan
	var lastCount int
	found := t.guard.Most(survival.Search{
		Nodes: len(nodes), Guess: guess, ClusterSize: len(t.full.kept), Floor: t.floor,
		Without: func(count int) *state.View {
			last, lastCount = without(count), count
			return last.viewAfter()
		},
	})
	if found.Good > 0 {
		if lastCount != found.Good {
			last = without(found.Good)
		}
		t.best, t.result, t.going = last, found.Result, append(t.going, nodes[:found.Good]...)
	}
	for _, node := range nodes[found.Good:] {
		t.keptFor[node] = found.FailsBy
	}
	return nodes[min(found.Bad, len(nodes)):]
}

func (p *plan) booksOf(nodes []int) (books []*ledger.NodeBooks) {
	for _, node := range nodes {
		books = append(books, p.view.Books.Nodes[node])
	}
	return books
}

// skipHopeless spares the search of a large cluster the nodes that are far beyond what the sums of a loss allow.
func (p *plan) skipHopeless(guard *survival.Guard) {
	if len(p.kept) <= mostTriedByZone {
		return
	}
	byPool := map[string][]int{}
	for _, node := range p.tried {
		pool := p.view.Books.Nodes[node].Pool
		byPool[pool] = append(byPool[pool], node)
	}
	p.mostToRemove = map[string]int{}
	for pool, nodes := range byPool {
		p.mostToRemove[pool] = guard.Guess(p.view, p.booksOf(nodes)) + len(p.kept)/50
	}
}

// groupAlike keeps the order of the nodes, within each group and among the first of each.
func (p *plan) groupAlike(nodes []int) (groups [][]int) {
	index := map[nodeKind]int{}
	for _, node := range nodes {
		kind := kindOf(p.view.Books.Nodes[node])
		if len(p.kept) > mostTriedByZone {
			kind.zone = ""
		}
		at, isKnown := index[kind]
		if !isKnown || len(p.kept) <= mostTriedSingly {
			at, index[kind], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[at] = append(groups[at], node)
	}
	return groups
}

// removingOnly is a proved copy of the plan in which the other nodes are kept. A pod stops at the first node of its
// route that stays, so no node has more than it had at some point of the search.
func (p *plan) removingOnly(nodes []int) *plan {
	c := *p
	c.isRemoved, c.kept = make([]bool, len(p.kept)), slices.Clone(p.kept)
	c.destination, c.outgrown = maps.Clone(p.destination), maps.Clone(p.outgrown)
	c.unplaced, c.podsOn = slices.Clone(p.unplaced), slices.Clone(p.podsOn)
	for _, node := range nodes {
		c.isRemoved[node] = true
	}
	c.dropped = slices.DeleteFunc(slices.Clone(p.dropped), func(pod *kube.PodFacts) bool {
		return !c.isRemoved[p.originOf(pod)]
	})
	for node := range c.podsOn {
		c.podsOn[node] = slices.Clone(c.podsOn[node])
	}
	for _, pods := range p.podsOn {
		for _, pod := range pods {
			route := p.routes[pod]
			if at := slices.IndexFunc(route, func(node int) bool { return !c.isRemoved[node] }); at >= 0 {
				c.assign(pod, route[at])
			}
		}
	}
	c.prove()
	return &c
}

// explain is for a plan that has kept more nodes than the search did, so that a pod which found no room before may do
// so now.
func (t *trimmer) explain() {
	p, labels := t.best, t.guard.Labels()
	s := p.drained()
	for pod, node := range p.destination {
		s.Rebind(pod, node)
	}
	label := labels[0]
	for _, node := range t.full.removalOrder {
		if failed := t.keptFor[node]; failed != "" && !p.isRemoved[node] {
			label = failed
		}
		if !p.isRemoved[node] && len(p.kept[node].Holds) == 0 {
			p.kept[node].hold(Hold{Detail: RoomIsForALoss.With(label)}, KeptToSurvive)
		}
	}
	for _, node := range p.tried {
		if t.full.isRemoved[node] {
			continue
		}
		if !p.checkAfresh(node) {
			continue
		}
		canMove := func(try attempt) bool {
			defer s.Revert(s.Mark())
			p.vacate(s, node)
			return p.move(s, p.podsOn[node], node, try)
		}
		if (canMove(firstFit) || canMove(anywhere)) && p.checkLastNodes(node, anywhere) {
			p.kept[node].hold(Hold{Detail: RoomIsForALoss.With(label)}, KeptToSurvive)
		}
	}
}
