package scheduler

import (
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// Nobody can tell in which order the scheduler meets the pods, nor which of the feasible nodes it takes. Without a
// proof, a yes must therefore hold in enough seeded trials. How many are enough follows from the pods alone.
const (
	mostTrials, leastTrials, trialsPerPod = 100, 4, 12
	// podsInAllTrials makes do with fewer trials for many pods, of which each trial tries many orders at once.
	podsInAllTrials = 3000
)

func (p *Problem) trialsNeeded() int {
	var pods int64
	for _, demand := range p.Demands {
		pods = amount.Add(pods, demand.Count)
	}
	trials := min(max(podsInAllTrials/max(pods, 1), leastTrials), trialsPerPod*min(pods, mostTrials), mostTrials)
	if p.IsOneOfMany {
		trials = min(trials, trialsPerPod)
	}
	return int(trials)
}

// runTrials returns the first trial that leaves a pod over, preferring one that is not gradual. If there is none, it
// says whether the budget allowed enough of them. A visitor gets each trial that places every pod.
func (p *Problem) runTrials(preempts bool, visit func(*Run)) (failed *Run, areEnough bool) {
	for i := range p.trialsNeeded() {
		if visit == nil && p.IsGradual && i < 2 {
			i = 1 - i // the gradual trial costs twice as much, and smallestFirst is the likelier to fail
		}
		policy := random(i, p.IsGradual && failed == nil)
		if i == 1 {
			policy = smallestFirst()
		}
		if policy.preempts, policy.missesDisks = preempts, true; p.Snapshot.Budget.IsSpent() {
			return failed, false
		}
		switch run := p.Try(policy); {
		case len(p.LeftOver(run)) == 0:
			if visit != nil {
				visit(run)
			}
		case p.Snapshot.Budget.IsSpent() && (preempts || run.isGradual):
			return failed, false // the run has cut corners
		case !run.isGradual:
			return run, true
		default:
			failed = run
		}
	}
	return failed, true
}

// proveOrders looks for a proof that the pods find nodes in every order, or that in some they do not.
func (p *Problem) proveOrders() (inEveryOrder, notInEveryOrder bool) {
	if p.hasRoomInAnyOrder() {
		return true, false
	}
	demands := slices.DeleteFunc(slices.Clone(p.Demands), func(d Demand) bool { return d.Count == 0 })
	if len(p.Ignored) > 0 {
		return false, false
	}
	s := p.Snapshot
	if len(demands) == 1 && demands[0].AfterDeletion {
		defer s.Revert(s.Mark())
		p.deleteNodes()
	}
	if len(demands) == 1 {
		inEveryOrder, notInEveryOrder = s.proveOrdersOf(demands[0], p.IsGradual)
		// What does not fit at once may fit when the lost nodes have been deleted.
		return inEveryOrder, notInEveryOrder && (len(p.Deleted) == 0 || demands[0].AfterDeletion)
	}
	// No trial shows where a new volume will be, so the count of replicas that depend on that must be sure.
	return false, slices.ContainsFunc(demands, func(d Demand) bool {
		if d.Count == 1 || d.OnNodes != nil || len(d.Pod.volumes) == 0 || len(d.Pod.affinity) > 0 {
			return false
		}
		c := s.newCycle(d.Pod, false)
		return c.coupling(announced{}).unknowable && c.Count().AtLeast < d.Count
	})
}

// proveOrdersOf is for a demand that is alone, whose Count holds for every order.
func (s *Snapshot) proveOrdersOf(demand Demand, isGradual bool) (inEveryOrder, notInEveryOrder bool) {
	c := s.NewCycle(demand.Pod)
	if demand.OnNodes != nil {
		isRefused := func(node int) bool { return !c.Allows(node) }
		return !c.IsCoupled() && !slices.ContainsFunc(demand.OnNodes, isRefused), false
	}
	count, _ := c.countByBounds()
	if count.AtLeast < demand.Count && demand.Count <= count.AtMost {
		count = c.Count()
	}
	// The count knows nothing of old pods that are still there, which trials must then try.
	meetsOldPods := isGradual && demand.Count > 1 && demand.Pod.ReadsOtherPods()
	return count.AtLeast >= demand.Count && !meetsOldPods, count.AtLeast < demand.Count
}

// checkEveryOrder is for pods that all find nodes in the usual run. It returns the doubt about the other orders.
func (d *Decision) checkEveryOrder() finding.Cause {
	inEveryOrder, notInEveryOrder := d.proveOrders()
	if inEveryOrder {
		return ""
	}
	failed, areEnough := d.runTrials(false, func(run *Run) {
		if len(run.Stalled) > 0 {
			d.Stalls = append(d.Stalls, run.Stalled)
		}
	})
	if d.Failed = failed; failed != nil && !failed.isGradual {
		d.Shown = failed
	}
	switch {
	case failed != nil || notInEveryOrder:
		return FitInSomeOrders
	case !areEnough:
		return TooFewTrials
	}
	return ""
}

// IsSureToFit reports whether Decide would find room without any help. It is quicker, for it proves no "no".
func (p *Problem) IsSureToFit() bool {
	inEveryOrder, notInEveryOrder := p.proveOrders()
	if inEveryOrder || notInEveryOrder {
		return inEveryOrder
	}
	_, isSure := p.tryEveryOrder()
	return isSure
}

// FindUnscheduled is IsSureToFit, with the pods that some run leaves over if it has found one. It also
// lets the rivals have their turn.
func (p *Problem) FindUnscheduled() (left []Unscheduled, isSure bool) {
	if left, isSure = p.findUnscheduled(); isSure {
		if contest, rivals := p.contest(); len(rivals) > 0 {
			return contest.findUnscheduled()
		}
	}
	return left, isSure
}

func (p *Problem) findUnscheduled() (left []Unscheduled, isSure bool) {
	inEveryOrder, notInEveryOrder := p.proveOrders()
	if inEveryOrder {
		return nil, true
	}
	left, isSure = p.tryEveryOrder()
	return left, isSure && !notInEveryOrder
}

func (p *Problem) tryEveryOrder() (left []Unscheduled, isSure bool) {
	if left = p.LeftOver(p.Try(Usual())); len(left) > 0 {
		return left, false
	}
	failed, areEnough := p.runTrials(false, nil)
	if failed != nil {
		return p.LeftOver(failed), false
	}
	return nil, areEnough
}
