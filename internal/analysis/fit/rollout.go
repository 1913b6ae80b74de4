package fit

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/placement"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// Update is how a Deployment, StatefulSet or DaemonSet replaces its pods.
type Update struct {
	// Type is empty for a rolling update, or as the manifest has it.
	Type                     string
	MaxSurge, MaxUnavailable intstr.IntOrString
	Partition                int64
	Paused                   bool
	TemplateHash             string
	// KeepsCount marks a manifest that omits replicas.
	KeepsCount bool
}

// rollout is what one controller has to do: follow a script or, if its pods are alike, add some and remove some.
type rollout struct {
	*candidate
	// old is the pods that are bound, and rolls says that they are replaced.
	old   []*kube.PodFacts
	rolls bool
	// isUncertain marks a rollout that may get further than we can follow.
	isUncertain bool

	script             []step
	adds, removals     int64
	surge, unavailable int64
}

// step removes a pod, or else adds one.
type step struct {
	remove *kube.PodFacts
	add    *placement.Pod
	// node is anyNode, or the only one that the new pod may use.
	node int
}

const anyNode = -1

// scaled takes a figure that the manifest's reader has checked.
func scaled(figure intstr.IntOrString, total int64, roundUp bool) int64 {
	value, _ := intstr.GetScaledValueFromIntOrPercent(&figure, int(total), roundUp)
	return int64(value)
}

func (r *rollout) push(s step) {
	r.script = append(r.script, s)
	if s.remove != nil {
		r.removals++
	} else {
		r.adds++
	}
}

func (r *rollout) planReplicas() {
	running := int64(len(r.old))
	if !r.rolls {
		r.adds, r.removals = max(r.Replicas-running, 0), max(running-r.Replicas, 0)
		return
	}
	r.adds, r.removals = r.Replicas, running
	if r.Update.Type == "Recreate" {
		return
	}
	r.surge = min(scaled(r.Update.MaxSurge, r.Replicas, true), r.Replicas)
	r.unavailable = scaled(r.Update.MaxUnavailable, r.Replicas, false)
	if r.surge == 0 {
		r.unavailable = max(r.unavailable, 1)
	}
	// The controller first scales the old ReplicaSet up, and of its template we know only the requests.
	r.isUncertain = r.Replicas > running
	isResized := func(old *kube.PodFacts) bool { return !slices.Equal(old.Requirements, r.replica.Facts.Requirements) }
	if r.isUncertain && slices.ContainsFunc(r.old, isResized) {
		r.addUnmodelled("the pods of the old template that are added before the rollout starts")
	}
}

// planStatefulSet makes the missing pods, removes those past the count, and replaces the rest from the top down.
func (r *rollout) planStatefulSet(rules *policies) error {
	byOrdinal := map[int64]*kube.PodFacts{}
	for _, pod := range r.old {
		ordinal, _ := strconv.ParseInt(strings.TrimPrefix(pod.Name, r.Name+"-"), 10, 64)
		byOrdinal[ordinal-r.FirstOrdinal] = pod
	}
	pods := make([]*placement.Pod, r.Replicas)
	for i := range r.Replicas {
		one := r.Workload
		one.Pod = r.podAt(r.FirstOrdinal + i)
		c, err := newCandidate(one, &rules.Policies)
		if err != nil {
			return err
		}
		pods[i] = c.replica
		if byOrdinal[i] == nil {
			r.push(step{add: pods[i], node: anyNode})
		}
		if byOrdinal[i] == nil && r.rolls && i < r.Update.Partition {
			r.doubt("new pods below the partition, which get the old template")
		}
	}
	for _, i := range slices.Backward(slices.Sorted(maps.Keys(byOrdinal))) {
		if i < 0 || i >= r.Replicas {
			r.push(step{remove: byOrdinal[i]})
		} else if r.rolls && i >= r.Update.Partition {
			r.push(step{remove: byOrdinal[i]})
			r.push(step{add: pods[i], node: anyNode})
		}
	}
	if r.rolls && (scaled(r.Update.MaxUnavailable, r.Replicas, true) > 1 || r.Update.Type == "Recreate") {
		r.doubt("the replacement of several of its pods at once")
	}
	if r.rolls && r.Update.Partition > 0 && r.FirstOrdinal > 0 {
		r.doubt("a partition of ordinals that do not start at 0")
	}
	r.isUncertain = r.isUncertain || r.adds > 0 && int64(len(r.old)) > r.Replicas && r.Update.Partition > 0
	return nil
}

// planDaemonSet takes the nodes one at a time: how many the controller takes at once changes only the peak.
func (r *rollout) planDaemonSet(world *placement.World) {
	onNode := map[int]*kube.PodFacts{}
	for _, pod := range r.old {
		node, known := world.NodeIndex(pod.Node)
		if _, isTarget := slices.BinarySearch(r.targets, node); known && isTarget && onNode[node] == nil {
			onNode[node] = pod
		} else if known && r.rolls {
			r.push(step{remove: pod})
		}
	}
	if r.rolls {
		r.surge = min(scaled(r.Update.MaxSurge, r.Replicas, true), int64(len(onNode)))
	}
	for _, node := range r.targets {
		add, remove := step{add: r.replica, node: node}, step{remove: onNode[node]}
		switch {
		case remove.remove == nil:
			r.push(add)
		case r.rolls && r.surge > 0:
			r.push(add)
			r.push(remove)
		case r.rolls:
			r.push(remove)
			r.push(add)
		}
	}
}

// doubt names something that may decide the rollout either way.
func (r *rollout) doubt(what string) {
	r.addUnmodelled(what)
	r.isUncertain = true
}

// next lists what the controller may do now, if the pod that it would add finds a node.
func (r *rollout) next(p progress) (steps []step) {
	removed := int64(len(p.removed))
	if r.script != nil {
		done := int(p.added + removed)
		return r.script[done:min(done+1, len(r.script))]
	}
	old := int64(len(r.old)) - removed
	mayAdd, mayRemove := p.added < r.adds, removed < r.removals
	if r.rolls && r.Update.Type == "Recreate" {
		mayAdd = mayAdd && old == 0
	} else if r.rolls {
		mayAdd = mayAdd && old+p.added < r.Replicas+r.surge
		mayRemove = mayRemove && old+p.added > r.Replicas-r.unavailable
	}
	if mayAdd {
		steps = append(steps, step{add: r.replica, node: anyNode})
	}
	for _, pod := range r.old {
		if mayRemove && !slices.Contains(p.removed, pod) {
			steps = append(steps, step{remove: pod})
		}
	}
	return steps
}

// sortOld puts first the pods whose removal leaves a new one most room.
func (r *rollout) sortOld(world *placement.World) {
	room := map[*kube.PodFacts]int64{}
	for _, pod := range r.old {
		if node, known := world.NodeIndex(pod.Node); known && len(r.replica.FilterNode(&world.Nodes[node])) == 0 {
			fork := world.Fork()
			fork.RemovePod(pod)
			room[pod], _ = r.replica.ResourceRoom(&fork.Nodes[node])
		}
	}
	slices.SortStableFunc(r.old, func(a, b *kube.PodFacts) int { return cmp.Compare(room[b], room[a]) })
}
