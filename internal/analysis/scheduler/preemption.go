package scheduler

import (
	"cmp"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// The causes of the code preempts.
const (
	VictimsWait     finding.Cause = "victims_wait"
	VictimsMove     finding.Cause = "victims_move"
	VictimsAreSpare finding.Cause = "victims_are_spare"
	VictimsNotKnown finding.Cause = "victims_not_known"
)

// Victim is a pod that a run has pushed out for a demand.
type Victim struct {
	*kube.PodFacts
	Demand int
	// FindsRoom says that its replacement was placed.
	FindsRoom bool
}

// isSpare holds for a pod that nobody would miss.
func (v Victim) isSpare() bool { return v.IsPlaceholder() || v.Details.Terminating }

// JudgeVictims is the finding about the pods that a run has pushed out. It only informs if none of them is missed.
func JudgeVictims(victims []Victim) finding.List {
	var waiting, moving, spare []finding.Object
	for _, victim := range victims {
		switch object := finding.Pod(victim.PodFacts); {
		case victim.isSpare():
			spare = append(spare, object)
		case victim.FindsRoom:
			moving = append(moving, object)
		default:
			waiting = append(waiting, object)
		}
	}
	var findings finding.List
	findings.Add(finding.Preempts, VictimsMove.With(), moving)
	findings.Add(finding.Preempts, VictimsAreSpare.With(), spare)
	for i := range findings {
		findings[i] = findings[i].Informing()
	}
	findings.Add(finding.Preempts, VictimsWait.With(), waiting)
	return findings
}

// hasVictimsFor reports whether a node is large enough for the pod, and has a pod that it may push out.
func (c *Cycle) hasVictimsFor(node int) bool {
	isTooSmall := func(n need) bool { return n.allocatable[node] < n.requested }
	return c.snapshot.Nodes[node].LowestPriority < c.pod.Facts.Priority && c.byNode.passes(node) &&
		!c.pod.NeverPreempts() && !slices.ContainsFunc(c.byResources.needs, isTooSmall)
}

// NeverPreempts holds for a pod that pushes no other out, whatever its priority.
func (p *Pod) NeverPreempts() bool {
	policy := p.constraints.PreemptionPolicy
	return policy != nil && *policy == corev1.PreemptNever || p.SkipsScheduler()
}

// MayPreempt reports whether the pod's priority could give it room anywhere.
func (s *Snapshot) MayPreempt(pod *Pod) bool {
	c := s.newCycle(pod, false)
	for node := range s.viewNodes {
		if c.hasVictimsFor(node) {
			return true
		}
	}
	return false
}

// lowerPods lists the view's pods on a node that a priority can push out, the most important first.
// The kubelet keeps a static pod running whatever becomes of its mirror.
func (s *Snapshot) lowerPods(node int, priority int32) (pods []*kube.PodFacts) {
	for _, pod := range s.View.Pods[s.Nodes[node].Name] {
		if pod.Priority < priority && !pod.Static && !s.hasLeft(pod, node) {
			pods = append(pods, pod)
		}
	}
	s.Budget.Spend(len(s.View.Pods[s.Nodes[node].Name]))
	slices.SortStableFunc(pods, func(a, b *kube.PodFacts) int {
		return cmp.Or(cmp.Compare(b.Priority, a.Priority), cmp.Compare(a.Created, b.Created))
	})
	return pods
}

// preempt does as the scheduler does: of some nodes where it works, it takes one whose victims matter least.
func (r *scheduling) preempt(c *Cycle, demand int) (node int, found bool) {
	const candidates = 10
	s, pod := r.Snapshot, c.pod
	var nodes []int
	for i := range s.viewNodes {
		if open, isListed := r.open[demand]; c.hasVictimsFor(i) && (!isListed || slices.Contains(open, i)) {
			nodes = append(nodes, i)
		}
	}
	slices.SortStableFunc(nodes, func(a, b int) int {
		return cmp.Compare(s.Nodes[a].LowestPriority, s.Nodes[b].LowestPriority)
	})
	var best []*kube.PodFacts
	bestScore := math.Inf(-1)
	for i, tried := 0, 0; i < len(nodes) && tried < candidates && !s.Budget.IsSpent(); i++ {
		victims := s.selectVictims(pod, nodes[i])
		if len(victims) == 0 {
			continue
		}
		tried++
		// The policy's score only chooses among nodes whose most important victims are alike.
		if score := r.Score(nodes[i], 0, 0)/10 - float64(victims[0].Priority); score > bestScore {
			node, best, bestScore = nodes[i], victims, score
		}
	}
	for _, victim := range best {
		s.RemovePod(victim)
		r.Victims = append(r.Victims, Victim{PodFacts: victim, Demand: demand})
	}
	if at := slices.Index(r.open[demand], node); at >= 0 && len(best) > 0 {
		r.open[demand] = slices.Delete(r.open[demand], at, at+1)
	}
	return node, len(best) > 0
}

// selectVictims removes every lower pod of a node, and puts back each that can stay. It is empty if that makes no room.
func (s *Snapshot) selectVictims(pod *Pod, node int) (victims []*kube.PodFacts) {
	lower := s.lowerPods(node, pod.Facts.Priority)
	for _, request := range pod.Requests {
		free := s.Nodes[node].Unrequested(request.Resource)
		for _, other := range lower {
			free += other.Requirements.Of(request.Resource).Requested
		}
		if free < request.Requested && request.Resource.IsMetered() {
			return nil
		}
	}
	defer s.Revert(s.Mark())
	for _, other := range lower {
		s.RemovePod(other)
	}
	if len(lower) == 0 || !s.NewCycle(pod).Allows(node) {
		return nil
	}
	for _, other := range lower {
		if s.Rebind(other, node); !s.NewCycle(pod).Allows(node) {
			s.RemovePod(other)
			victims = append(victims, other)
		}
	}
	return victims
}

// replaceVictims looks for room for those that would be missed, and that a controller can make on another node.
func (r *scheduling) replaceVictims(victims []Victim) {
	for i := range victims {
		victim := &victims[i]
		if victim.isSpare() || victim.ComesWithNode() || victim.Details.Controller.Name == "" {
			continue
		}
		replacement := &Problem{Snapshot: r.Snapshot,
			Demands: r.Snapshot.Replacements([]*kube.PodFacts{victim.PodFacts})}
		run := replacement.Schedule(Policy{order: r.order, Score: r.Score, sample: r.sample})
		victim.FindsRoom = len(run.Unscheduled)+len(run.Gaps) == 0
	}
}
