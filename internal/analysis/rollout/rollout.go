// Package rollout follows the controllers of Deployments, StatefulSets and DaemonSets as they replace their pods.
package rollout

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/admission"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// What may decide a rollout either way, or leave room for fewer.
const (
	IsPaused          finding.Cause = "is_paused"
	PodsNotRunning    finding.Cause = "pods_not_running"
	ScalesOldTemplate finding.Cause = "scales_old_template"
	BelowPartition    finding.Cause = "below_partition"
	SeveralAtOnce     finding.Cause = "several_at_once"
	OffsetPartition   finding.Cause = "offset_partition"
)

// UnknownStrategy is the cause for a custom workload that is taken to be SideBySide.
const UnknownStrategy finding.Cause = "unknown_strategy"

// The types of an Update that is not a rolling one. The last two are not Kubernetes' own.
const (
	Recreate = string(appsv1.RecreateDeploymentStrategyType)
	OnDelete = string(appsv1.OnDeleteStatefulSetStrategyType)
	// Immutable is for a Pod or a Job, which stays as it is or, if its requests change, must be deleted first.
	Immutable = "Immutable"
	// SideBySide keeps every old pod until all the new ones run, which no strategy can exceed.
	SideBySide = "SideBySide"
)

// Update is how a workload replaces its pods.
type Update struct {
	// Type is empty for a rolling update, or as the manifest has it.
	Type                     string
	MaxSurge, MaxUnavailable intstr.IntOrString
	Partition                int64
	Paused                   bool
	TemplateHash             string
	// KeepsCount marks a manifest that omits replicas.
	KeepsCount bool
	// IsGuessed marks a custom workload, whose controller may need less than its Type does.
	IsGuessed bool
}

// IsRecreate reports whether every old pod goes before a new one is made.
func (u *Update) IsRecreate() bool { return u.Type == Recreate || u.Type == Immutable }

// IsRolling reports whether MaxSurge and MaxUnavailable apply.
func (u *Update) IsRolling() bool {
	return u.Type == "" || u.Type == string(appsv1.RollingUpdateDeploymentStrategyType)
}

// Workload is one of a manifest, after admission.
type Workload struct {
	finding.Object
	// Update and Present are nil for a workload that replaces nothing.
	Update   *Update
	Present  *Present
	Replicas int64
	// Targets is set for a DaemonSet, and lists in order the nodes that its controller picks.
	Targets  []int
	Pod      *scheduler.Pod
	Admitted admission.Result
	// FirstOrdinal and PodAt, which is the pod that has an ordinal, are a StatefulSet's.
	FirstOrdinal int64
	PodAt        func(ordinal int64) (*scheduler.Pod, error)
}

// Rollout is what one controller has to do: follow a script or, if its pods are alike, add some and remove some.
type Rollout struct {
	Workload
	// Old is the pods that are bound, and Surge how many more than Replicas there may be at once.
	Old   []*kube.PodFacts
	Surge int64
	// rolls says that the old pods are replaced.
	rolls bool
	// isUncertain marks a rollout that may get further than we can follow.
	isUncertain bool
	gaps        finding.List
	// missedDisk names a claim whose disk some order keeps from a new pod for good.
	missedDisk string

	script                      []step
	adds, removals, unavailable int64
}

// step removes a pod, or else adds one.
type step struct {
	remove *kube.PodFacts
	add    *scheduler.Pod
	// onNodes is nil, or has the only node that the new pod may use.
	onNodes []int
}

func (s step) demand() scheduler.Demand {
	return scheduler.Demand{Pod: s.add, Count: 1, OnNodes: s.onNodes}
}

