package fit

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/placement"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// The most pods that an upgrade may add and remove, and the most of those times nodes, since each is one step.
const mostUpgradeSteps, mostUpgradeWork = 10_000, 10_000_000

type workloadID struct {
	namespace string
	kube.Owner
}

// present is what the cluster has of a workload. Without its object, only the pods are known.
type present struct {
	pods     []*kube.PodFacts
	hash     string
	replicas *int32
}

func (w Workload) id() workloadID {
	return workloadID{w.Pod.Namespace, kube.Owner{Kind: w.Kind, Name: w.Name}}
}

// findPresent has an entry for each workload that can be upgraded.
func findPresent(view *state.View, workloads []Workload) map[workloadID]*present {
	found := map[workloadID]*present{}
	for _, w := range workloads {
		if w.Update != nil {
			found[w.id()] = &present{}
		}
	}
	if len(found) == 0 {
		return nil
	}
	for _, node := range slices.Sorted(maps.Keys(view.Pods)) {
		for _, pod := range view.Pods[node] {
			if p := found[workloadID{pod.Namespace, pod.Details.Workload()}]; p != nil {
				p.pods = append(p.pods, pod)
			}
		}
	}
	readObjects(view, found, func(d *appsv1.Deployment) *int32 { return d.Spec.Replicas })
	readObjects(view, found, func(s *appsv1.StatefulSet) *int32 { return s.Spec.Replicas })
	readObjects(view, found, func(*appsv1.DaemonSet) *int32 { return nil })
	return found
}

func readObjects[T kube.Object](view *state.View, found map[workloadID]*present, replicas func(T) *int32) {
	objects, _ := state.Objects[T](view)
	kind := kube.KindOf[T]().Name
	for _, o := range objects {
		if p := found[workloadID{o.GetNamespace(), kube.Owner{Kind: kind, Name: o.GetName()}}]; p != nil {
			p.hash, p.replicas = o.GetAnnotations()[kube.TemplateHashAnnotation], replicas(o)
		}
	}
}

// noteRunning is for an answer without --upgrade.
func (a *Answer) noteRunning(view *state.View, workloads []Workload) {
	var names []string
	found := findPresent(view, workloads)
	for _, w := range workloads {
		if w.Update != nil && len(found[w.id()].pods) > 0 {
			names = append(names, w.String())
		}
	}
	a.noteNames("Already running, and counted here a second time: %s. To replace what runs, use --upgrade.", names)
}

// newRollout plans a workload's rollout. It takes the pods that are ending, or have no node, out of the start.
func newRollout(c *candidate, now *present, start *moment, rules *policies) (*rollout, error) {
	r := &rollout{candidate: c}
	var count int64
	isSettled := true
	for _, pod := range now.pods {
		if !pod.Details.Terminating {
			count++
			isSettled = isSettled && pod.Running
		}
		if pod.Details.Terminating || pod.Node == "" {
			start.world.RemovePod(pod)
			start.quotas = refund(start.quotas, pod)
		} else {
			r.old = append(r.old, pod)
		}
	}
	if u := c.Update; u != nil {
		r.rolls = count > 0 && now.hash != u.TemplateHash && u.Type != "OnDelete" && !u.Paused
		if now.replicas != nil {
			count = int64(*now.replicas)
		}
		if u.KeepsCount && count > 0 {
			c.Replicas = max(c.Replicas, count) // its own is 1, or an autoscaler's minimum
		} else if u.KeepsCount && now.replicas != nil {
			c.Replicas = 0
		}
		if u.Paused && now.hash != u.TemplateHash {
			r.doubt("its rollout, which is paused")
		}
	}
	if r.rolls && !isSettled {
		r.doubt("its pods that are not running now")
	}
	c.pickTargets(start.world)
	c.applyQuotas(start.quotas, rules.view.Books)
	switch {
	case c.EveryNode:
		r.planDaemonSet(start.world)
	case c.Kind == "StatefulSet" && c.Update != nil && c.Replicas <= mostUpgradeSteps:
		return r, r.planStatefulSet(rules)
	default:
		r.planReplicas()
	}
	return r, nil
}

