package disruption

import (
	"iter"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/eviction"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scaleup"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// The number of whole rolls falls as the pool grows, since each roll of a large pool tries many orders at once.
const leastRolls, mostRolls, nodesInAllRolls = 3, 60, 600

// largePool is the most nodes for which the costlier searches are made.
const largePool = 60

// upgrade is one pool with its settings.
type upgrade struct {
	*simulator
	Settings
	pool *ledger.PoolBooks
	// whole has all the pool's nodes, and so one demand for each kind of pod that has to move.
	whole *scenario
	// added is the nodes that join first, and are upgraded too if they are of the pool. scaledUp is those that
	// autoscalers add, which are new already.
	added, scaledUp scaleup.Plan
	// demandOf has the pods that need another node, each with its demand in whole.
	demandOf map[*kube.PodFacts]int
	// rivals is the pods that wait today, unless they are being left out.
	rivals []*kube.PodFacts
	// smallest and largest have one of the pool's shapes for each of its zones.
	smallest, largest []scaleup.Template
}

// rehearsal is what some rolls of the pool have shown.
type rehearsal struct {
	// steps is those of the roll that stuck, as far as it came, or else of the first.
	steps []step
	// stuck is nil if every roll got through. It is the last step's problem, in a snapshot of its own.
	stuck *scheduler.Problem
	left  []scheduler.Unscheduled
	// findings is what stands against a yes although every pod has room.
	findings finding.List
}

// members has the pool's own nodes, and then the added ones.
func (u *upgrade) members() (members []member) {
	for _, node := range u.whole.nodes {
		books := u.view.Books.Nodes[node]
		isWell := books.Ready && !books.Cordoned && !slices.ContainsFunc(books.Taints, ledger.IsTransient)
		members = append(members, member{node, scaleup.Template{Like: node, Zone: books.Zone}, isWell})
	}
	next := len(u.view.Books.Nodes)
	for _, nodes := range u.added {
		for range nodes.Count {
			if next++; u.catalog.Pool(nodes.Template) == u.pool.Name {
				members = append(members, member{next - 1, nodes.Template, true})
			}
		}
	}
	return members
}

// course is the steps for an order of the members.
func (u *upgrade) course(order []member, surge scaleup.Plan) iter.Seq[step] {
	return u.steps(order, surge, len(u.view.Books.Nodes)+u.added.Total()+u.scaledUp.Total())
}

// firstStep is that of an upgrade which begins with a batch.
func (u *upgrade) firstStep(batch, members []member, surge scaleup.Plan) (first step) {
	others := slices.DeleteFunc(slices.Clone(members), func(m member) bool { return slices.Contains(batch, m) })
	for first = range u.course(slices.Concat(batch, others), surge) {
		break
	}
	return first
}

// rehearse rolls the pool in the order of its names, tries each batch as the first with its surge in the worst zones,
// and then rolls it in seeded orders. The demands that are ignored, by their index in whole, may be left over.
func (u *upgrade) rehearse(ignored map[int]bool) *rehearsal {
	defer u.snapshot.Revert(u.snapshot.Mark())
	u.catalog.AddAll(u.snapshot, slices.Concat(u.added, u.scaledUp))
	members, layouts := u.members(), u.layouts(u.smallest, u.MaxSurge)
	var courses [][]step
	for _, round := range u.rounds(members) {
		for batch := range slices.Chunk(round, u.batchSize()) {
			courses = append(courses, []step{u.firstStep(batch, members, worstFor(batch[0].Zone, layouts))})
		}
	}
	firstSteps := len(courses)
	courses = append(courses, u.wholeCourses()...)
	courses[0], courses[firstSteps] = courses[firstSteps], courses[0]

	r, done, total := &rehearsal{steps: courses[0]}, 0, len(slices.Concat(courses...))
	for i, course := range courses {
		seed := max(i-firstSteps, 0)
		r.roll(u, course, seed, ignored, func() {
			if done++; u.question.Progress != nil {
				u.question.Progress(done, total)
			}
		})
		if r.stuck != nil {
			break
		}
	}
	return r
}

// wholeCourses has the order of the names, and then seeded ones.
func (u *upgrade) wholeCourses() (courses [][]step) {
	members, layouts, dice := u.members(), u.layouts(u.smallest, u.MaxSurge), rand.New(rand.NewPCG(1, 0))
	for i := range min(max(nodesInAllRolls/len(members), leastRolls), mostRolls) {
		courses = append(courses, slices.Collect(u.course(members, layouts[i%len(layouts)])))
		dice.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
	}
	return courses
}

// countStuck says how likely an upgrade is to stick, where neither outcome is sure.
func (u *upgrade) countStuck() (stuck, rolls int64) {
	defer u.snapshot.Revert(u.snapshot.Mark())
	u.catalog.AddAll(u.snapshot, slices.Concat(u.added, u.scaledUp))
	for seed, course := range u.wholeCourses() {
		r := &rehearsal{}
		if r.roll(u, course, seed, nil, func() {}); r.stuck != nil {
			stuck++
		}
		rolls++
	}
	return stuck, rolls
}

// worstFor is the layout with the fewest nodes in a zone.
func worstFor(zone string, layouts []scaleup.Plan) scaleup.Plan {
	inZone := func(plan scaleup.Plan) int {
		isElsewhere := func(nodes scaleup.Nodes) bool { return nodes.Zone != zone }
		return slices.DeleteFunc(slices.Clone(plan), isElsewhere).Total()
	}
	return slices.MinFunc(layouts, func(a, b scaleup.Plan) int { return inZone(a) - inZone(b) })
}

// roll takes some steps, each from the result of the last, and leaves the snapshot as it was.
// A first step must also hold in every order of its own pods, and so must each step of a small pool with the seed 0.
func (r *rehearsal) roll(u *upgrade, course []step, seed int, ignored map[int]bool, progress func()) {
	s := u.snapshot
	defer s.Revert(s.Mark())
	policy, arrived := scheduler.Moving(seed), map[int][]*kube.PodFacts{}
	for i, now := range course {
		progress()
		problem := u.begin(now, arrived)
		problem.Ignored = map[int]bool{}
		for own, demand := range problem.Demands {
			if ignored[u.demandOf[demand.Replaces[0]]] {
				problem.Ignored[own] = true
			}
		}
		// Only pods that have not moved yet can be put back on their nodes, to be evicted in turn.
		problem.IsGradual, problem.IsOneOfMany = len(course) == 1, len(u.pool.Nodes) > largePool
		var left []scheduler.Unscheduled
		isSure, before := true, s.Mark()
		if len(course) == 1 || seed == 0 && len(u.pool.Nodes) <= largePool {
			left, isSure = r.check(u, problem)
		}
		if isSure {
			left = r.move(problem, policy, arrived)
		}
		if !isSure || len(left) > 0 || s.Budget.Err() != nil {
			s.Revert(before)
			problem.Snapshot = s.Fork()
			r.steps, r.stuck, r.left = course[:i+1], problem, left
			return
		}
		for _, node := range now.drains {
			if slices.Contains(now.returns, node) {
				s.Uncordon(node)
			} else {
				s.RemoveNode(node)
			}
		}
	}
}

// begin changes the snapshot as a step does before any pod is placed, and returns the problem that results.
func (u *upgrade) begin(now step, arrived map[int][]*kube.PodFacts) *scheduler.Problem {
	s := u.snapshot
	s.Budget.Renew()
	for _, t := range now.joins {
		u.catalog.Add(s, t)
	}
	for _, node := range slices.Concat(now.cordons, now.drains) {
		if !s.Nodes[node].IsClosed {
			s.Cordon(node)
		}
	}
	var moving []*kube.PodFacts
	for _, node := range now.drains {
		for _, pod := range slices.Concat(u.evictedFrom(node), arrived[node]) {
			s.RemovePod(pod)
			if _, needsNode := u.demandOf[pod]; needsNode {
				moving = append(moving, pod)
			}
		}
		delete(arrived, node)
	}
	return &scheduler.Problem{Snapshot: s, Demands: u.rules.Replacements(moving), Rivals: u.rivals}
}

// check asks whether a step holds in every order of its pods.
func (r *rehearsal) check(u *upgrade, problem *scheduler.Problem) (left []scheduler.Unscheduled, isSure bool) {
	if left, isSure = problem.FindUnscheduled(); !isSure || !problem.IsGradual {
		return left, isSure
	}
	// A pod that has to wait for others to go may use up a budget that would otherwise only pace them.
	drain := &scenario{simulator: u.simulator, demands: problem.Demands, outcome: &eviction.Outcome{}}
	for _, demand := range problem.Demands {
		drain.pods = append(drain.pods, demand.Replaces...)
	}
	if _, pacing := u.rules.Budgets.Check(drain.pods, nil); len(pacing) > 0 && len(problem.Ignored) == 0 {
		r.findings = append(r.findings, drain.addBudgets(&Answer{}, problem.Decide()).Only(finding.BudgetMayBlock)...)
	}
	return nil, true
}

// move places a step's pods, and notes where they have arrived.
func (r *rehearsal) move(
	problem *scheduler.Problem, policy scheduler.Policy, arrived map[int][]*kube.PodFacts,
) []scheduler.Unscheduled {
	run, done := problem.Schedule(policy), make([]int, len(problem.Demands))
	for _, placed := range run.Placed {
		pod := problem.Demands[placed.Demand].Replaces[done[placed.Demand]]
		arrived[placed.Node], done[placed.Demand] = append(arrived[placed.Node], pod), done[placed.Demand]+1
	}
	r.findings = append(r.findings, run.Gaps...)
	left, end := problem.LeftOver(run), sync.OnceValue(problem.Snapshot.Fork)
	for i := range left {
		left[i].Snapshot = end()
	}
	return left
}

// leftInWhole numbers the pods that were left over as whole does, since each step has demands of its own.
func (u *upgrade) leftInWhole(r *rehearsal) (left []scheduler.Unscheduled) {
	for _, one := range r.left {
		// A waiting pod that competes is never left over, so each is one of the step's own.
		one.Demand = u.demandOf[r.stuck.Demands[one.Demand].Replaces[0]]
		left = append(left, one)
	}
	return left
}

// try is a scaleup.Try for an upgrade that a plan has changed.
func (u *upgrade) try(change func(*upgrade, scaleup.Plan)) scaleup.Try {
	return func(plan scaleup.Plan, ignored map[int]bool) ([]scheduler.Unscheduled, bool) {
		changed := *u
		change(&changed, plan)
		r := changed.rehearse(ignored)
		return u.leftInWhole(r), r.stuck == nil
	}
}
