// Package health records whether each source of data is up, and for how long
// its last data may be believed. It imports nothing of the product.
package health

import (
	"log/slog"
	"sync"
	"time"
)

// The names of the sources, as the source label shows them.
const (
	Nodes          = "nodes"
	Pods           = "pods"
	NodeMetrics    = "node_metrics"
	PodMetrics     = "pod_metrics"
	KubeletConfigz = "kubelet_configz"

	Quotas          = "quotas"
	LimitRanges     = "limit_ranges"
	PriorityClasses = "priority_classes"

	IdlePods    = "idle_pods"
	IdleMetrics = "idle_metrics"
	IdleOwners  = "idle_owners"
)

// Status is the state of one source.
type Status struct {
	Name string
	Up   bool
	// LastSuccess is when its data was last known to be current; zero if never.
	LastSuccess time.Time
	// Err is why it is down; nil before the first attempt ends.
	Err error
}

// Usable reports whether the source's data may still be served.
func (s Status) Usable(now time.Time, maxStaleness time.Duration) bool {
	return s.Up || !s.LastSuccess.IsZero() && now.Sub(s.LastSuccess) <= maxStaleness
}

// Source tracks a Status, and logs only its changes. It is safe for concurrent use.
type Source struct {
	log    *slog.Logger
	mu     sync.Mutex
	status Status
}

// NewSource returns a source that is down until it first succeeds.
func NewSource(name string, log *slog.Logger) *Source {
	return &Source{log: log.With("data_source", name), status: Status{Name: name}}
}

// Succeed records that the source's data is current.
func (s *Source) Succeed() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.status.Up {
		s.log.Info("Source is up")
	}
	s.status.Up, s.status.LastSuccess, s.status.Err = true, time.Now(), nil
}

// Fail records why the source is down.
func (s *Source) Fail(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.status.Err == nil || s.status.Err.Error() != err.Error() {
		s.log.Warn("Source is down; retrying", "err", err)
	}
	s.status.Up, s.status.Err = false, err
}

// Status is the present state.
func (s *Source) Status() Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.status
}
