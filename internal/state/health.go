package state

import (
	"slices"
	"time"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// SourceStatus is the health of one source.
type SourceStatus struct {
	// Name is the value of the source label.
	Name string
	Up   bool
	// LastSuccess is when its data was last known to be current; zero if never.
	LastSuccess time.Time
	// Err is why it is down; nil before the first attempt ends.
	Err error
}

// Coverage says how much of a kind the state holds.
type Coverage uint8

// The coverages.
const (
	// Unread means that the cluster may have objects that we lack: the server refused
	// them, they are out of date, or a snapshot says that they could not be read.
	Unread Coverage = iota
	// Absent means that a plain dump has none, which is also how a cluster with none looks.
	Absent
	// Given means that a plain dump has some, and does not say whether they are all.
	Given
	// Complete means that the kind was listed in full.
	Complete
)

// HasObjects reports whether the objects that are held can be used.
func (c Coverage) HasObjects() bool { return c >= Given }

func (s *State) coverage(k *kindState, now time.Time) Coverage {
	switch {
	case k == nil:
		return Unread
	case s.isWatched():
		if k.status.Up || k.synced && now.Sub(k.status.LastSuccess) <= s.options.MaxStaleness {
			return Complete
		}
		return Unread
	// A file with nodes and no pod at all was taken without them.
	case k.synced || k.Required && (k.given || !s.options.FromFile):
		return Complete
	case s.once.isSnapshot:
		return Unread
	case k.given:
		return Given
	}
	return Absent
}

func (s *State) markSynced(k *kindState) {
	first := !k.synced
	k.synced = true
	if first && k.Required && s.hasSynced() {
		close(s.synced)
	}
	if !s.isWatched() {
		return
	}
	if !k.status.Up {
		s.options.Watch.Log.Info("Source is up", "data_source", k.Source)
	}
	k.status = SourceStatus{Up: true, LastSuccess: time.Now()}
}

// markFailed logs only a new cause, so that a long outage takes one line.
func (s *State) markFailed(k *kindState, cause error) {
	switch {
	case k.status.Err != nil && k.status.Err.Error() == cause.Error():
	case k.IsOfAutoscaler() && !k.synced:
		s.options.Watch.Log.Info("Source is down, which matters only if the cluster has this autoscaler",
			"data_source", k.Source, "err", cause)
	default:
		s.options.Watch.Log.Warn("Source is down; retrying", "data_source", k.Source, "err", cause)
	}
	k.status.Up, k.status.Err = false, cause
}

// statusOf names a kind's health. What was read once cannot fall behind, so it is current if it was read at all.
func (s *State) statusOf(k *kindState, now time.Time) SourceStatus {
	status := k.status
	if !s.isWatched() && !k.Polled {
		status.Up = s.coverage(k, now).HasObjects()
	}
	if !s.isWatched() && status.Up {
		status.LastSuccess = now
	}
	status.Name = k.Source
	return status
}

func (s *State) sources(now time.Time, books *ledger.Books) []SourceStatus {
	var sources []SourceStatus
	for _, kind := range kube.Kinds(s.purposes()) {
		if kind.Resource != "" || s.isWatched() && slices.ContainsFunc(s.options.Watch.Kubelets, kind.Is) {
			if k := s.find(kind); k.isSource(books) {
				sources = append(sources, s.statusOf(k, now))
			}
		}
	}
	return append(sources, s.idleSources(now)...)
}
