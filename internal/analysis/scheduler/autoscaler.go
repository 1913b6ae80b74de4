package scheduler

import (
	"cmp"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
)

// This file has what the solver lends to the reasoning about autoscalers, which is in scaleup.

// IsNo reports whether it is proved that the pods cannot all find nodes, even with those that an autoscaler may add.
func (d *Decision) IsNo() bool {
	isFirm := func(f finding.Finding) bool { return f.Verdict == finding.TooFew }
	return slices.ContainsFunc(d.Findings.Only(finding.NoRoom, finding.AtCeiling), isFirm)
}

// checkCeiling is for a decision that rests on new nodes. It asks about the best case, in which the lost nodes and
// every pod that could be pushed out have gone.
func (d *Decision) checkCeiling() {
	s := d.Snapshot
	if d.Ceiling == nil || !d.Findings.Has(finding.NeedsNewNodes) || !d.OnlyTheseNodes && !s.View.NodeSelector.Empty() {
		return
	}
	defer s.Revert(s.Mark())
	d.deleteNodes()
	best, priority := Problem{Snapshot: s, Demands: slices.Clone(d.Demands)}, int32(math.MinInt32)
	for i := range best.Demands {
		demand := &best.Demands[i]
		demand.Pod, demand.Replaces, demand.AfterDeletion = s.AssumeTheBest(demand.Pod), nil, false
		if s.MayPreempt(demand.Pod) {
			priority = max(priority, demand.Pod.Facts.Priority)
		}
	}
	if priority > math.MinInt32 {
		if !s.View.HasPodsBelow(priority) {
			return
		}
		s.removePodsBelow(priority)
	}
	if ceilings := d.Ceiling(&best, d.Failed.Unscheduled); len(ceilings) > 0 {
		isMoot := func(f finding.Finding) bool {
			return f.Code == finding.NeedsNewNodes || f.Code == finding.SearchIncomplete || f.Code == finding.Preempts
		}
		d.Findings, d.GrowablePools = append(slices.DeleteFunc(slices.Clone(d.Findings), isMoot), ceilings...), nil
	}
}

// CannotAllFit reports whether it is proved that the pods do not fit on the snapshot's nodes as they are.
func (p *Problem) CannotAllFit() bool { return p.judgeAlone() == CannotAllFit }

// MostRoom returns what counts the most replicas that a node could take, whatever other pods are placed.
func (s *Snapshot) MostRoom(pod *Pod) func(node int) int64 {
	c := s.NewCycle(pod)
	return func(node int) (room int64) {
		s.Budget.Spend(1)
		if len(pod.affinity) == 0 {
			room, _ = c.Room(node)
		} else if c.byNode.passes(node) {
			room, _ = pod.ResourceRoom(&s.Nodes[node])
		}
		return room
	}
}

// MostRoomButForTheNode is MostRoom of one node, without its own labels, taints and resources.
func (s *Snapshot) MostRoomButForTheNode(pod *Pod, node int) int64 {
	room := int64(math.MaxInt64)
	for _, filter := range s.NewCycle(pod).others {
		if own, why := filter.room(node, room); own < room && why.Scope != OfSpread && why.Reason != PodAffinity {
			room = own
		}
	}
	return room
}

// NodeTerms lists the ways to meet the pod's node selector and required node affinity. A node must meet all of one.
// A term that names a node is left out.
func (p *Pod) NodeTerms() (terms [][]corev1.NodeSelectorRequirement) {
	var own []corev1.NodeSelectorRequirement
	for key, value := range p.constraints.NodeSelector {
		own = append(own,
			corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{value}})
	}
	slices.SortFunc(own, func(a, b corev1.NodeSelectorRequirement) int { return cmp.Compare(a.Key, b.Key) })
	if p.constraints.NodeAffinity == nil {
		return append(terms, own)
	}
	namesANode := func(r corev1.NodeSelectorRequirement) bool { return r.Operator == corev1.NodeSelectorOpIn }
	for _, term := range p.constraints.NodeAffinity.NodeSelectorTerms {
		if len(term.MatchExpressions)+len(term.MatchFields) > 0 && !slices.ContainsFunc(term.MatchFields, namesANode) {
			terms = append(terms, slices.Concat(own, term.MatchExpressions))
		}
	}
	return terms
}

// MayTolerateAll reports whether the pod tolerates some taints, perhaps through an admission plugin that we cannot see.
func (p *Pod) MayTolerateAll(taints []corev1.Taint) bool {
	return !slices.ContainsFunc(taints, func(taint corev1.Taint) bool {
		isAdded := func(t corev1.Toleration) bool { return t.Key == taint.Key && t.Effect == taint.Effect }
		return p.IsRepelledBy(&taint) && !slices.ContainsFunc(p.MayTolerate, isAdded)
	})
}

// SpreadsOver reports whether the pod must be spread over a label, and if so whether it ignores tainted nodes.
func (p *Pod) SpreadsOver(key string) (spreads, honorsTaints bool) {
	at := slices.IndexFunc(p.spread, func(c spreadConstraint) bool { return c.key == key })
	return at >= 0, at >= 0 && p.spread[at].honorsTaints
}

// WithEmptyDomain is the pod as if a label that it is spread over had one more value, with no pod.
func (p *Pod) WithEmptyDomain(key string) *Pod {
	strict := *p
	strict.spread = slices.Clone(p.spread)
	for i := range strict.spread {
		if strict.spread[i].key == key {
			strict.spread[i].minDomains = math.MaxInt32
		}
	}
	return &strict
}
