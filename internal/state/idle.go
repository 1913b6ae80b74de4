package state

import (
	"time"

	"github.com/capacity-exporter/capacity-exporter/internal/config"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/state/activity"
)

// The sources that idle rules add beside their owners' kind.
const (
	idlePodsSource    = "idle_pods"
	idleMetricsSource = "idle_metrics"
)

// idleState is the timers of the pods that the idle rules select.
type idleState struct {
	// tracker is nil without idle rules.
	tracker *activity.Tracker
	// metrics is the outcome of the last poll of pods' usage.
	metrics SourceStatus
	// observation is made after each poll, and is nil while it cannot be believed.
	observation *activity.Observation
}

// setRules keeps the timers if the new rules observe the same things.
func (i *idleState) setRules(old, rules *config.IdleRules) {
	switch {
	case rules == nil:
		i.tracker, i.observation = nil, nil
	case old == nil || old.IdleSignals != rules.IdleSignals:
		i.tracker = activity.NewTracker(rules.IdleSignals)
	}
}

func (s *State) timesIdleness() bool { return s.config.Idle != nil && s.purposes()&kube.ForUsage != 0 }

// isTimed reports whether a pod's metrics are needed for its timer.
func (s *State) isTimed(metrics kube.Object) bool {
	if !s.timesIdleness() {
		return false
	}
	pod := s.pods.byName[metrics.GetNamespace()][metrics.GetName()]
	return pod != nil && s.idle.tracker.Selects(pod)
}

func (s *State) observeIdlePoll(samples []activity.Sample) {
	now := time.Now()
	s.idle.metrics = SourceStatus{Up: true, LastSuccess: now}
	if s.timesIdleness() {
		s.idle.tracker.Observe(
			s.pods.all(),
			activity.Poll{Samples: samples, At: now, MaxGap: s.options.Watch.MaxPollGap},
		)
		s.publishIdle(now)
	}
}

func (s *State) missIdlePoll(cause error) {
	s.idle.metrics.Up, s.idle.metrics.Err = false, cause
	if s.timesIdleness() {
		s.idle.tracker.Miss()
		s.publishIdle(time.Now())
	}
}

// observeIdleOnce judges workloads by their one sample, so none has been idle for longer than its window.
func (s *State) observeIdleOnce() {
	if !s.timesIdleness() {
		return
	}
	s.idle.metrics.Up = len(s.once.samples) > 0 || s.find(kube.PodMetrics).synced
	if !s.once.now.IsZero() {
		s.idle.tracker.Observe(s.pods.all(), activity.Poll{Samples: s.once.samples, At: s.once.now})
		s.publishIdle(s.once.now)
	}
}

func (s *State) publishIdle(now time.Time) {
	s.idle.observation = nil
	rules := s.config.Idle
	if !s.timesIdleness() || !s.pods.kept.keepsTimed(rules.Selector) || s.coverage(s.find(kube.Pod), now) == Unread {
		return
	}
	o := &activity.Observation{Rules: rules, Now: now, OwnersSeen: now, MaxStaleness: s.options.MaxStaleness}
	if kind, configured := rules.OwnerKind(); configured {
		// Without its owner's last activity, a workload in use could pass for idle.
		owners := s.find(kind)
		if !s.coverage(owners, now).HasObjects() {
			return
		}
		if s.isWatched() && !owners.status.Up {
			o.OwnersSeen = owners.status.LastSuccess
		}
		o.Owners = typed[*kube.CustomResource](owners.objects.list())
	}
	o.Pods = s.idle.tracker.Pods(s.pods.all())
	s.idle.observation = o
}

func (s *State) idleSources(now time.Time) []SourceStatus {
	if !s.timesIdleness() {
		return nil
	}
	pods, metrics := s.statusOf(s.find(kube.Pod), now), s.idle.metrics
	if !s.pods.kept.keepsTimed(s.config.Idle.Selector) {
		pods = SourceStatus{}
	}
	if !s.isWatched() && metrics.Up {
		metrics.LastSuccess = now
	}
	pods.Name, metrics.Name = idlePodsSource, idleMetricsSource
	sources := []SourceStatus{pods, metrics}
	if kind, configured := s.config.Idle.OwnerKind(); configured {
		sources = append(sources, s.statusOf(s.find(kind), now))
	}
	return sources
}
