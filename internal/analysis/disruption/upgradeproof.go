package disruption

import (
	"cmp"
	"iter"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scaleup"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// mostSuspects is how many nodes are examined for a proof that they cannot be drained.
const mostSuspects = 8

// proveStuck has the findings of a proof that some step leaves a pod with no node, in whatever order the nodes go.
// It has none unless that holds for every layout of the surge, and says for how many it does.
func (u *upgrade) proveStuck(r *rehearsal) (findings finding.List, stuckLayouts int) {
	defer u.snapshot.Revert(u.snapshot.Mark())
	p := &upgradeProof{upgrade: u, members: u.members()}
	u.catalog.AddAll(u.snapshot, slices.Concat(u.added, u.scaledUp))
	layouts := u.layouts(u.largest, u.mostSurge)
	for _, surge := range layouts {
		proof := p.ofEveryFirstBatch(surge)
		for suspect := range p.suspects(r.steps[len(r.steps)-1], surge) {
			if len(proof) > 0 {
				break
			}
			proof = p.ofNode(suspect, surge)
		}
		findings, stuckLayouts = append(findings, proof...), stuckLayouts+min(len(proof), 1)
	}
	if stuckLayouts < len(layouts) || len(layouts) == mostCombinations {
		return nil, stuckLayouts
	}
	return findings, stuckLayouts
}

type upgradeProof struct {
	*upgrade
	members []member
	// isSettled has the pods whose rules will hold wherever they run. It is filled when it is first needed.
	isSettled map[*kube.PodFacts]bool
}

// provedNo has findings only if neither preemption nor an autoscaler can make room.
func (p *upgradeProof) provedNo(problem *scheduler.Problem) finding.List {
	if !problem.CannotAllFit() {
		return nil
	}
	problem.Autoscaler, problem.Ceiling = p.catalog.Autoscaler(problem.Demands), p.catalog.Ceiling
	return problem.Decide().Findings.Only(finding.NoRoom, finding.AtCeiling)
}

// inFirstStep asks something about an upgrade's first step, and leaves the snapshot as it was.
func (p *upgradeProof) inFirstStep(batch []member, surge scaleup.Plan, ask func(*scheduler.Problem)) {
	defer p.snapshot.Revert(p.snapshot.Mark())
	ask(p.begin(p.firstStep(batch, p.members, surge), nil))
}

// ofEveryFirstBatch proves that the upgrade cannot even begin.
func (p *upgradeProof) ofEveryFirstBatch(surge scaleup.Plan) (first finding.List) {
	tried := 0
	for _, round := range p.rounds(p.members) {
		for batch := range subsets(round, min(p.batchSize(), len(round))) {
			var proof finding.List
			// Which nodes of a batch GKE surges for is not known, so it is taken to be the largest.
			slices.SortStableFunc(batch, func(a, b member) int { return cmp.Compare(p.cores(b), p.cores(a)) })
			p.inFirstStep(batch, surge, func(problem *scheduler.Problem) { proof = p.provedNo(problem) })
			if tried++; len(proof) == 0 || tried > max(mostCombinations, len(p.members)) {
				return nil
			}
			if first == nil {
				first = proof
			}
		}
	}
	return first
}

func (p *upgradeProof) cores(m member) int64 { return p.view.Books.Nodes[m.Like].Charge(amount.CPU) }

// suspects yields the nodes of the step that stuck, and then those whose drain would stick as the first.
func (p *upgradeProof) suspects(stuck step, surge scaleup.Plan) iter.Seq[member] {
	return func(yield func(member) bool) {
		isStuck := func(m member) bool { return slices.Contains(stuck.drains, m.node) }
		first := slices.DeleteFunc(slices.Clone(p.members), func(m member) bool { return !isStuck(m) })
		first = first[:min(len(first), mostSuspects/2)]
		found := 0
		for i, m := range slices.Concat(first, p.members) {
			isSuspect := i < len(first)
			if !slices.Contains(first, m) {
				p.inFirstStep([]member{m}, surge, func(problem *scheduler.Problem) {
					isSuspect = len(problem.Try(scheduler.Usual()).Unscheduled) > 0
				})
			}
			if !isSuspect {
				continue
			}
			if found++; !yield(m) || found == mostSuspects {
				return
			}
		}
	}
}

// ofNode proves that a node cannot be drained, whichever nodes went before it. Its own pods are then still on it.
// The pool's other pods may be anywhere, so they are all taken off their nodes, and those that are settled are placed
// again with the node's. Every other node of the pool is taken to be open.
func (p *upgradeProof) ofNode(drained member, surge scaleup.Plan) finding.List {
	s := p.snapshot
	p.findSettled()
	defer s.Revert(s.Mark())
	if p.Strategy == GKE {
		at := slices.IndexFunc(p.largest, func(t scaleup.Template) bool { return t.Zone == drained.Zone })
		inZone := slices.DeleteFunc(slices.Clone(p.members), func(m member) bool { return m.Zone != drained.Zone })
		like := scaleup.Template{Like: p.largest[max(at, 0)].Like, Zone: drained.Zone}
		surge = surge.With(like, min(p.MaxSurge, len(inZone)))
	}
	p.catalog.AddAll(s, surge)
	for _, pod := range p.whole.pods {
		s.RemovePod(pod)
	}
	s.Cordon(drained.node)
	for _, m := range p.members {
		if m != drained && !m.mayReturn {
			s.RemoveNode(m.node)
			p.catalog.Add(s, m.Template)
		}
	}
	own := slices.DeleteFunc(p.evictedFrom(drained.node), func(pod *kube.PodFacts) bool {
		_, needsNode := p.demandOf[pod]
		return !needsNode
	})
	workloads := sets.New[finding.Object]()
	workloadOf := func(pod *kube.PodFacts) finding.Object { return s.SubjectOf(&scheduler.Pod{Facts: pod}) }
	for _, pod := range own {
		workloads.Insert(workloadOf(pod))
	}
	// The smaller problems are the likelier to be proved, and name fewer workloads.
	for _, isPlacedToo := range []func(*kube.PodFacts) bool{
		func(*kube.PodFacts) bool { return false },
		func(pod *kube.PodFacts) bool { return workloads.Has(workloadOf(pod)) },
		func(*kube.PodFacts) bool { return true },
	} {
		if proof := p.provedNo(p.relaxed(own, isPlacedToo)); len(proof) > 0 {
			return proof
		}
	}
	return nil
}

// relaxed is the problem of one node's pods and some of the settled ones. The pool's others need no room in it, but may
// still satisfy a pod's affinity or spread.
func (p *upgradeProof) relaxed(own []*kube.PodFacts, isPlacedToo func(*kube.PodFacts) bool) *scheduler.Problem {
	placed, isOwn := slices.Clone(own), sets.New(own...)
	var absent []*kube.PodFacts
	for _, pod := range p.whole.pods {
		switch {
		case isOwn.Has(pod):
		case p.isSettled[pod] && isPlacedToo(pod):
			placed = append(placed, pod)
		default:
			absent = append(absent, pod)
		}
	}
	// Replicas that may stay where they are keep the requests that they have.
	demands := p.snapshot.Replacements(placed)
	if slices.ContainsFunc(demands, func(d scheduler.Demand) bool { return d.Pod.MayBeHelped() }) {
		for _, demand := range p.snapshot.Replacements(absent) {
			demands = append(demands, scheduler.Demand{Pod: demand.Pod})
		}
	}
	p.snapshot.Budget.Renew()
	return &scheduler.Problem{Snapshot: p.snapshot, Demands: demands}
}

// findSettled leaves out a pod that could not be placed where it runs today, for it may stay there until the last.
func (p *upgradeProof) findSettled() {
	if p.isSettled != nil {
		return
	}
	s := p.snapshot
	p.isSettled = map[*kube.PodFacts]bool{}
	for pod := range p.demandOf {
		mark, replacement := s.Mark(), s.Replacement(pod)
		home, _ := s.NodeOf(pod)
		s.RemovePod(pod)
		p.isSettled[pod] = !replacement.DependsOnHistory() && s.NewCycle(replacement).Allows(home)
		s.Revert(mark)
	}
}
