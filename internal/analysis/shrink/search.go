package shrink

import (
	"cmp"
	"context"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/eviction"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/survival"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// plan says which nodes go, and where each pod is then. A node is its index in the view's books.
type plan struct {
	Question
	view   *state.View
	rules  *eviction.Rules
	groups map[string]*ledger.ScalingGroup
	// today has the ceiling, and no way onto the nodes that take no pods. It is only ever forked.
	today *scheduler.Snapshot
	// candidates lists the nodes that the question is about, and tried those that only their pods' moves could keep.
	candidates, tried []int
	// removalOrder has the nodes as the search removed them.
	removalOrder []int
	// routes has each node that the search has had a moved pod on, in order, but for one that the pod has outgrown.
	routes map[*kube.PodFacts][]int
	// mostToRemove, if it is set, is where the search stops in each pool. hasSkipped says that it has done so.
	mostToRemove map[string]int
	hasSkipped   bool
	// zoneOf numbers the nodes' zones, and inZone has the nodes of each.
	zoneOf []int
	inZone [][]int
	// hasWorkers says that some node takes pods.
	hasWorkers bool

	// isPreferred marks a node that stays in any case, and so is the best home for a pod.
	isRemoved, isPreferred []bool
	kept                   []Kept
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
	moves []eviction.Move
}

func newPlan(ctx context.Context, view *state.View, question Question) *plan {
	nodes := view.Books.Nodes
	p := &plan{
		Question: question, view: view, today: scheduler.NewSnapshot(ctx, view),
		isRemoved: make([]bool, len(nodes)), isPreferred: make([]bool, len(nodes)), kept: make([]Kept, len(nodes)),
		podsOn: make([][]*kube.PodFacts, len(nodes)), groups: groupsByNode(view.Books),
		destination: map[*kube.PodFacts]int{}, outgrown: map[*kube.PodFacts]bool{},
		routes: map[*kube.PodFacts][]int{}, hasWorkers: slices.ContainsFunc(nodes, takesPods),
	}
	p.rules = eviction.NewRules(p.today)
	p.today.LimitRequests(question.MaxRequested)
	question.Survive.KeepRedundant(p.today)
	var zones []string
	for i, node := range nodes {
		if !slices.Contains(zones, node.Zone) {
			zones, p.inZone = append(zones, node.Zone), append(p.inZone, nil)
		}
		zone := slices.Index(zones, node.Zone)
		p.zoneOf, p.inZone[zone] = append(p.zoneOf, zone), append(p.inZone[zone], i)
		if node.State() != ledger.Schedulable {
			p.today.Close(i)
		}
		p.podsOn[i] = eviction.PodsThat(view.Pods[node.Name], eviction.Moves)
		isCandidate := cmp.Or(question.Pool, node.Pool) == node.Pool && cmp.Or(question.Node, node.Name) == node.Name
		if isCandidate {
			p.candidates = append(p.candidates, i)
			p.findBlockers(i)
		}
		p.isPreferred[i] = !isCandidate || len(p.kept[i].BlockedBy) > 0
	}
	if p.tried = p.searchOrder(); question.Survive != survival.None {
		p.balanceZones()
	}
	return p
}

// packing is best fit, on the preferred nodes first.
func (p *plan) packing() scheduler.Policy {
	return scheduler.Packing(func(node int, cpu, memory float64) float64 {
		score := scheduler.Fullest(node, cpu, memory)
		if p.isPreferred[node] {
			score += 2 // more than any two scores differ
		}
		return score
	})
}

// attempt is one of the tries to remove a node.
type attempt uint8

const (
	// withinZone comes first, since such moves leave the loss of a zone with the same pods to place as today.
	withinZone attempt = iota
	// anywhere records why it fails.
	anywhere
	// firstFit is a quick way to show that the pods fit somewhere.
	firstFit
	// toMakeRoom is for a single pod that has outgrown its node.
	toMakeRoom
)

// packingFrom is the packing for the pods of one node, which prefers their zone unless nothing need be survived.
func (p *plan) packingFrom(from int, try attempt) scheduler.Policy {
	policy, zones := p.packing(), p.zoneOf
	switch score := policy.Score; {
	case try == firstFit:
		return scheduler.FirstFit()
	case try == withinZone:
		policy.Among = p.inZone[zones[from]]
	case p.Survive != survival.None && len(p.inZone) > 1:
		policy.Score = func(node int, cpu, memory float64) float64 {
			if zones[node] != zones[from] {
				return score(node, cpu, memory) - 4 // more than any two scores differ
			}
			return score(node, cpu, memory)
		}
	}
	return policy
}

func (p *plan) originOf(pod *kube.PodFacts) int {
	node, _ := p.today.NodeIndex(pod.Node)
	return node
}

// assign moves a pod in the plan.
func (p *plan) assign(pod *kube.PodFacts, to int) {
	from, hasMoved := p.destination[pod]
	if !hasMoved {
		from = p.originOf(pod)
	}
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
func (p *plan) search(grown map[*kube.PodFacts]bool) {
	s := p.today.Fork()
	p.evictOverflow(s, grown)
	queue, attempts := p.tried, []attempt{anywhere, anywhere}
	if p.Survive != survival.None && len(p.inZone) > 1 {
		attempts = []attempt{withinZone, anywhere, anywhere}
	}
	done, total := 0, len(attempts)*len(queue)
	// failedAfter has, for a node, how many others had gone when its pods last found no room anywhere.
	failedAfter, removedOf := map[int]int{}, map[string]int{}
	for i, try := range attempts {
		var again []int
		for _, node := range queue {
			pool := p.view.Books.Nodes[node].Pool
			switch removed, hasFailed := failedAfter[node]; {
			case hasFailed && removed == len(p.removalOrder):
			case len(p.unplaced) > 0:
				p.kept[node].hold(Hold{Detail: RequestsOverflow.With(), Pods: p.unplaced}, KeptByRequests)
			case p.mostToRemove != nil && removedOf[pool] >= p.mostToRemove[pool]:
				p.hasSkipped = true
			case s.Budget.Err() == nil && p.checkAfresh(node) && !p.tryRemove(s, node, try):
				if again = append(again, node); try == anywhere {
					failedAfter[node] = len(p.removalOrder)
				}
			}
			if done++; p.isRemoved[node] {
				removedOf[pool]++
			}
			p.Progress(done, total)
		}
		queue, done = again, total-len(again)*(len(attempts)-1-i)
	}
}

// checkAfresh forgets why a node was kept, and reports whether all but its pods' moves lets it go now.
func (p *plan) checkAfresh(node int) bool {
	p.kept[node] = Kept{}
	return p.checkMinimum(node) && p.checkBudgets(node)
}

// searchOrder has the nodes that take no pods first, and then the emptiest.
func (p *plan) searchOrder() []int {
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

// tryRemove drains a node in the snapshot and in the plan, or leaves both as they were.
func (p *plan) tryRemove(s *scheduler.Snapshot, node int, try attempt) bool {
	mark, pods := s.Mark(), slices.Clone(p.podsOn[node])
	if p.vacate(s, node); !p.move(s, pods, node, try) || !p.checkLastNodes(node, try) {
		s.Revert(mark)
		p.isPreferred[node] = try != withinZone
		return false
	}
	p.keepMoves(s, pods)
	p.isRemoved[node], p.removalOrder = true, append(p.removalOrder, node)
	p.dropped = append(p.dropped, eviction.PodsThat(p.view.Pods[s.Nodes[node].Name], eviction.IsLost)...)
	return true
}

// keepMoves takes the nodes that some pods have in a snapshot into the plan.
func (p *plan) keepMoves(s *scheduler.Snapshot, pods []*kube.PodFacts) {
	s.Commit()
	for _, pod := range pods {
		to, _ := s.NodeOf(pod)
		if p.routes[pod] == nil && !p.outgrown[pod] {
			p.routes[pod] = []int{p.originOf(pod)}
		}
		p.routes[pod] = append(p.routes[pod], to)
		p.assign(pod, to)
	}
}

// vacate cordons a node in a snapshot, and takes off the plan's pods and those that end there.
func (p *plan) vacate(s *scheduler.Snapshot, node int) {
	s.Cordon(node)
	ending := eviction.PodsThat(p.view.Pods[s.Nodes[node].Name], eviction.Ends, eviction.IsLost)
	for _, pod := range slices.Concat(p.podsOn[node], ending) {
		s.RemovePod(pod)
	}
}

// move finds other nodes in a snapshot for pods that have been taken off one, and reports whether all have a sure one.
func (p *plan) move(s *scheduler.Snapshot, pods []*kube.PodFacts, from int, try attempt) bool {
	problem, policy := scheduler.Problem{Snapshot: s, Demands: s.Replacements(pods)}, p.packingFrom(from, try)
	policy.Rebinds, policy.StopsAtFailure = true, true
	run := problem.Schedule(policy)
	var gaps finding.List
	// What an older snapshot lacks, it lacks of every pod, which is a finding about the whole plan.
	if len(run.Gaps) > 0 && p.view.Holds(kube.MoveFields) {
		gaps = run.Gaps.Judge(p.view.Config.Accept).Deciding()
	}
	switch {
	case try == anywhere && len(run.Unscheduled) > 0:
		demand := run.Unscheduled[0].Demand
		p.holdForPod(s, from, problem.Demands[demand].Replaces[run.Counts[demand]])
	case try == anywhere && len(gaps) > 0:
		p.kept[from].hold(Hold{Detail: MoveIsUnchecked.With(), Gaps: gaps}, KeptUnchecked)
	}
	return len(run.Unscheduled)+len(gaps) == 0
}

// evictOverflow moves pods off each node that the changed requests overfill, those that grew first.
// The grown pods for which such a node still has no room are unplaced.
func (p *plan) evictOverflow(s *scheduler.Snapshot, grown map[*kube.PodFacts]bool) {
	hasGrown := func(pod *kube.PodFacts) bool { return grown[pod] }
	rank := func(pod *kube.PodFacts) []int64 {
		size := []int64{0, pod.Requirements.Of(amount.CPU).Requested, pod.Requirements.Of(amount.Memory).Requested}
		if grown[pod] {
			size[0] = 1
		}
		return size
	}
	for node, books := range p.view.Books.Nodes {
		own := p.view.Pods[books.Name]
		if books.Virtual || books.Fargate || !slices.ContainsFunc(own, hasGrown) {
			continue
		}
		isOverfull := func() bool {
			return s.Nodes[node].Unrequested(amount.CPU) < 0 || s.Nodes[node].Unrequested(amount.Memory) < 0
		}
		pods := eviction.PodsThat(own, eviction.Moves)
		slices.SortStableFunc(pods, func(a, b *kube.PodFacts) int { return slices.Compare(rank(b), rank(a)) })
		for i := 0; i < len(pods) && isOverfull(); i++ {
			mark := s.Mark()
			if s.RemovePod(pods[i]); p.move(s, pods[i:i+1], node, toMakeRoom) {
				p.outgrown[pods[i]] = true
				p.keepMoves(s, pods[i:i+1])
			} else {
				s.Revert(mark)
			}
		}
		mark := s.Mark()
		for _, pod := range own {
			if isOverfull() && grown[pod] && !p.outgrown[pod] {
				p.unplaced = append(p.unplaced, pod)
				s.RemovePod(pod)
			}
		}
		s.Revert(mark)
	}
}

// keepNode keeps a node after all, with its own pods.
func (p *plan) keepNode(node int) {
	name := p.view.Books.Nodes[node].Name
	p.isRemoved[node] = false
	for _, pod := range eviction.PodsThat(p.view.Pods[name], eviction.Moves) {
		if !p.outgrown[pod] {
			p.assign(pod, node)
		}
	}
	p.dropped = slices.DeleteFunc(p.dropped, func(pod *kube.PodFacts) bool { return pod.Node == name })
}
