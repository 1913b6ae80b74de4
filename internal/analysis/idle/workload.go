package idle

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/capacity-exporter/capacity-exporter/internal/config/resourcepool"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/state/activity"
)

// State is what a workload is doing.
type State uint8

// The states.
const (
	Active State = iota
	Idle
	Hibernated
	Unknown
	stateCount
)

func (s State) String() string { return [...]string{"active", "idle", "hibernated", "unknown"}[s] }

// Action is what becomes of a workload that stays in this state, Idle or Hibernated, for too long.
func (s State) Action() string {
	if s == Hibernated {
		return "delete"
	}
	return "hibernate"
}

// Requests is an amount of each resource.
type Requests map[amount.Resource]int64

// Workload is the pods that name one owner, or one pod that names none, or a hibernated owner.
type Workload struct {
	Namespace, Name, ResourcePool string
	State                         State
	// Seconds is how long it has been idle or hibernated, and Overdue how long it has been due for that state's action.
	Seconds, Overdue amount.Optional
	// Requests is what its pods hold while it is idle.
	Requests Requests
}

func judge(o *activity.Observation, id types.NamespacedName, pods []activity.Pod, owner owner) Workload {
	w := Workload{Namespace: id.Namespace, Name: id.Name}
	marks := []string{owner.resourcePool}
	for _, pod := range pods {
		marks = append(marks, pod.PriorityClass)
	}
	pool := o.Rules.Pools.Holding(marks...)
	w.ResourcePool = nameOf(pool)
	hibernateAfter, deleteAfter := o.Rules.Deadlines(pool)

	if len(pods) == 0 {
		w.State = Hibernated
		if owner.hibernatedSince.err == nil {
			w.time(o.OwnersSeen.Sub(owner.hibernatedSince.at), deleteAfter)
		}
		return w
	}
	var idleFor time.Duration
	w.State, idleFor = idleness(o, pods, owner.lastActivity)
	if w.State != Idle {
		return w
	}
	w.time(idleFor, hibernateAfter)
	w.Requests = Requests{}
	for _, pod := range pods {
		for _, requirement := range pod.Requirements {
			w.Requests.add(requirement.Resource, requirement.Requested)
		}
	}
	return w
}

// idleness counts from when the last condition came to hold, up to the oldest evidence and no further.
func idleness(o *activity.Observation, pods []activity.Pod, lastActivity moment) (State, time.Duration) {
	var since time.Time
	until, unknown := o.OwnersSeen, lastActivity.err != nil
	if lastActivity.set && !unknown {
		since = lastActivity.at.Add(o.Rules.InactiveFor)
		if since.After(o.Now) {
			return Active, 0
		}
	}
	for _, pod := range pods {
		switch {
		case !o.HasSample(pod):
			unknown = true
		case pod.QuietSince.IsZero():
			return Active, 0
		}
		since, until = activity.Later(since, pod.QuietSince), activity.Earlier(until, pod.Sampled)
	}
	switch {
	case unknown:
		return Unknown, 0
	case until.Before(since):
		return Active, 0
	}
	return Idle, until.Sub(since)
}

func (w *Workload) time(inState, deadline time.Duration) {
	w.Seconds = amount.Some(int64(max(inState, 0) / time.Second))
	if deadline > 0 && inState >= deadline {
		w.Overdue = amount.Some(int64((inState - deadline) / time.Second))
	}
}

func (r Requests) add(resource amount.Resource, value int64) {
	if value > 0 {
		r[resource] = amount.Add(r[resource], value)
	}
}

func nameOf(pool *resourcepool.Pool) string {
	if pool == nil {
		return ""
	}
	return pool.Name
}