// plan works out the steps from what the cluster has of the workload.
func (r *Rollout) plan(s *scheduler.Snapshot, now *Present) error {
	var count int64
	isSettled := true
	for _, pod := range now.Pods {
		if !pod.Details.Terminating {
			count++
			isSettled = isSettled && pod.Running
		}
	}
	if u := r.Update; u != nil {
		r.rolls = count > 0 && !now.Has(u) && u.Type != OnDelete && !u.Paused &&
			(u.Type != Immutable || slices.ContainsFunc(now.Pods, r.isResized))
		if now.replicas != nil {
			count = int64(*now.replicas)
		}
		switch {
		case !u.KeepsCount || r.Targets != nil:
		case count > 0:
			r.Replicas = max(r.Replicas, count) // its own is 1, or an autoscaler's minimum
		case now.replicas != nil:
			r.Replicas = 0
		}
		if u.Paused && !now.Has(u) {
			r.doubt(IsPaused)
		}
	}
	if r.rolls && !isSettled && r.Update.Type != Immutable {
		r.doubt(PodsNotRunning)
	}
	switch {
	case r.Targets != nil:
		r.planDaemonSet(s)
	case r.Kind == "StatefulSet" && r.Update != nil && r.Replicas <= MostSteps:
		return r.planStatefulSet()
	default:
		r.planReplicas(s)
	}
	return nil
}

// scaled takes a figure that the manifest's reader has checked.
func scaled(figure intstr.IntOrString, total int64, roundUp bool) int64 {
	value, _ := intstr.GetScaledValueFromIntOrPercent(&figure, int(total), roundUp)
	return int64(value)
}

func (r *Rollout) push(steps ...step) {
	for _, s := range steps {
		r.script = append(r.script, s)
		if s.remove != nil {
			r.removals++
		} else {
			r.adds++
		}
	}
}

func (r *Rollout) planReplicas(s *scheduler.Snapshot) {
	running := int64(len(r.Old))
	if r.adds, r.removals = max(r.Replicas-running, 0), max(running-r.Replicas, 0); r.rolls {
		r.adds, r.removals = r.Replicas, running
	}
	if r.removals > 0 {
		r.sortOld(s)
	}
	if !r.rolls || r.Update.IsRecreate() {
		return
	}
	r.Surge = min(scaled(r.Update.MaxSurge, r.Replicas, true), r.Replicas)
	r.unavailable = scaled(r.Update.MaxUnavailable, r.Replicas, false)
	if r.Update.Type == SideBySide {
		r.Surge, r.unavailable, r.isUncertain = running, 0, r.isUncertain || r.Update.IsGuessed
		return
	}
	if r.Surge == 0 {
		r.unavailable = max(r.unavailable, 1)
	}
	// The controller first scales the old ReplicaSet up, and of its template we know only the requests.
	r.isUncertain = r.isUncertain || r.Replicas > running
	if r.Replicas > running && slices.ContainsFunc(r.Old, r.isResized) {
		r.doubt(ScalesOldTemplate)
	}
}

func (r *Rollout) isResized(old *kube.PodFacts) bool {
	return !slices.Equal(old.Requirements, r.Pod.Facts.Requirements)
}

// sortOld puts first the pods whose removal leaves a new one most room.
func (r *Rollout) sortOld(s *scheduler.Snapshot) {
	room := map[*kube.PodFacts]int64{}
	for _, pod := range r.Old {
		if node, known := s.NodeIndex(pod.Node); known && len(r.Pod.FilterNode(&s.Nodes[node])) == 0 {
			mark := s.Mark()
			s.RemovePod(pod)
			room[pod], _ = r.Pod.ResourceRoom(&s.Nodes[node])
			s.Revert(mark)
		}
	}
	slices.SortStableFunc(r.Old, func(a, b *kube.PodFacts) int { return cmp.Compare(room[b], room[a]) })
}

// planStatefulSet makes the missing pods, removes those past the count, and replaces the rest from the top down.
func (r *Rollout) planStatefulSet() error {
	byOrdinal := map[int64]*kube.PodFacts{}
	for _, pod := range r.Old {
		ordinal, _ := strconv.ParseInt(strings.TrimPrefix(pod.Name, r.Name+"-"), 10, 64)
		byOrdinal[ordinal-r.FirstOrdinal] = pod
	}
	pods := make([]*scheduler.Pod, r.Replicas)
	for i := range r.Replicas {
		if byOrdinal[i] != nil && !r.rolls {
			continue
		}
		var err error
		if pods[i], err = r.PodAt(r.FirstOrdinal + i); err != nil {
			return err
		}
		if byOrdinal[i] == nil {
			r.push(step{add: pods[i]})
		}
		if byOrdinal[i] == nil && r.rolls && i < r.Update.Partition {
			r.doubt(BelowPartition)
		}
	}
	for _, i := range slices.Backward(slices.Sorted(maps.Keys(byOrdinal))) {
		if i < 0 || i >= r.Replicas {
			r.push(step{remove: byOrdinal[i]})
		} else if r.rolls && i >= r.Update.Partition {
			r.push(step{remove: byOrdinal[i]}, step{add: pods[i]})
		}
	}
	if r.rolls && (scaled(r.Update.MaxUnavailable, r.Replicas, true) > 1 || r.Update.IsRecreate()) {
		r.doubt(SeveralAtOnce)
	}
	if r.rolls && r.Update.Partition > 0 && r.FirstOrdinal > 0 {
		r.doubt(OffsetPartition)
	}
	r.isUncertain = r.isUncertain || r.adds > 0 && int64(len(r.Old)) > r.Replicas && r.Update.Partition > 0
	return nil
}

