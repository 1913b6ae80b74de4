package scheduler

import (
	"math"
	"slices"
	"sync"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// Problem is some pods that need nodes in one snapshot.
type Problem struct {
	Snapshot *Snapshot
	Demands  []Demand
	// Deleted lists lost nodes, which are deleted once the pods that need not wait for that have had their turn.
	// Those that found no node are then tried again.
	Deleted []int
	// IsGradual says that the pods which the demands replace may still run while the first replacements are placed.
	IsGradual bool
	// IsOneOfMany says that many problems like it are tried too, so that each makes do with fewer trials.
	IsOneOfMany bool
	// Ignored marks demands that are placed if they can be, and may be left over.
	Ignored map[int]bool
	// Rivals lists the view's waiting pods that compete with the demands, by priority. None may be a demand itself.
	Rivals []*kube.PodFacts

	// Autoscaler, which may be nil, says whether new nodes may come for a demand's pod, and from which pools.
	// It is given the snapshot in which the pod found no node.
	Autoscaler func(s *Snapshot, demand int) (pools []string, mayGrow bool)
	// Ceiling, which may be nil, has findings if the pods cannot fit even with all the nodes that may come.
	Ceiling func(best *Problem, left []Unscheduled) finding.List
	// OnlyTheseNodes says that the question is about the nodes that the view's selector leaves, and no others.
	OnlyTheseNodes bool
}

// Demand is some replicas of one pod.
type Demand struct {
	Pod   *Pod
	Count int64
	// OnNodes, if it is not nil, lists the only nodes to use, each entry for one replica, as a DaemonSet does.
	OnNodes []int
	// Replaces, if it is set, has the pod that each replica replaces. The snapshot must not have those any more.
	Replaces []*kube.PodFacts
	// AfterDeletion marks pods that are not made until the lost nodes have been deleted.
	AfterDeletion bool
}

// Run is one placement of a problem's pods.
type Run struct {
	// Placed is in order. Counts has each demand's sum.
	Placed      []Placed
	Counts      []int64
	Unscheduled []Unscheduled
	// Stalled has the pods whose replacements found no node until other pods, or the lost nodes, had gone.
	Stalled []*kube.PodFacts
	Victims []Victim
	Gaps    finding.List

	isGradual bool
	// missedDisks has, by demand, the claim for which the last replica that was tried was left over.
	missedDisks map[int]string
}

// Placed is some replicas of a demand on one node.
type Placed struct {
	Demand, Node int
	Count        int64
}

// Unscheduled is the replicas of a demand that found no node, with the snapshot as they last saw it.
type Unscheduled struct {
	Demand   int
	Pod      *Pod
	Count    int64
	Snapshot *Snapshot
}

// mostPlacements bounds the replicas of one demand that are placed one by one. No cluster runs so many pods.
const mostPlacements = 200_000

// turn is some replicas of a demand that the scheduler meets one after another.
type turn struct {
	demand int
	count  int64
}

// scheduling is a Run that is under way.
type scheduling struct {
	*Problem
	Policy
	Run
	// open has what is left of each demand's OnNodes.
	open map[int][]int
	// nextNode is where the next search starts, as in the scheduler.
	nextNode int
	// isStopped is set at the first failure of a policy that stops there.
	isStopped bool
}

// Schedule places the pods by a policy, and leaves them in the snapshot. It is the one loop that places pods.
func (p *Problem) Schedule(policy Policy) *Run {
	r := &scheduling{Problem: p, Policy: policy, open: map[int][]int{}}
	r.Counts, r.isGradual = make([]int64, len(p.Demands)), policy.evictsInTurn
	var atOnce, later []turn
	for i, demand := range p.Demands {
		switch {
		case demand.Count == 0:
		case demand.AfterDeletion:
			later = append(later, turn{i, demand.Count})
		default:
			atOnce = append(atOnce, turn{i, demand.Count})
		}
		if demand.OnNodes != nil {
			r.open[i] = slices.Clone(demand.OnNodes)
		}
	}
	atOnce = policy.order(p.Demands, atOnce)
	if policy.evictsInTurn {
		atOnce = r.evictInTurn(atOnce)
	}
	waiting := r.takeTurns(atOnce)
	if len(p.Deleted) > 0 && len(waiting)+len(later) > 0 {
		before := slices.Clone(r.Counts)
		p.deleteNodes()
		waiting = r.takeTurns(policy.order(p.Demands, slices.Concat(waiting, later)))
		for i, demand := range p.Demands {
			if !demand.AfterDeletion && demand.Replaces != nil {
				r.Stalled = append(r.Stalled, demand.Replaces[before[i]:r.Counts[i]]...)
			}
		}
	}
	r.leave(waiting)
	return &r.Run
}

func (p *Problem) deleteNodes() {
	for _, node := range p.Deleted {
		p.Snapshot.RemoveNode(node)
	}
}

// Try is Schedule on a snapshot that is left as it was.
func (p *Problem) Try(policy Policy) *Run {
	defer p.Snapshot.Revert(p.Snapshot.Mark())
	run, end := p.Schedule(policy), sync.OnceValue(p.Snapshot.Fork)
	for i := range run.Unscheduled {
		run.Unscheduled[i].Snapshot = end()
	}
	return run
}

// LeftOver lists the Unscheduled of a run that are not ignored.
func (p *Problem) LeftOver(run *Run) []Unscheduled {
	return slices.DeleteFunc(slices.Clone(run.Unscheduled), func(left Unscheduled) bool {
		return p.Ignored[left.Demand]
	})
}

// leave records some turns as unscheduled.
func (r *scheduling) leave(turns []turn) {
	at := map[int]int{}
	for _, t := range turns {
		if _, isKnown := at[t.demand]; !isKnown {
			at[t.demand] = len(r.Unscheduled)
			r.Unscheduled = append(r.Unscheduled,
				Unscheduled{Demand: t.demand, Pod: r.Demands[t.demand].Pod, Snapshot: r.Snapshot})
		}
		r.Unscheduled[at[t.demand]].Count += t.count
	}
}

// evictInTurn puts the old pods back, and evicts each only when its replacement's turn comes, as several nodes or a
// disruption budget make a drain do. It returns the turns that found no node while the pods after them still ran.
func (r *scheduling) evictInTurn(turns []turn) (waiting []turn) {
	s, evicted := r.Snapshot, make([]int64, len(r.Demands))
	for _, demand := range r.Demands {
		for _, old := range demand.Replaces {
			home, _ := s.NodeIndex(old.Node)
			s.Rebind(old, home)
		}
	}
	for _, t := range turns {
		for range t.count {
			old := r.Demands[t.demand].Replaces[evicted[t.demand]]
			s.RemovePod(old)
			evicted[t.demand]++
			if waiting = append(waiting, turn{t.demand, 1}); !s.Budget.IsSpent() {
				waiting = r.takeTurns(waiting)
			}
			if r.Counts[t.demand] < evicted[t.demand] {
				r.Stalled = append(r.Stalled, old)
			}
		}
	}
	return waiting
}

// takeTurns returns what finds no node. Like the scheduler, it tries again the pods that a later one may have helped.
func (r *scheduling) takeTurns(turns []turn) (left []turn) {
	for len(turns) > 0 {
		placed := len(r.Placed)
		var again []turn
		for _, t := range turns {
			switch t.count -= r.takeTurn(t); {
			case t.count == 0:
			case r.Demands[t.demand].Pod.MayBeHelped():
				again = append(again, t)
			default:
				left, r.isStopped = append(left, t), r.StopsAtFailure
			}
		}
		if turns = again; len(r.Placed) == placed {
			return append(left, again...)
		}
	}
	return left
}

// takeTurn returns how many of the replicas found a node.
func (r *scheduling) takeTurn(t turn) (placed int64) {
	s, demand := r.Snapshot, &r.Demands[t.demand]
	if r.isStopped || s.Budget.Err() != nil {
		return 0
	}
	victims := len(r.Victims)
	var c *Cycle
	endCycle := func() {
		if c != nil {
			r.Gaps, c = append(r.Gaps, c.Gaps()...), nil
		}
	}
	for steps := 0; placed < t.count && steps < mostPlacements; steps++ {
		if c == nil {
			c = s.NewCycle(demand.Pod)
		}
		if r.missesDisk(c, t.demand) {
			break
		}
		node, found := r.choose(c, t.demand)
		if !found {
			// Making room changes the snapshot, which ends the cycle.
			if node, found = r.makeRoom(c, t.demand); !found {
				break
			}
			endCycle()
			c = s.NewCycle(demand.Pod)
		}
		count := int64(1)
		if r.Rebinds {
			endCycle()
			s.Rebind(demand.Replaces[r.Counts[t.demand]], node)
		} else {
			count = r.batchSize(c, node, t.demand, t.count-placed)
			c.place(node, count)
		}
		placed, r.Counts[t.demand] = placed+count, r.Counts[t.demand]+count
		r.Placed = append(r.Placed, Placed{t.demand, node, count})
	}
	endCycle()
	r.replaceVictims(r.Victims[victims:])
	return placed
}

// missesDisk reports whether the policy binds the next replica away from its disk. A DaemonSet's pod has no choice.
func (r *scheduling) missesDisk(c *Cycle, demand int) bool {
	if !r.missesDisks || r.Demands[demand].OnNodes != nil {
		return false
	}
	delete(r.missedDisks, demand)
	claim, mayMiss := c.MayMissDisk()
	if mayMiss {
		if r.missedDisks == nil {
			r.missedDisks = map[int]string{}
		}
		r.missedDisks[demand] = claim
	}
	return mayMiss
}

// batchSize places several replicas in one step if there are very many, and only resources can run out.
func (r *scheduling) batchSize(c *Cycle, node, demand int, left int64) int64 {
	const many = 5000
	if left < 2*many || len(c.others) > 0 || r.Demands[demand].OnNodes != nil {
		return 1
	}
	room, _ := c.Room(node)
	return min(room, left/many)
}

// makeRoom adds a node or preempts pods, if the policy does either.
func (r *scheduling) makeRoom(c *Cycle, demand int) (node int, found bool) {
	switch {
	case r.AddNode != nil:
		return r.AddNode(c, demand)
	case r.preempts:
		return r.preempt(c, demand)
	}
	return 0, false
}

// choose finds the node for the next replica.
func (r *scheduling) choose(c *Cycle, demand int) (node int, found bool) {
	if open, isListed := r.open[demand]; isListed {
		// A node that refuses goes to the back, so that it is not asked again for every replica.
		for range open {
			if node, open = open[0], open[1:]; c.Allows(node) {
				found = true
				break
			}
			open = append(open, node)
		}
		r.open[demand] = open
		return node, found
	}
	if r.sample > 0 {
		return r.chooseAmongFew(c)
	}
	best, examined, hasCeiling := math.Inf(-1), 0, c.hasCeiling()
	nodes := len(r.Snapshot.Nodes) - r.FirstNode
	if r.Among != nil {
		nodes = len(r.Among)
	}
	for at := range nodes {
		i := r.FirstNode + at
		if r.Among != nil {
			i = r.Among[at]
		}
		if hasCeiling && c.isOverCeiling(i) || !c.mayHold(i) {
			continue
		}
		examined++
		if score := r.scoreOf(c, i); score > best && c.passesTheRest(i) {
			node, best, found = i, score, true
		}
	}
	r.Snapshot.Budget.Spend(examined + nodes/8)
	return node, found
}

// chooseAmongFew goes round from where the last search ended, and stops once it has enough nodes to compare.
// The costly filters are asked only about a node that would be the best so far.
func (r *scheduling) chooseAmongFew(c *Cycle) (node int, found bool) {
	nodes, best, examined := len(r.Snapshot.Nodes), math.Inf(-1), 0
	at := r.nextNode
	for i := 0; i < nodes && (!found || examined < r.sample); i, at = i+1, at+1 {
		if at >= nodes {
			at = 0
		}
		if !c.mayHold(at) {
			continue
		}
		examined++
		if score := r.scoreOf(c, at); score > best && c.passesTheRest(at) {
			node, best, found = at, score, true
		}
	}
	if found && examined >= r.sample {
		r.nextNode = at
	}
	r.Snapshot.Budget.Spend(examined)
	return node, found
}

func (r *scheduling) scoreOf(c *Cycle, node int) float64 {
	score := r.Score(node, c.byResources.cpu.shareLeft(node), c.byResources.memory.shareLeft(node))
	if s := r.Snapshot; node >= len(s.viewNodes) && s.Nodes[node].IsLastResort {
		score -= 10 // more than any two scores differ
	}
	return score
}
