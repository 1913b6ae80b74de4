package fit

import (
	"cmp"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/rollout"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// tolerate has a trial for each set of taints that alone keeps the pods off some node, the
// smallest first, and one for all of them. A taint that tells of a node's state is not one to tolerate.
func (s *remedySearch) tolerate(base trial) (trials []trial) {
	const mostSets = 10
	var sets [][]string
	taints := map[string]corev1.Taint{}
	for _, i := range s.changeable() {
		pod := s.candidates[i].replica
		for n := range s.snapshot.Nodes {
			node := &s.snapshot.Nodes[n]
			isOther := func(f scheduler.Failure) bool { return f.Reason != scheduler.Taint }
			isPassing := slices.ContainsFunc(node.Taints, ledger.IsTransient)
			if isPassing || slices.ContainsFunc(pod.FilterNode(node), isOther) {
				continue
			}
			var set []string
			for _, taint := range node.Taints {
				if pod.IsRepelledBy(&taint) {
					set, taints[taint.ToString()] = append(set, taint.ToString()), taint
				}
			}
			slices.Sort(set)
			isKnown := slices.ContainsFunc(sets, func(known []string) bool { return slices.Equal(known, set) })
			if len(set) > 0 && !isKnown && len(sets) < mostSets {
				sets = append(sets, set)
			}
		}
	}
	slices.SortStableFunc(sets, func(a, b []string) int { return len(a) - len(b) })
	for _, set := range sets {
		trials = append(trials, s.withTolerations(base, set, taints))
	}
	if len(sets) > 1 && !slices.ContainsFunc(trials, s.passes) {
		trials = append(trials, s.withTolerations(base, appendNew(nil, slices.Concat(sets...)...), taints))
	}
	return trials
}

func (s *remedySearch) withTolerations(t trial, names []string, taints map[string]corev1.Taint) trial {
	for _, i := range s.changeable() {
		for _, name := range names {
			if taint := taints[name]; s.candidates[i].replica.IsRepelledBy(&taint) {
				toleration := corev1.Toleration{Key: taint.Key, Value: taint.Value, Effect: taint.Effect}
				t = t.withPod(i, func(spec *corev1.PodSpec) {
					spec.Tolerations = append(spec.Tolerations, toleration)
				})
				t = t.with(s.changeOf(i, Change{Action: AddToleration, Value: name}))
			}
		}
	}
	return t
}

// removeConstraints drops one kind of hard constraint at a time, if it blocks some node.
func (s *remedySearch) removeConstraints(base trial) (found []trial) {
	affinity := func(spec *corev1.PodSpec) *corev1.Affinity { return cmp.Or(spec.Affinity, &corev1.Affinity{}) }
	for _, constraint := range []struct {
		reason Reason
		remove func(*corev1.PodSpec)
	}{
		{scheduler.NodeSelector, func(spec *corev1.PodSpec) { spec.NodeSelector = nil }},
		{scheduler.NodeAffinity, func(spec *corev1.PodSpec) { affinity(spec).NodeAffinity = nil }},
		{scheduler.PodAffinity, func(spec *corev1.PodSpec) { affinity(spec).PodAffinity = nil }},
		{scheduler.PodAntiAffinity, func(spec *corev1.PodSpec) { affinity(spec).PodAntiAffinity = nil }},
		{scheduler.TopologySpread, func(spec *corev1.PodSpec) { spec.TopologySpreadConstraints = nil }},
	} {
		blocks := func(node NodeAnswer) bool {
			return node.LimitedBy == constraint.reason || slices.Contains(node.BlockedBy, constraint.reason)
		}
		if !slices.ContainsFunc(s.answer.Nodes, blocks) {
			continue
		}
		t := base
		for _, i := range s.changeable() {
			edited := t.withPod(i, constraint.remove)
			if edited.workloads[i].Pod.Spec.Size() < t.workloads[i].Pod.Spec.Size() {
				change := Change{Action: RemoveConstraint, Value: string(constraint.reason)}
				t = edited.with(s.changeOf(i, change))
			}
		}
		if len(t.changes) > len(base.changes) && s.passes(t) {
			found = append(found, t)
		}
	}
	return found
}

// useRecreate is for a Deployment whose old pod has what only one pod, or one node, can have at a time.
func (s *remedySearch) useRecreate(base trial) []trial {
	t := base
	t.workloads = slices.Clone(t.workloads)
	isHeld := func(node NodeAnswer) bool {
		return slices.ContainsFunc(node.Failures, func(f NodeFailure) bool {
			return f.Reason == scheduler.AttachedDisk || f.Detail.Cause == scheduler.ClaimInUse
		})
	}
	for _, i := range s.changeable() {
		if w := &t.workloads[i]; s.Upgrade && w.Kind == "Deployment" && w.Update != nil && !w.Update.IsRecreate() &&
			len(s.candidates[i].replica.Facts.Details.ClaimPatterns) > 0 {
			w.Update = new(*w.Update)
			w.Update.Type = rollout.Recreate
			t = t.with(s.changeOf(i, Change{Action: UseRecreate}))
		}
	}
	if len(t.changes) == len(base.changes) || !slices.ContainsFunc(s.answer.Nodes, isHeld) || !s.passes(t) {
		return nil
	}
	return []trial{t}
}

// raiseMaxUnavailable lets a rollout use the room of its old pods.
func (s *remedySearch) raiseMaxUnavailable(base trial) []trial {
	withCount := func(count int64) trial {
		t := base
		t.workloads = slices.Clone(t.workloads)
		for _, i := range s.changeable() {
			w := &t.workloads[i]
			if !s.Upgrade || w.Update == nil || w.Kind == "StatefulSet" || !w.Update.IsRolling() {
				continue
			}
			w.Update = new(*w.Update)
			w.Update.MaxUnavailable = intstr.FromInt(int(count))
			if w.EveryNode {
				w.Update.MaxSurge = intstr.FromInt32(0)
			}
			change := Change{Action: RaiseMaxUnavailable, Value: strconv.FormatInt(count, 10), EndsSurge: w.EveryNode}
			t = t.with(s.changeOf(i, change))
		}
		return t
	}
	passes := func(count int64) bool { return s.passes(withCount(count)) }
	most := min(s.answer.Wanted, rollout.MostSteps)
	switch {
	case len(withCount(1).changes) == len(base.changes):
	case passes(1):
		return []trial{withCount(1)}
	case passes(most):
		return []trial{withCount(bisect(most, 1, passes))}
	}
	return nil
}
