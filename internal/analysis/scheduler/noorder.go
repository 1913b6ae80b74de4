package scheduler

import (
	"math"
	"math/big"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// The limits of the proofs that no placement exists.
const (
	// mostSuspects is how many of the demands that a run left short are examined closely, and mostBounded how
	// many are compared with every other demand.
	mostSuspects, mostBounded = 8, 64
	// mostFiltered is the number of demands up to which all of each one's filters say which nodes it can use.
	mostFiltered = 300
)

// shortfall is some demands that a run could not meet, in the snapshot from which it started.
type shortfall struct {
	*Snapshot
	demands []Demand
	// short has the indexes of those that were left short.
	short []int
	// mayBeHelped says that pods which are not among the demands may give them room, through affinity or spread.
	mayBeHelped bool
}

// isShort gives the demands that a run left short to a proof. Lost nodes are deleted first, since that is the pods'
// last chance.
func (p *Problem) isShort(run *Run, mayBeHelped bool, isProof func(shortfall) bool) bool {
	s := p.Snapshot
	f := shortfall{Snapshot: s, demands: slices.Clone(p.Demands), mayBeHelped: mayBeHelped}
	for i, demand := range f.demands {
		if !demand.AfterDeletion && p.isDrawnToDeleted(demand.Pod) {
			f.demands[i].Count = 0
		}
	}
	for _, left := range run.Unscheduled {
		if f.demands[left.Demand].Count > 0 {
			f.short = append(f.short, left.Demand)
		}
	}
	slices.Sort(f.short)
	defer s.Revert(s.Mark())
	p.deleteNodes()
	return len(f.short) > 0 && isProof(f)
}

// isDrawnToDeleted holds for a pod whose affinity may be met, on another node, by a pod that ends with the deletion.
func (p *Problem) isDrawnToDeleted(pod *Pod) bool {
	s := p.Snapshot
	return slices.ContainsFunc(pod.affinity, func(t term) bool {
		matches := func(other *kube.PodFacts) bool { return t.pods.Matches(labels.Set(other.Details.Labels)) }
		holdsOne := func(node int) bool { return slices.ContainsFunc(s.View.Pods[s.Nodes[node].Name], matches) }
		return slices.ContainsFunc(p.Deleted, holdsOne)
	}) && s.NewCycle(pod).AllowsAny()
}

// isRuledOut looks for one demand that cannot be met even alone, or for nodes that their pods overfill.
func (f shortfall) isRuledOut() bool {
	bounded := 0
	for _, i := range f.short {
		if demand := f.demands[i]; !demand.Pod.MayBeHelped() && demand.OnNodes == nil {
			if !f.NewCycle(demand.Pod).AllowsAny() {
				return true
			}
		} else if bounded++; bounded <= mostBounded && f.mostAlone(i, false) < demand.Count {
			return true
		}
	}
	usable, anywhere := f.usableNodes()
	return slices.ContainsFunc(f.short[:min(len(f.short), mostSuspects)], func(i int) bool {
		suspect := f.demands[i].Pod
		return f.overfills(usable, usable[i], suspect) || f.overfills(usable, anywhere, suspect) ||
			f.mostAlone(i, true) < f.demands[i].Count
	})
}

// AllowsAny reports whether some node takes the next replica.
func (c *Cycle) AllowsAny() bool {
	for node := range c.snapshot.Nodes {
		if c.Allows(node) {
			return true
		}
	}
	return false
}

// isHelped reports whether placing others, or the pods that a demand with no count stands for, may give a demand room.
func (f shortfall) isHelped(i int) bool {
	pod := f.demands[i].Pod
	return pod.MayBeHelped() &&
		(f.mayBeHelped || slices.ContainsFunc(f.demands, func(other Demand) bool {
			return pod.mayBeHelpedBy(other.Pod)
		}))
}

// mostAlone bounds one demand, whatever becomes of the others.
func (f shortfall) mostAlone(i int, maySearch bool) (most int64) {
	demand := f.demands[i]
	c := f.NewCycle(demand.Pod)
	mayLoosen := func(spread *spreadFilter) bool { return !spread.hasFixedMinimum(f.Nodes) }
	if (len(demand.Pod.affinity) > 0 || slices.ContainsFunc(c.coupling(announced{}).spread, mayLoosen)) &&
		f.isHelped(i) {
		c = f.newCycle(demand.Pod, false)
	}
	switch {
	case demand.OnNodes != nil:
		for _, node := range demand.OnNodes {
			room, _ := c.roomUpTo(node, 1)
			most += room
		}
		return most
	case maySearch:
		return c.Count().AtMost
	}
	count, _ := c.countByBounds()
	return count.AtMost
}

// usableNodes has, for each demand and for all of them, a bit for at least each node that could take a replica.
func (f shortfall) usableNodes() (usable []*big.Int, anywhere *big.Int) {
	usable, anywhere = make([]*big.Int, len(f.demands)), new(big.Int)
	byRules := map[string]*big.Int{}
	nodesWhere := func(passes func(node int) bool) *big.Int {
		nodes := new(big.Int)
		for node := len(f.Nodes) - 1; node >= 0; node-- {
			if passes(node) {
				nodes.SetBit(nodes, node, 1)
			}
		}
		anywhere.Or(anywhere, nodes)
		return nodes
	}
	for i, demand := range f.demands {
		rules := demand.Pod.nodeRules
		switch {
		case demand.Count == 0:
			usable[i] = new(big.Int)
		case len(f.demands) <= mostFiltered:
			usable[i] = nodesWhere(f.newCycle(demand.Pod, false).Allows)
		case byRules[rules] == nil:
			failed := f.filterNodes(demand.Pod)
			byRules[rules] = nodesWhere(func(node int) bool { return failed[node] == 0 })
			fallthrough
		default:
			usable[i] = byRules[rules]
		}
	}
	return usable, anywhere
}

// overfills compares some nodes with the demands that can go nowhere else. They overfill if they ask for more of one
// of the suspect's resources than is free, or if more of them are at least its size than there are gaps of that size.
func (f shortfall) overfills(usable []*big.Int, nodes *big.Int, suspect *Pod) bool {
	var confined []Demand
	// A pod of the highest priority yields to the fewest nominated pods, so it finds the most free.
	first := Pod{Facts: &kube.PodFacts{}}
	first.Facts.Priority = math.MinInt32
	outside := new(big.Int)
	for i, demand := range f.demands {
		if demand.Count > 0 && outside.AndNot(usable[i], nodes).Sign() == 0 {
			confined = append(confined, demand)
			first.Facts.Priority = max(first.Facts.Priority, demand.Pod.Facts.Priority)
			if demand.Pod.SkipsScheduler() || demand.Pod.Exists {
				first.Facts.Priority = math.MaxInt32
			}
		}
	}
	for _, size := range suspect.Requests {
		var asked, free, large, gaps int64
		for _, demand := range confined {
			if slices.Contains(demand.Pod.unchecked, size.Resource) {
				continue
			}
			request := demand.Pod.Requests.Of(size.Resource).Requested
			asked = amount.Add(asked, request*min(demand.Count, math.MaxInt64/max(request, 1)))
			if request >= size.Requested {
				large = amount.Add(large, demand.Count)
			}
		}
		for node := range f.Nodes {
			if nodes.Bit(node) == 1 {
				left := first.Free(&f.Nodes[node], size.Resource)
				free, gaps = amount.Add(free, left), amount.Add(gaps, left/size.Requested)
			}
		}
		if asked > free || large > gaps {
			return true
		}
	}
	return false
}
