package idle

import (
	"time"

	"github.com/capacity-exporter/capacity-exporter/internal/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/resourcepool"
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

// Clock says what time it is, and how far the sources can be believed.
type Clock struct {
	Now time.Time
	// OwnersSeen is when the owners were last known to be current. Anything may have happened since.
	OwnersSeen time.Time
	// MaxStaleness is the age from which a sample says nothing.
	MaxStaleness time.Duration
}

func (r *Rules) judge(id key, pods []*timedPod, owner Owner, clock Clock) Workload {
	w := Workload{Namespace: id.namespace, Name: id.name}
	marks := []string{owner.resourcePool}
	for _, pod := range pods {
		marks = append(marks, pod.priorityClass)
	}
	pool := r.Pools.Holding(marks...)
	w.ResourcePool = nameOf(pool)
	hibernateAfter, deleteAfter := r.deadlines(pool)

	if len(pods) == 0 {
		if w.State = Hibernated; owner.hibernatedSince.err == nil {
			w.time(clock.OwnersSeen.Sub(owner.hibernatedSince.at), deleteAfter)
		}
		return w
	}
	var idleFor time.Duration
	if w.State, idleFor = r.idleness(pods, owner.lastActivity, clock); w.State != Idle {
		return w
	}
	w.time(idleFor, hibernateAfter)
	w.Requests = Requests{}
	for _, pod := range pods {
		for _, claim := range pod.claims {
			w.Requests.add(claim.Resource, claim.Requested)
		}
	}
	return w
}

// idleness counts from when the last condition came to hold, up to the oldest evidence and no further.
func (r *Rules) idleness(pods []*timedPod, lastActivity moment, clock Clock) (State, time.Duration) {
	var since time.Time
	until, unknown := clock.OwnersSeen, lastActivity.err != nil
	if lastActivity.set && !unknown {
		if since = lastActivity.at.Add(r.InactiveFor); since.After(clock.Now) {
			return Active, 0
		}
	}
	for _, pod := range pods {
		switch {
		case !pod.hasSample(clock):
			unknown = true
		case pod.quietSince.IsZero():
			return Active, 0
		}
		since, until = later(since, pod.quietSince), earlier(until, pod.sampled)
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
