package scaleup

import (
	"cmp"
	"maps"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// Whose setting a ceiling is.
const (
	OfNodePool      = "NodePool"
	OfNodeGroup     = "node group"
	OfConfiguration = "configuration"
)

// The causes of at_ceiling. Both name the resource, the pool, whose setting it is, the group and its zone, and count
// what is used and the limit.
const (
	CeilingIsTooLow finding.Cause = "ceiling_is_too_low"
	// RaiseCeiling also has the limit with which the pods are sure to fit.
	RaiseCeiling finding.Cause = "raise_ceiling"
)

const (
	unlimited = math.MaxInt64
	// ceilingSteps is the share of the budget for the proof.
	ceilingSteps = 100_000_000
)

// Ceiling is for a scheduler.Problem. It has a finding for each group that may add too few nodes, if it can prove that
// the pods do not fit with all that the autoscalers may add, of any machine type.
func (c *Catalog) Ceiling(p *scheduler.Problem, left []scheduler.Unscheduled) (findings finding.List) {
	if len(c.groups()) == 0 {
		return nil
	}
	proof := &ceilingProof{Catalog: c, Problem: p, outlooks: map[int]*outlook{}}
	var blamed []*group
	p.Snapshot.Budget.Within(ceilingSteps, func() {
		for i := 0; i < len(left) && blamed == nil && !p.Snapshot.Budget.IsSpent(); i++ {
			blamed = proof.blame(left[i].Demand)
		}
	})
	for _, g := range blamed {
		// The tightest is the one with the least share left.
		left := func(c ledger.Ceiling) float64 { return float64(c.Left()) / float64(max(c.Max, 1)) }
		tightest := slices.MinFunc(g.Ceilings, func(a, b ledger.Ceiling) int { return cmp.Compare(left(a), left(b)) })
		findings = append(findings, g.atCeiling(CeilingIsTooLow, tightest, 0))
	}
	return doubtIfOverrun(findings, blamed)
}

// doubtIfOverrun turns the no of some ceilings into a doubt if Karpenter may pass one. It does not count the nodes of
// the batch in hand against limits.nodes, so a pool that may add one node may add any number.
func doubtIfOverrun(findings finding.List, groups []*group) finding.List {
	mayOverrun := func(g *group) bool {
		hasNodesLeft := func(c ledger.Ceiling) bool { return c.Resource == ledger.NodeCount && c.Left() > 0 }
		return g.NodePool != nil && !g.IsConfigured && slices.ContainsFunc(g.Ceilings, hasNodesLeft)
	}
	for i := range findings {
		if findings[i].Code == finding.AtCeiling && slices.ContainsFunc(groups, mayOverrun) {
			findings[i].Verdict = finding.CannotTell
		}
	}
	return findings
}

func (g *group) atCeiling(cause finding.Cause, c ledger.Ceiling, raised int64) finding.Finding {
	setting := OfNodePool
	switch {
	case g.IsConfigured:
		setting = OfConfiguration
	case g.NodePool == nil:
		setting = OfNodeGroup
	}
	detail := cause.With(string(c.Resource), g.name(), setting, g.Name, g.Zone).Counting(c.Used(), c.Max, raised)
	return finding.AtCeiling.About(detail, finding.Named("Pool", g.name())...)
}

// ceilingProof compares what some pods need with the most that they could get.
type ceilingProof struct {
	*Catalog
	*scheduler.Problem
	outlooks map[int]*outlook
	// isTried has the sets of groups that have been found to prove nothing.
	isTried [][]*group
}

// outlook is the new nodes that one demand may get.
type outlook struct {
	groups    []*group
	prospects map[*group][]prospect
	// isUnbounded says that some pool with no limit, or none that is known, may take the pod.
	isUnbounded bool
}

func (p *ceilingProof) outlookOf(demand int) *outlook {
	if known := p.outlooks[demand]; known != nil {
		return known
	}
	o, pod := &outlook{prospects: map[*group][]prospect{}}, p.Demands[demand].Pod
	if p.outlooks[demand] = o; p.Demands[demand].OnNodes != nil {
		return o
	}
	o.isUnbounded = len(p.poolsWithoutLimits(p.Snapshot, pod, ledger.AutoscaledTrue, false)) > 0
	for _, g := range p.groups() {
		if prospects, mayTake := p.prospects(g, p.Snapshot, pod, false); mayTake {
			o.groups, o.prospects[g] = append(o.groups, g), prospects
			o.isUnbounded = o.isUnbounded || len(g.Ceilings) == 0
		}
	}
	return o
}

// mostLeft is the most that may remain under a ceiling.
func (p *ceilingProof) mostLeft(c ledger.Ceiling) int64 {
	if !p.view.NodeSelector.Empty() {
		return c.Left()
	}
	return max(c.Max-min(c.Present, c.Reported), 0)
}

// blame returns the groups that may take a demand's pod if they cannot add enough, for it alone or with all the other
// pods that have no other groups to go to.
func (p *ceilingProof) blame(demand int) []*group {
	o := p.outlookOf(demand)
	if o.isUnbounded || len(o.groups) == 0 {
		return nil
	}
	most := p.roomToday(demand, nil)
	for _, g := range o.groups {
		most = amount.Add(most, p.mostPods(g, demand))
	}
	if most < p.Demands[demand].Count {
		return o.groups
	}
	if slices.ContainsFunc(p.isTried, func(tried []*group) bool { return slices.Equal(tried, o.groups) }) {
		return nil
	}
	p.isTried = append(p.isTried, o.groups)
	var confined []int
	for i := 0; i < len(p.Demands) && !p.Snapshot.Budget.IsSpent(); i++ {
		isAnother := func(g *group) bool { return !slices.Contains(o.groups, g) }
		if other := p.outlookOf(i); !other.isUnbounded && !slices.ContainsFunc(other.groups, isAnother) {
			confined = append(confined, i)
		}
	}
	if p.sumExceeds(confined, o.groups, amount.CPU) || p.sumExceeds(confined, o.groups, amount.Memory) ||
		len(confined) == len(p.Demands) && p.failsAtFullSize(o.groups) {
		return o.groups
	}
	return nil
}

// roomToday is the most replicas that today's nodes take. The visitor, which may be nil, gets each node's.
func (p *ceilingProof) roomToday(demand int, visit func(node int, room int64)) (sum int64) {
	roomOn := p.Snapshot.MostRoom(p.Demands[demand].Pod)
	for node := range p.Snapshot.Nodes {
		room := roomOn(node)
		if sum = amount.Add(sum, room); visit != nil {
			visit(node, room)
		}
	}
	return sum
}

// mostPods is the most replicas of one demand that a group's new nodes take.
func (p *ceilingProof) mostPods(g *group, demand int) int64 {
	pod, prospects := p.Demands[demand].Pod, p.outlookOf(demand).prospects[g]
	if g.knowsEveryType {
		return p.mostOfKnownTypes(g, prospects, func(one prospect) int64 { return one.room })
	}
	most, perNode := int64(unlimited), int64(0)
	for _, one := range prospects {
		perNode = max(perNode, one.room)
	}
	if len(prospects) == 0 {
		perNode = unlimited
	}
	for _, c := range g.Ceilings {
		left, request := p.mostLeft(c), pod.Requests.Of(c.Resource).Requested
		switch c.Resource {
		case ledger.NodeCount:
			most = min(most, amount.Times(left, perNode))
		case amount.CPU:
			// Machines come in whole cores, and some of each is held back.
			most, left = min(most, amount.Times(left/g.leastCores(pod), perNode)), max(left/1000*1000-1, 0)
		case amount.Memory:
			most, left = min(most, amount.Times(left, unlimited)), max(left-1, 0)
		}
		if request > 0 {
			most = min(most, left/request)
		}
	}
	return most
}

// mostNodes is how many nodes of one type may fit under the ceilings.
func (p *ceilingProof) mostNodes(t Template) int64 {
	most := int64(unlimited)
	for _, c := range t.group.Ceilings {
		if charge := p.emptyNode(t).Charge(c.Resource); charge > 0 {
			most = min(most, p.mostLeft(c)/charge)
		}
	}
	return most
}

// mostOfKnownTypes is the most of something that new nodes give. Of mixed types it is only an upper bound: as if the
// whole of each ceiling went to the type that makes the best use of it.
func (p *ceilingProof) mostOfKnownTypes(g *group, prospects []prospect, gives func(prospect) int64) int64 {
	isTooLarge := func(one prospect) bool { return p.mostNodes(one.Template) == 0 }
	prospects = slices.DeleteFunc(slices.Clone(prospects), isTooLarge)
	most := int64(unlimited)
	for _, c := range g.Ceilings {
		var ofThis, step int64
		for _, one := range prospects {
			step = gcd(step, p.emptyNode(one.Template).Charge(c.Resource))
		}
		for _, one := range prospects {
			own := int64(unlimited)
			if charge := p.emptyNode(one.Template).Charge(c.Resource); charge > 0 {
				if own = amount.Times(gives(one), p.mostLeft(c)/step); own < unlimited {
					own /= charge / step
				}
			}
			ofThis = max(ofThis, own)
		}
		most = min(most, ofThis)
	}
	return most
}

func gcd(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// sumExceeds reports whether some demands request more of a resource than they can use of today's nodes and new ones.
func (p *ceilingProof) sumExceeds(demands []int, groups []*group, resource amount.Resource) bool {
	var requested, most int64
	usable := make([]int64, len(p.Snapshot.Nodes))
	for _, i := range demands {
		request := p.Demands[i].Pod.Requests.Of(resource).Requested
		requested = amount.Add(requested, amount.Times(request, p.Demands[i].Count))
		p.roomToday(i, func(node int, room int64) {
			usable[node] = amount.Add(usable[node], amount.Times(room, request))
		})
	}
	for node, own := range usable {
		most = amount.Add(most, min(own, max(p.Snapshot.Nodes[node].Unrequested(resource), 0)))
	}
	for _, g := range groups {
		var ofGroup int64
		var prospects []prospect
		for _, i := range demands {
			if own, mayTake := p.outlookOf(i).prospects[g]; mayTake {
				request := p.Demands[i].Pod.Requests.Of(resource).Requested
				ofGroup = amount.Add(ofGroup, amount.Times(p.mostPods(g, i), request))
				prospects = append(prospects, own...)
			}
		}
		if g.knowsEveryType {
			free := func(one prospect) int64 { return max(p.emptyNode(one.Template).Unrequested(resource), 0) }
			ofGroup = min(ofGroup, p.mostOfKnownTypes(g, prospects, free))
		}
		for _, c := range g.Ceilings {
			if c.Resource == resource {
				ofGroup = min(ofGroup, max(p.mostLeft(c)-1, 0))
			}
		}
		most = amount.Add(most, ofGroup)
	}
	return requested > most
}

// failsAtFullSize asks the solver, if there is only one way for each group to reach its ceiling.
func (p *ceilingProof) failsAtFullSize(groups []*group) bool {
	var plan Plan
	var pods []*scheduler.Pod
	for _, demand := range p.Demands {
		pods = append(pods, demand.Pod)
	}
	labelKeys, _ := Selected(p.Snapshot, pods)
	if mindZones(p.Snapshot, pods) {
		labelKeys = append(labelKeys, corev1.LabelTopologyZone)
	}
	for _, g := range groups {
		kinds := map[string]Template{}
		for i := range p.Demands {
			for _, one := range p.outlookOf(i).prospects[g] {
				kinds[shapeInAnyZone(p.emptyNode(one.Template).NodeBooks, labelKeys)] = one.Template
			}
		}
		if !g.knowsEveryType || len(kinds) != 1 {
			return false
		}
		only := slices.Collect(maps.Values(kinds))[0]
		plan = plan.With(only, int(min(p.mostNodes(only), MostNodes+1)))
	}
	if plan.Total() > MostNodes {
		return false
	}
	defer p.Snapshot.Revert(p.Snapshot.Mark())
	p.AddAll(p.Snapshot, plan)
	return p.CannotAllFit()
}
