package rollout

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/admission"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// The limits of the search of every order.
const (
	exploreSteps = 10_000_000
	// stateSteps is what each state costs beyond the scheduler's work.
	stateSteps = 200
	// mostExplored is the number of steps beyond which there are too many orders to begin.
	mostExplored = 100
)

// End is where some rollouts have come to when no controller can do any more.
type End struct {
	// Placed has the node of each new pod.
	Placed []int
	// Short has, for each rollout, how many of its new pods are missing, and IsRefused whether the API server is why.
	Short     []int64
	IsRefused []bool
	// Unscheduled has the pods that find no node. Each one's demand is the index of its rollout.
	Unscheduled []scheduler.Unscheduled
	// Waiting has the next pod of each of those.
	Waiting []scheduler.Demand

	quotas  map[string][]*corev1.ResourceQuota
	victims []scheduler.Victim
}

// rolloutState is the cluster part of the way through some rollouts. Its pods are in the simulation's snapshot.
type rolloutState struct {
	*Simulation
	// quotas is by namespace.
	quotas   map[string][]*corev1.ResourceQuota
	progress []progress
	placed   []int
	victims  []scheduler.Victim
	// waiting has the contenders that have no node yet.
	waiting []*kube.PodFacts
}

func (s *Simulation) start() *rolloutState {
	state := &rolloutState{Simulation: s, quotas: maps.Clone(s.quotas), waiting: slices.Clone(s.contenders)}
	for _, r := range s.Rollouts {
		state.progress = append(state.progress, progress{isRemoved: make([]bool, len(r.Old))})
	}
	return state
}

// refund returns the quotas without a pod that exists.
func refund(quotas []*corev1.ResourceQuota, old *kube.PodFacts) []*corev1.ResourceQuota {
	return chargeLike(quotas, old, -1)
}

// chargeLike returns the quotas with so many more pods like one that exists.
func chargeLike(quotas []*corev1.ResourceQuota, old *kube.PodFacts, count int64) []*corev1.ResourceQuota {
	if len(quotas) == 0 {
		return nil
	}
	sizes := corev1.ResourceRequirements{Requests: corev1.ResourceList{}, Limits: corev1.ResourceList{}}
	for _, r := range old.Requirements {
		name := corev1.ResourceName(r.Resource)
		sizes.Requests[name], sizes.Limits[name] = r.Resource.Quantity(r.Requested), r.Resource.Quantity(r.Limit)
	}
	pod := &corev1.Pod{}
	pod.Namespace, pod.Spec.PriorityClassName = old.Namespace, old.PriorityClass
	pod.Spec.Containers = []corev1.Container{{Resources: sizes}}
	return admission.Charge(quotas, pod, count)
}

// isAdmitted reports whether the API server would create the rollout's next pod.
func (r *Rollout) isAdmitted(quotas map[string][]*corev1.ResourceQuota) bool {
	return r.mayMake(1, quotas)
}

func (r *Rollout) mayMake(pods int64, quotas map[string][]*corev1.ResourceQuota) bool {
	allowances := admission.Allowances(r.Admitted.Pod, quotas[r.Namespace])
	return r.Admitted.Refusal == nil && (len(allowances) == 0 || allowances[0].Pods >= pods)
}

// next is what one controller may do, as far as the API server lets it.
func (s *rolloutState) next(i int) (add *step, removable []*kube.PodFacts) {
	add, removable = s.Rollouts[i].next(&s.progress[i])
	if add != nil && !s.Rollouts[i].isAdmitted(s.quotas) {
		add, s.metQuota = nil, true
	}
	if add != nil {
		s.checkDisks(i, add)
	}
	return add, removable
}

func (s *rolloutState) remove(i int, pod *kube.PodFacts) {
	r, p := s.Rollouts[i], &s.progress[i]
	s.snapshot.RemovePod(pod)
	s.quotas[r.Namespace] = refund(s.quotas[r.Namespace], pod)
	if p.removed++; r.script == nil {
		p.isRemoved[slices.Index(r.Old, pod)] = true
	}
}

// add reports whether the step's pod found a node.
func (s *rolloutState) add(i int, next step, policy scheduler.Policy) bool {
	r := s.Rollouts[i]
	s.placeRivals(next, policy)
	run := (&scheduler.Problem{Snapshot: s.snapshot, Demands: []scheduler.Demand{next.demand()}}).Schedule(policy)
	if !s.hasGaps {
		r.gaps = append(r.gaps, run.Gaps...)
	}
	if len(run.Placed) == 0 {
		s.metFullNodes = true
		return false
	}
	s.progress[i].added++
	s.placed, s.victims = append(s.placed, run.Placed[0].Node), append(s.victims, run.Victims...)
	s.quotas[r.Namespace] = admission.Charge(s.quotas[r.Namespace], r.Admitted.Pod, 1)
	return true
}

