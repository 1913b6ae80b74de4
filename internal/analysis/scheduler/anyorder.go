package scheduler

import (
	"maps"
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// A replica is left over only if other new pods have closed every node that takes it now. To close a node they must
// use up its slack in some resource, or be one of the few that the pod's other filters care about. This file shows, for
// a roomy cluster, that there are not enough of them for that, whatever their order and whichever nodes they get.

// announced is what the filters need to know of all the new pods.
type announced struct {
	withPorts               []*podGroup
	withClaims, withDevices int64
	claimUsers              map[types.NamespacedName]int64
}

// announce adds an empty group for each demand, which the filters about other pods then meet as they meet any.
func (s *Snapshot) announce(demands []Demand) announced {
	all := announced{claimUsers: map[types.NamespacedName]int64{}}
	for i, demand := range demands {
		group, facts := demand.Pod.newGroup(), demand.Pod.Facts
		group.announced = &demands[i]
		s.addGroup(group)
		if len(group.HostPorts) > 0 {
			all.withPorts = append(all.withPorts, group)
		}
		if len(group.ClaimPatterns) > 0 {
			all.withClaims += demand.Count
		}
		if len(demand.Pod.constraints.ResourceClaims) > 0 {
			all.withDevices += demand.Count
		}
		for claim := range facts.Claims() {
			all.claimUsers[types.NamespacedName{Namespace: facts.Namespace, Name: claim}] += demand.Count
		}
	}
	return all
}

// hasRoomInAnyOrder is true only with a proof.
func (p *Problem) hasRoomInAnyOrder() bool { return p.proveRoom(func(*Cycle) {}) }

// proveRoom shows a visitor each cycle on which the proof rests.
func (p *Problem) proveRoom(visit func(*Cycle)) bool {
	var atOnce, all, checked, checkedLater []Demand
	for i, demand := range p.Demands {
		if demand.Count == 0 {
			continue
		}
		if all = append(all, demand); !demand.AfterDeletion {
			atOnce = append(atOnce, demand)
		}
		switch {
		case p.Ignored[i]:
		case demand.AfterDeletion:
			checkedLater = append(checkedLater, demand)
		default:
			checked = append(checked, demand)
		}
	}
	s := p.Snapshot
	if !s.outlastAll(checked, atOnce, visit) {
		return false
	}
	if len(checkedLater) == 0 {
		return true
	}
	defer s.Revert(s.Mark())
	p.deleteNodes()
	return s.outlastAll(checkedLater, all, visit)
}

// outlastAll proves that some demands keep a node, whatever becomes of all the demands.
func (s *Snapshot) outlastAll(checked, all []Demand, visit func(*Cycle)) bool {
	defer s.Revert(s.Mark())
	others := s.announce(all)
	byRules := map[string][]Demand{}
	for _, demand := range all {
		byRules[demand.Pod.nodeRules] = append(byRules[demand.Pod.nodeRules], demand)
	}
	type plainPod struct {
		nodeRules   string
		cpu, memory int64
	}
	loads, isProved := map[string]*load{}, map[plainPod]bool{}
	for _, demand := range checked {
		pod := demand.Pod
		c := s.NewCycle(pod)
		key := plainPod{pod.nodeRules, c.byResources.cpu.requested, c.byResources.memory.requested}
		isPlain := len(c.others) == 0 && !slices.ContainsFunc(pod.Requests, func(r kube.Requirement) bool {
			return !r.Resource.IsMetered() && r.Resource != amount.Pods
		})
		if demand.OnNodes != nil {
			return false
		}
		if isPlain && isProved[key] {
			visit(c)
			continue
		}
		if loads[pod.nodeRules] == nil {
			loads[pod.nodeRules] = s.loadOn(pod, byRules)
		}
		if !c.outlasts(loads[pod.nodeRules], others) {
			return false
		}
		visit(c)
		isProved[key] = isProved[key] || isPlain
	}
	return true
}

// load is the new pods that could come to some nodes.
type load struct {
	pods int64
	// largest is the most that one of them requests, and free what the nodes have left in all.
	largest map[amount.Resource]int64
	free    map[amount.Resource]float64
	// weight is the sum of each pod's largest share of what is free.
	weight float64
}

// loadOn is the load on the nodes that pass a pod's node filter.
func (s *Snapshot) loadOn(pod *Pod, byRules map[string][]Demand) *load {
	l, failed := &load{largest: map[amount.Resource]int64{}, free: map[amount.Resource]float64{}}, s.filterNodes(pod)
	var near []Demand
	for _, rules := range slices.Sorted(maps.Keys(byRules)) {
		for node, theirs := range s.filterNodes(byRules[rules][0].Pod) {
			if theirs == 0 && failed[node] == 0 {
				near = append(near, byRules[rules]...)
				break
			}
		}
	}
	for _, demand := range near {
		l.pods += demand.Count
		for _, request := range demand.Pod.Requests {
			l.largest[request.Resource] = max(l.largest[request.Resource], request.Requested)
		}
	}
	for resource := range l.largest {
		var free float64
		for node, unrequested := range s.columnOf(resource).unrequested[:len(failed)] {
			if failed[node] == 0 && unrequested > 0 {
				free += float64(unrequested)
			}
		}
		l.free[resource] = free
	}
	for _, demand := range near {
		l.weight += float64(demand.Count) * l.weightOf(demand.Pod)
	}
	return l
}

func (l *load) weightOf(pod *Pod) (weight float64) {
	for _, request := range pod.Requests {
		if free := l.free[request.Resource]; free > 0 {
			weight = max(weight, float64(request.Requested)/free)
		}
	}
	return weight
}

// measure is one way to count what the other pods have, and what it would cost them to fill a node.
type measure struct {
	// units has, for each of the pod's needs, how much of the resource makes one unit of the measure.
	units []float64
	// available is what the other pods add up to.
	available float64
	// isWhole says that only whole units exist.
	isWhole bool
}

// outlasts proves that the next replica keeps a node, by the number of the other pods or by their weight.
func (c *Cycle) outlasts(l *load, others announced) bool {
	coupled := c.coupling(others)
	if coupled.isContested && l.pods > 1 || l.pods == 0 || coupled.sharesDisk {
		return false
	}
	byCount := measure{available: float64(l.pods - 1), isWhole: true}
	byWeight := measure{available: max(l.weight-l.weightOf(c.pod), 0) + 1e-9} // more than any rounding
	for _, need := range c.byResources.needs {
		byCount.units = append(byCount.units, float64(l.largest[need.resource]))
		byWeight.units = append(byWeight.units, l.free[need.resource])
	}
	holdsIn := func(domain func(node int) bool, free *spreadFilter) bool {
		return c.outlastsIn(domain, free, coupled, byCount) || c.outlastsIn(domain, free, coupled, byWeight)
	}
	if holdsIn(func(int) bool { return true }, nil) {
		return true
	}
	// A constraint always lets a replica into its emptiest domain, so it is enough that each domain keeps a node.
	const fewDomains = 16
	return slices.ContainsFunc(coupled.spread, func(f *spreadFilter) bool {
		holds := !f.tooFewDomains && len(f.pods) <= fewDomains
		for domain, pods := range f.pods {
			isInIt := func(node int) bool { return f.domainOf[node] == int32(domain) }
			holds = holds && (pods == notEligible || holdsIn(isInIt, f))
		}
		return holds
	})
}

// outlastsIn looks at the nodes of one domain, and passes over one spread constraint if it is given. It adds up what
// filling them would cost until that is more than the others have, even with their rivals closing the best for nothing.
func (c *Cycle) outlastsIn(isIn func(node int) bool, free *spreadFilter, coupled *coupling, m measure) bool {
	closing := slices.Clone(coupled.rivals)
	for _, f := range coupled.spread {
		if f != free {
			closing = append(closing, rivals{f.topology, f.announced})
		}
	}
	closing = slices.DeleteFunc(closing, func(r rivals) bool { return r.pods <= 0 })
	type domainOfRivals struct{ rivals, domain int }
	domainOf := func(i, node int) domainOfRivals {
		if t := closing[i].topology; t != nil && t.domainOf[node] != noDomain {
			return domainOfRivals{i, int(t.domainOf[node])}
		}
		return domainOfRivals{i, -1 - node}
	}
	// No domain needs to count for more than is enough, and the less it does the less a rival can close.
	enough, sum := m.available*1.001+m.smallest(), 0.0
	inDomain, most := map[domainOfRivals]float64{}, make([]float64, len(closing))
	for node := range c.snapshot.Nodes {
		if !c.mayHold(node) || !isIn(node) || len(c.snapshot.Nodes[node].Nominated) > 0 || !c.passesAllBut(free, node) {
			continue
		}
		c.snapshot.Budget.Spend(1)
		cost := min(m.costOfFilling(c.byResources.needs, node), enough)
		for i := range closing {
			cost = min(cost, enough-inDomain[domainOf(i, node)])
		}
		sum += cost
		left := sum
		for i := range closing {
			at := domainOf(i, node)
			inDomain[at] += cost
			most[i] = max(most[i], inDomain[at])
			left -= float64(closing[i].pods) * most[i]
		}
		if left > m.available+m.smallest()/2 {
			return true
		}
	}
	return false
}

func (c *Cycle) passesAllBut(skipped *spreadFilter, node int) bool {
	return !slices.ContainsFunc(c.others, func(filter Filter) bool {
		room, _ := filter.room(node, 1)
		return room == 0 && filter != Filter(skipped)
	})
}

// smallest is the least difference that the measure tells apart.
func (m measure) smallest() float64 {
	if m.isWhole {
		return 1
	}
	return 1e-9
}

// costOfFilling is the least with which other pods leave a node too little of some resource.
func (m measure) costOfFilling(needs []need, node int) float64 {
	cost := math.Inf(1)
	for i, need := range needs {
		slack := need.unrequested[node] - need.requested
		if m.isWhole {
			cost = min(cost, float64(slack/int64(min(m.units[i], 1<<62))+1))
		} else {
			cost = min(cost, float64(slack)/m.units[i])
		}
	}
	return cost
}