// upgrade answers whether the rollouts of all the workloads finish.
func upgrade(q *Question, rules *policies, world *placement.World) (*Answer, error) {
	candidates, err := admitAll(q.Workloads, rules)
	if err != nil {
		return nil, err
	}
	found := findPresent(rules.view, q.Workloads)
	start := &moment{world: world.Fork(), progress: make([]progress, len(candidates))}
	for _, quota := range rules.Quotas {
		if slices.ContainsFunc(candidates, func(c *candidate) bool { return c.pod.Namespace == quota.Namespace }) {
			start.quotas = append(start.quotas, quota)
		}
	}
	s := &search{seen: map[string]bool{}}
	var steps int64
	for _, c := range candidates {
		r, err := newRollout(c, cmp.Or(found[c.id()], &present{}), start, rules)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c, err)
		}
		s.rollouts, steps = append(s.rollouts, r), steps+r.adds+r.removals
		if most := min(mostUpgradeSteps, mostUpgradeWork/max(len(world.Nodes), 1)); steps > int64(most) {
			return nil, paramError("upgrade", "it adds and removes more than this cluster's limit of %d pods", most)
		}
		r.sortOld(start.world)
	}
	for _, strategy := range []placement.Strategy{placement.Emptiest, placement.Fullest} {
		s.follow(start, strategy, true)
		s.follow(start, strategy, false)
	}
	complete := s.explore(start)

	a := newAnswer(rules.view, world)
	a.Together, a.Upgrade, a.work = true, true, int64(s.work)+4*steps*int64(len(world.Nodes))
	a.fillUpgrade(s, start)
	a.addManifest(&q.manifest, rules.Quotas)
	growth := newGrowth(rules.view, world, candidates)
	a.judge(growth, candidates)
	if a.Verdict == TooFew && !s.isSureToStick(start, complete) {
		a.Verdict = CannotTell
	}
	a.Notes = slices.Insert(a.Notes, 0, map[Verdict]string{
		Enough: "The rollout can finish.", TooFew: "The rollout would stick.",
		CannotTell: "The rollout may finish or stick.",
	}[a.Verdict])
	a.annotate(growth, world, candidates)
	return a, nil
}

// isSureToStick needs every order to have been tried, or the new pods not to fit even once the old have gone.
func (s *search) isSureToStick(start *moment, complete bool) bool {
	if s.finished != nil {
		return false
	}
	end := *start
	end.world = start.world.Fork()
	for _, r := range s.rollouts {
		if r.assumeTheBest(start.world) {
			return false
		}
		complete = complete && !r.isUncertain
		for _, pod := range r.old {
			end.world.RemovePod(pod)
			end.quotas = refund(end.quotas, pod)
		}
	}
	return complete || slices.ContainsFunc(s.rollouts, func(r *rollout) bool {
		demand := placement.Demand{Pod: r.replica, Count: r.adds, OnNodes: r.targets}
		cannotStart := r.rolls && !r.isUncertain && len(s.rollouts) == 1 && len(s.steps(start, 0)) == 0
		return cannotStart || r.adds > 0 && !end.isAdmitted(r) ||
			end.world.Arrange([]placement.Demand{demand}).Outcome == placement.Impossible
	})
}

// fillUpgrade describes a run that finishes or, if none was found, one that sticks.
func (a *Answer) fillUpgrade(s *search, start *moment) {
	end := cmp.Or(s.finished, s.stuck)
	for _, node := range end.placed {
		a.Nodes[node].Fits++
		a.Nodes[node].Placed++
	}
	var shortfalls []shortfall
	for i, r := range s.rollouts {
		short, pod := r.adds-end.progress[i].added, step{add: r.replica, node: anyNode}
		if next := r.next(end.progress[i]); len(next) > 0 && next[0].add != nil {
			pod = next[0]
		}
		var limit Reason
		r.allowed = math.MaxInt64
		if short > 0 && !end.isAdmitted(r) {
			limit, r.allowed = Quota, 0
		} else if short > 0 {
			lack := shortfall{name: r.String(), placer: end.world.Fork().NewPlacer(pod.add)}
			if pod.node != anyNode {
				lack.wanted = map[int]bool{pod.node: true}
			}
			limit, shortfalls = lack.limit(len(a.Nodes), math.MaxInt64), append(shortfalls, lack)
		}
		if limit != Quota {
			r.quotas = nil
		}
		a.add(r.candidate, r.Replicas-short, limit)
		a.Workloads[i].Running, a.Workloads[i].Surge = new(int64(len(r.old))), new(r.surge)
		a.Notes = append(a.Notes, r.describe()...)
		a.Unmodelled = appendNew(a.Unmodelled, r.unmodelledIn(start.world)...)
	}
	a.blockNodes(shortfalls[:min(len(shortfalls), mostExplained)])
	a.FitsAtLeast = a.Fits
	if s.finished != nil && s.metQuota && s.metFullNodes && len(s.rollouts) > 1 {
		a.Unmodelled = append(a.Unmodelled, "the quota that one workload's Pending pods keep from another")
	}
	if s.finished != nil && s.stuck != nil {
		a.Unmodelled = append(a.Unmodelled, "which old pod goes first, and where each new one lands: some orders stick")
	}
}

func (r *rollout) unmodelledIn(world *placement.World) (all []string) {
	if r.adds == 0 && !r.isUncertain {
		return nil
	}
	pods := []*placement.Pod{r.replica}
	for _, s := range r.script {
		if s.add != nil && s.add != r.replica {
			pods = append(pods, s.add)
		}
	}
	found := slices.Clone(r.unmodelled)
	for _, claim := range world.SharedClaims(r.replica) {
		if claim.IsSingleNode && r.rolls && r.Kind == "Deployment" && r.Update.Type != "Recreate" {
			found = append(found, "whether a new pod can attach "+claim.Name+" while an old one has it")
		}
	}
	for _, pod := range pods[min(1, len(pods)-1):] {
		found = appendNew(found, world.NewPlacer(pod).Unmodelled...)
	}
	for _, what := range found {
		all = append(all, r.String()+": "+what)
	}
	return all
}
