package placement

import (
	"math"
	"math/big"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// mostSuspects is how many of the demands that were left short are examined for a proof.
const mostSuspects = 8

// rulesOut looks for a proof that the demands cannot all be met, starting from those that an attempt left short.
func (w *World) rulesOut(demands []Demand, attempt *Arrangement) bool {
	var suspects []int
	for i, demand := range demands {
		if attempt.Counts[i] < demand.Count && len(suspects) < mostSuspects {
			suspects = append(suspects, i)
		}
	}
	if slices.ContainsFunc(suspects, func(i int) bool { return w.mostAlone(demands, i) < demands[i].Count }) {
		return true
	}
	usable := make([]*big.Int, len(demands))
	anywhere := new(big.Int)
	for i, demand := range demands {
		usable[i] = w.usableNodes(demand)
		anywhere.Or(anywhere, usable[i])
	}
	return slices.ContainsFunc(suspects, func(i int) bool {
		suspect := demands[i].Pod
		return w.overfills(demands, usable, usable[i], suspect) || w.overfills(demands, usable, anywhere, suspect)
	})
}

// mostAlone bounds one demand, whatever becomes of the others.
func (w *World) mostAlone(demands []Demand, i int) (most int64) {
	demand := demands[i]
	p := w.Fork().newPlacer(demand.Pod, !demand.mayBeHelpedByAny(demands))
	if demand.OnNodes == nil {
		return p.Count().AtMost
	}
	for _, node := range demand.OnNodes {
		room, _ := p.roomUpTo(node, 1)
		most += room
	}
	return most
}

func (d Demand) mayBeHelpedByAny(others []Demand) bool {
	return slices.ContainsFunc(others, func(other Demand) bool { return d.Pod.mayBeHelpedBy(other.Pod) })
}

// usableNodes has a bit for each node that could take a replica.
func (w *World) usableNodes(demand Demand) *big.Int {
	p, usable := w.newPlacer(demand.Pod, false), new(big.Int)
	for node := range p.nodes {
		if room, _ := p.roomUpTo(node, 1); room > 0 {
			usable.SetBit(usable, node, 1)
		}
	}
	return usable
}

// overfills compares some nodes with the demands that can go nowhere else. They overfill if they ask for more of one
// of the suspect's resources than is free, or if more of them are at least its size than there are gaps of that size.
func (w *World) overfills(demands []Demand, usable []*big.Int, nodes *big.Int, suspect *Pod) bool {
	var confined []Demand
	// A pod of the highest priority yields to the fewest nominated pods, so it finds the most free.
	first := Pod{Object: &corev1.Pod{}, Priority: math.MinInt32}
	for i, demand := range demands {
		if new(big.Int).AndNot(usable[i], nodes).Sign() == 0 {
			confined = append(confined, demand)
			first.Priority = max(first.Priority, demand.Pod.Priority)
			if demand.Pod.SkipsScheduler() || demand.Pod.Exists {
				first.Priority = math.MaxInt32
			}
		}
	}
	for _, size := range suspect.Requests {
		var asked, free, large, gaps int64
		for _, demand := range confined {
			if slices.Contains(demand.Pod.Unchecked, size.Resource) {
				continue
			}
			request := demand.Pod.Requests.Of(size.Resource).Requested
			asked = amount.Add(asked, request*min(demand.Count, math.MaxInt64/max(request, 1)))
			if request >= size.Requested {
				large = amount.Add(large, demand.Count)
			}
		}
		for node := range w.Nodes {
			if nodes.Bit(node) == 1 {
				left := first.Free(&w.Nodes[node], size.Resource)
				free, gaps = amount.Add(free, left), amount.Add(gaps, left/size.Requested)
			}
		}
		if asked > free || large > gaps {
			return true
		}
	}
	return false
}

// mostSearchedSteps bounds a search for an arrangement, in replicas placed times nodes.
const mostSearchedSteps = 400_000

// arrangementSearch tries every placement of a few replicas on a few nodes.
type arrangementSearch struct {
	demands []Demand
	// ordered is set if one demand's replicas can give room to another's, so that every order must be tried too.
	ordered bool
	// onNode counts each demand's replicas on each node, which is all that the state depends on.
	onNode []byte
	seen   map[string]bool
	budget int
}

// searchArrangement returns an arrangement that meets the demands, or else whether it tried them all.
func (w *World) searchArrangement(demands []Demand) (found *Arrangement, complete bool) {
	var replicas int64
	for _, demand := range demands {
		replicas = amount.Add(replicas, demand.Count)
	}
	if len(w.Nodes) > mostSearchedNodes || replicas > math.MaxUint8 {
		return nil, false
	}
	s := &arrangementSearch{
		demands: demands, onNode: make([]byte, len(demands)*len(w.Nodes)), seen: map[string]bool{},
		budget: mostSearchedSteps,
	}
	for _, demand := range demands {
		s.ordered = s.ordered || demand.mayBeHelpedByAny(demands)
	}
	found = s.visit(newArrangement(w, len(demands)))
	return found, s.budget > 0
}

func (s *arrangementSearch) visit(a *Arrangement) *Arrangement {
	if a.meets(s.demands) {
		return a
	}
	s.seen[string(s.onNode)] = true
	for i, demand := range s.demands {
		if a.Counts[i] == demand.Count {
			continue
		}
		if found := s.tryEachNode(a, i); found != nil || !s.ordered {
			return found
		}
	}
	return nil
}

func (s *arrangementSearch) tryEachNode(a *Arrangement, i int) *Arrangement {
	demand, nodes := s.demands[i], len(a.World.Nodes)
	p, open := a.World.NewPlacer(demand.Pod), a.OpenNodes(i, demand)
	for node := 0; node < nodes && s.budget > 0; node++ {
		if demand.OnNodes != nil && !slices.Contains(open, node) || !p.Allows(node) {
			continue
		}
		s.onNode[i*nodes+node]++
		if !s.seen[string(s.onNode)] {
			s.budget -= nodes
			next := &Arrangement{World: a.World.Fork(), Placed: slices.Clone(a.Placed), Counts: slices.Clone(a.Counts)}
			next.World.NewPlacer(demand.Pod).Place(node)
			next.Placed[i] = append(slices.Clip(next.Placed[i]), Placed{Node: node, Count: 1})
			next.Counts[i]++
			if found := s.visit(next); found != nil {
				return found
			}
		}
		s.onNode[i*nodes+node]--
	}
	return nil
}