// planDaemonSet takes the nodes one at a time: how many the controller takes at once changes only the peak.
func (r *Rollout) planDaemonSet(s *scheduler.Snapshot) {
	onNode := map[int]*kube.PodFacts{}
	for _, pod := range r.Old {
		node, known := s.NodeIndex(pod.Node)
		if _, isTarget := slices.BinarySearch(r.Targets, node); known && isTarget && onNode[node] == nil {
			onNode[node] = pod
		} else if known && r.rolls {
			r.push(step{remove: pod})
		}
	}
	if r.rolls {
		r.Surge = min(scaled(r.Update.MaxSurge, r.Replicas, true), int64(len(onNode)))
	}
	for _, node := range r.Targets {
		add, remove := step{add: r.Pod, onNodes: []int{node}}, step{remove: onNode[node]}
		switch {
		case remove.remove == nil:
			r.push(add)
		case r.rolls && r.Surge > 0:
			r.push(add, remove)
		case r.rolls:
			r.push(remove, add)
		}
	}
}

// doubt records something that may decide the rollout either way.
func (r *Rollout) doubt(what finding.Cause) {
	r.gaps = append(r.gaps, finding.NotModelled.About(what.With(), r.Object))
	r.isUncertain = true
}

// progress is how far one rollout has come.
type progress struct {
	added, removed int64
	// isRemoved has an entry for each of the Old, for a rollout with no script.
	isRemoved []bool
}

// next has what the controller may do now: add a pod, if that finds a node, or remove one of some.
func (r *Rollout) next(p *progress) (add *step, removable []*kube.PodFacts) {
	if r.script != nil {
		switch done := int(p.added + p.removed); {
		case done == len(r.script):
			return nil, nil
		case r.script[done].remove != nil:
			return nil, []*kube.PodFacts{r.script[done].remove}
		default:
			return &r.script[done], nil
		}
	}
	old := int64(len(r.Old)) - p.removed
	mayAdd, mayRemove := p.added < r.adds, p.removed < r.removals
	switch {
	case !r.rolls:
	case r.Update.IsRecreate():
		mayAdd = mayAdd && old == 0
	case r.Update.Type == SideBySide:
		mayRemove = mayRemove && p.added == r.adds
	default:
		mayAdd = mayAdd && old+p.added < r.Replicas+r.Surge
		mayRemove = mayRemove && old+p.added > r.Replicas-r.unavailable
	}
	if mayAdd {
		add = &step{add: r.Pod}
	}
	for i := 0; i < len(r.Old) && mayRemove; i++ {
		if !p.isRemoved[i] {
			removable = append(removable, r.Old[i])
		}
	}
	return add, removable
}

// demands is every pod that the rollout adds.
func (r *Rollout) demands() (all []scheduler.Demand) {
	if r.script == nil {
		return []scheduler.Demand{{Pod: r.Pod, Count: r.adds}}
	}
	for _, s := range r.script {
		switch {
		case s.add == nil:
		case len(all) > 0 && s.onNodes != nil:
			all[0].Count, all[0].OnNodes = all[0].Count+1, append(slices.Clip(all[0].OnNodes), s.onNodes...)
		default:
			all = append(all, s.demand())
		}
	}
	return all
}

// removed is the pods that the rollout removes, if it has the choice of them.
func (r *Rollout) removed() (pods []*kube.PodFacts) {
	if r.script == nil {
		return r.Old[:r.removals]
	}
	for _, s := range r.script {
		if s.remove != nil {
			pods = append(pods, s.remove)
		}
	}
	return pods
}
