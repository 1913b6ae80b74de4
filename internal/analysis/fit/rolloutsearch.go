package fit

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/admission"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/placement"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// mostSearchWork bounds the search of every order, in moments times nodes.
const mostSearchWork = 200_000

// progress is how far one rollout has come.
type progress struct {
	added   int64
	removed []*kube.PodFacts
}

// moment is the cluster part of the way through some rollouts.
type moment struct {
	world    *placement.World
	quotas   []*corev1.ResourceQuota
	progress []progress
	// placed has the node of each new pod, and events, in sorted order, tells one moment from another.
	placed []int
	events []string
}

// search follows rollouts to where they end.
type search struct {
	rollouts []*rollout
	// finished and stuck are the first ends of each sort that were found.
	finished, stuck *moment
	// metQuota and metFullNodes say that some pod had to wait for these.
	metQuota, metFullNodes bool
	seen                   map[string]bool
	work                   int
}

// refund returns the quotas without a pod that exists.
func refund(quotas []*corev1.ResourceQuota, old *kube.PodFacts) []*corev1.ResourceQuota {
	if len(quotas) == 0 {
		return nil
	}
	sizes := corev1.ResourceRequirements{Requests: corev1.ResourceList{}, Limits: corev1.ResourceList{}}
	for _, r := range old.Requirements {
		name := corev1.ResourceName(r.Resource)
		sizes.Requests[name], _ = resource.ParseQuantity(r.Resource.Exact(r.Requested))
		sizes.Limits[name], _ = resource.ParseQuantity(r.Resource.Exact(r.Limit))
	}
	pod := &corev1.Pod{}
	pod.Namespace, pod.Spec.PriorityClassName = old.Namespace, old.PriorityClass
	pod.Spec.Containers = []corev1.Container{{Resources: sizes}}
	return admission.Charge(quotas, pod, -1)
}

// isAdmitted reports whether the API server would create the next pod of a rollout.
func (m *moment) isAdmitted(r *rollout) bool {
	allowances := admission.Allowances(r.pod, m.quotas)
	return r.admitted.Refusal == nil && (len(allowances) == 0 || allowances[0].Pods > 0)
}

// after takes a step of one rollout. It is nil if the step's pod finds no node.
func (m *moment) after(i int, s step, strategy placement.Strategy) *moment {
	next := *m
	next.world, next.progress = m.world.Fork(), slices.Clone(m.progress)
	p := &next.progress[i]
	if s.remove != nil {
		next.world.RemovePod(s.remove)
		next.quotas, p.removed = refund(m.quotas, s.remove), append(slices.Clip(p.removed), s.remove)
		return &next
	}
	placer := next.world.NewPlacer(s.add)
	if s.node == anyNode {
		placer.PlaceAll(1, strategy)
	} else if placer.Allows(s.node) {
		placer.Place(s.node)
	}
	if len(placer.Placed()) == 0 {
		return nil
	}
	p.added++
	next.quotas = admission.Charge(m.quotas, s.add.Object, 1)
	next.placed = append(slices.Clip(m.placed), placer.Placed()[0].Node)
	return &next
}

// steps lists what one controller may do at a moment, as far as the API server lets it.
func (s *search) steps(m *moment, i int) []step {
	r := s.rollouts[i]
	isRefused := func(next step) bool {
		refused := next.add != nil && !m.isAdmitted(r)
		s.metQuota = s.metQuota || refused
		return refused
	}
	return slices.DeleteFunc(slices.Clone(r.next(m.progress[i])), isRefused)
}

func (s *search) end(m *moment) {
	for i, r := range s.rollouts {
		if m.progress[i].added < r.adds {
			if s.stuck == nil {
				s.stuck = m
			}
			return
		}
	}
	if s.finished == nil {
		s.finished = m
	}
}

// follow makes one run. A kind controller removes a pod as soon as it may, and that which leaves most room.
func (s *search) follow(m *moment, strategy placement.Strategy, isKind bool) {
	for moved := true; moved; {
		moved = false
		for i := range s.rollouts {
			steps := s.steps(m, i)
			if len(steps) > 1 && steps[0].add != nil {
				steps = append(steps[1:], steps[0])
			}
			if !isKind {
				slices.Reverse(steps)
			}
			for _, step := range steps {
				if next := m.after(i, step, strategy); next != nil {
					m, moved = next, true
					break
				}
				s.metFullNodes = true
			}
		}
	}
	s.end(m)
}

// explore tries every choice of the controllers and the scheduler, and reports whether it could.
func (s *search) explore(m *moment) (complete bool) {
	isEnd := true
	for i := range s.rollouts {
		for _, step := range s.steps(m, i) {
			choices := m.choices(step)
			s.metFullNodes = s.metFullNodes || len(choices) == 0
			for _, choice := range choices {
				isEnd = false
				if !s.visit(m, i, choice) {
					return false
				}
			}
		}
	}
	if isEnd {
		s.end(m)
	}
	return true
}

func (s *search) visit(m *moment, i int, choice step) (complete bool) {
	var event string
	if choice.remove != nil {
		event = fmt.Sprint(i, "-", choice.remove.Name)
	} else {
		event = fmt.Sprint(i, "+", choice.node, choice.add.Object.Name)
	}
	events := append(slices.Clone(m.events), event)
	slices.Sort(events)
	key := fmt.Sprint(events)
	if s.seen[key] {
		return true
	}
	s.seen[key] = true
	s.work += len(m.world.Nodes) + len(events)
	if s.work > mostSearchWork || s.finished != nil && s.stuck != nil {
		return false
	}
	next := m.after(i, choice, placement.Emptiest)
	next.events = events
	return s.explore(next)
}

// choices is a step on each node that allows it.
func (m *moment) choices(s step) (choices []step) {
	if s.remove != nil {
		return []step{s}
	}
	placer := m.world.NewPlacer(s.add)
	for node := range m.world.Nodes {
		if (s.node == anyNode || s.node == node) && placer.Allows(node) {
			choices = append(choices, step{add: s.add, node: node})
		}
	}
	return choices
}
