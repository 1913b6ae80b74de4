package scheduler

import (
	"math"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// mostSearchedNodes is the most usable nodes on which every order, or every placement, is tried.
const mostSearchedNodes = 40

// search tries every placement of a few replicas on a few nodes.
type search struct {
	shortfall
	nodes []int
	// isOrdered is set if one demand's replicas can give room to another's, so that every order must be tried too.
	isOrdered bool
	// onNode counts each demand's replicas on each of the nodes, which is all that the state depends on.
	onNode []byte
	seen   map[string]bool
	run    Run
}

// search returns a run that meets the demands, or else whether it has shown that there is none.
func (f shortfall) search() (found *Run, isImpossible bool) {
	s := &search{shortfall: f, seen: map[string]bool{}, run: Run{Counts: make([]int64, len(f.demands))}}
	var replicas int64
	for _, demand := range f.demands {
		replicas = amount.Add(replicas, demand.Count)
	}
	if replicas > math.MaxUint8 {
		return nil, false
	}
	_, usable := f.usableNodes()
	for node := range f.Nodes {
		if usable.Bit(node) == 1 {
			s.nodes = append(s.nodes, node)
		}
	}
	if len(s.nodes) > mostSearchedNodes {
		return nil, false
	}
	seesEveryHelp := true
	for i, demand := range f.demands {
		isAbsentHelper := func(other Demand) bool { return other.Count == 0 && demand.Pod.mayBeHelpedBy(other.Pod) }
		if demand.Count > 0 && f.isHelped(i) {
			s.isOrdered = true
			seesEveryHelp = seesEveryHelp && !f.mayBeHelped && !slices.ContainsFunc(f.demands, isAbsentHelper)
		}
	}
	s.onNode = make([]byte, len(f.demands)*len(s.nodes))
	isComplete := f.Budget.Within(searchSteps, func() {
		if s.visit() {
			found = &s.run
		}
	})
	return found, found == nil && isComplete && seesEveryHelp
}

// visit reports whether the replicas that are left can all be placed.
func (s *search) visit() bool {
	s.seen[string(s.onNode)] = true
	isDone := true
	for i, demand := range s.demands {
		if s.run.Counts[i] == demand.Count {
			continue
		}
		if found := s.tryEachNode(i); found || !s.isOrdered {
			return found
		}
		isDone = false
	}
	return isDone
}

func (s *search) tryEachNode(i int) (found bool) {
	demand := s.demands[i]
	c := s.NewCycle(demand.Pod)
	for k := 0; k < len(s.nodes) && !found && !s.Budget.IsSpent(); k++ {
		node, count := s.nodes[k], &s.onNode[i*len(s.nodes)+k]
		if demand.OnNodes != nil && (*count > 0 || !slices.Contains(demand.OnNodes, node)) || !c.Allows(node) {
			continue
		}
		if *count++; !s.seen[string(s.onNode)] {
			s.run.Placed, s.run.Counts[i] = append(s.run.Placed, Placed{i, node, 1}), s.run.Counts[i]+1
			if c.suppose(node, func() { found = s.visit() }); !found {
				s.run.Placed, s.run.Counts[i] = s.run.Placed[:len(s.run.Placed)-1], s.run.Counts[i]-1
			}
		}
		*count--
	}
	return found
}

// pack tries a few orders that the scheduler would not, and returns the first run that leaves no pod over.
func (p *Problem) pack() *Run {
	requestOf := func(resource amount.Resource) func(*Demand) float64 {
		return func(d *Demand) float64 { return float64(d.Pod.Requests.Of(resource).Requested) }
	}
	scarcity := func(d *Demand) float64 {
		count, _ := p.Snapshot.newCycle(d.Pod, false).countByBounds()
		return float64(d.Count - count.AtMost)
	}
	measures := []func(*Demand) float64{sizeOf, requestOf(amount.CPU), requestOf(amount.Memory), scarcity}
	if len(p.Demands) > mostFiltered {
		measures = measures[:1]
	}
	for _, hardness := range measures {
		for _, score := range []Score{Fullest, Emptiest} {
			if p.Snapshot.Budget.IsSpent() {
				return nil
			}
			run := p.Try(Policy{order: hardestFirst(hardness), Score: score, StopsAtFailure: true})
			if len(run.Unscheduled) == 0 {
				return run
			}
		}
	}
	return nil
}