// end describes the state as one from which no controller can go on.
func (s *rolloutState) end() *End {
	e := &End{Placed: slices.Clone(s.placed), quotas: maps.Clone(s.quotas), victims: s.victims}
	for i, r := range s.Rollouts {
		short := r.adds - s.progress[i].added
		e.Short, e.IsRefused = append(e.Short, short), append(e.IsRefused, short > 0 && !r.isAdmitted(s.quotas))
	}
	snapshot := sync.OnceValue(s.snapshot.Fork)
	for i, r := range s.Rollouts {
		if add, _ := r.next(&s.progress[i]); add != nil && !e.IsRefused[i] {
			left := scheduler.Unscheduled{Demand: i, Pod: add.add, Count: e.Short[i], Snapshot: snapshot()}
			e.Unscheduled, e.Waiting = append(e.Unscheduled, left), append(e.Waiting, add.demand())
		}
	}
	return e
}

// record keeps the first end that is finished, and the first that is stuck.
func (s *rolloutState) record() {
	first := &s.finished
	for i, r := range s.Rollouts {
		if s.progress[i].added < r.adds {
			first = &s.stuck
		}
	}
	if *first == nil {
		*first = s.end()
	}
}

// follow makes one run, and then does something with its last state. A controller that removes first takes a pod away
// as soon as it may, and that which leaves most room. Any other does so as late as it can, and with the worst choice.
func (s *Simulation) follow(policy scheduler.Policy, removesFirst bool, atTheEnd func(*rolloutState)) {
	defer s.snapshot.Revert(s.snapshot.Mark())
	state := s.start()
	for moved := true; moved; {
		moved = false
		for i := range s.Rollouts {
			switch add, removable := state.next(i); {
			case removesFirst && len(removable) > 0:
				state.remove(i, removable[0])
			case add != nil && state.add(i, *add, policy):
			case len(removable) > 0:
				state.remove(i, removable[len(removable)-1])
			default:
				continue
			}
			moved = true
		}
	}
	s.hasGaps = true
	atTheEnd(state)
}

// explore tries every choice of the controllers and the scheduler, and reports whether it could.
func (s *Simulation) explore() (isComplete bool) {
	if s.steps > mostExplored {
		return false
	}
	seen, state := map[string]bool{}, s.start()
	isOver := func() bool { return s.snapshot.Budget.IsSpent() || s.finished != nil && s.stuck != nil }
	// The events, in sorted order, tell one state from another.
	var visit func(events []string)
	after := func(events []string, i int, event string, change func()) {
		events = append(slices.Clone(events), fmt.Sprint(i, event))
		slices.Sort(events)
		key := strings.Join(events, " ")
		if s.snapshot.Budget.Spend(stateSteps); seen[key] || isOver() {
			return
		}
		seen[key] = true
		defer s.snapshot.Revert(s.snapshot.Mark())
		namespace := s.Rollouts[i].Namespace
		before, quotas, placed := state.progress[i], state.quotas[namespace], len(state.placed)
		state.progress[i].isRemoved = slices.Clone(before.isRemoved)
		change()
		visit(events)
		state.progress[i], state.quotas[namespace], state.placed = before, quotas, state.placed[:placed]
	}
	visit = func(events []string) {
		isEnd := true
		for i := range s.Rollouts {
			add, removable := state.next(i)
			for _, pod := range removable {
				isEnd = false
				after(events, i, "-"+pod.Name, func() { state.remove(i, pod) })
			}
			for _, node := range state.nodesFor(add) {
				isEnd = false
				after(events, i, fmt.Sprint("+", node, add.add.Facts.Name), func() {
					state.add(i, step{add: add.add, onNodes: []int{node}}, scheduler.Usual())
				})
			}
		}
		if isEnd {
			state.record()
		}
	}
	return s.snapshot.Budget.Within(exploreSteps, func() { visit(nil) }) && !isOver()
}

// nodesFor lists the nodes that allow a step's pod. The step may be nil.
func (s *rolloutState) nodesFor(add *step) (nodes []int) {
	if add == nil {
		return nil
	}
	cycle := s.snapshot.NewCycle(add.add)
	for node := range s.snapshot.Nodes {
		if (add.onNodes == nil || add.onNodes[0] == node) && cycle.Allows(node) {
			nodes = append(nodes, node)
		}
	}
	s.metFullNodes = s.metFullNodes || len(nodes) == 0
	return nodes
}
