package state

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/source"
	"github.com/capacity-exporter/capacity-exporter/internal/state/activity"
)

// readingBatch sorts the readings of one poll, or of one dump, into those that count and those that do not.
type readingBatch struct {
	// cutoff is the Unix time before which a reading is stale.
	cutoff                int64
	fresh, stale, refused int
	// refusal is why the first refused reading was.
	refusal error
	// oldest and newest are the timestamps of the fresh readings, and window the longest window.
	oldest, newest int64
	window         time.Duration
}

func (s *State) newBatch(now time.Time) *readingBatch {
	return &readingBatch{cutoff: now.Add(-s.options.MaxStaleness).Unix()}
}

func (b *readingBatch) read(metrics kube.Object) (reduced *kube.ReducedMetrics, sound bool) {
	reduced, err := ledger.Reduce(metrics)
	b.window = max(b.window, reduced.Window)
	if err != nil {
		b.refused++
		b.refusal = cmp.Or(b.refusal, err)
	}
	return reduced, err == nil
}

func (b *readingBatch) countIfFresh(reading ledger.Reading) bool {
	if reading.At < b.cutoff {
		b.stale++
		return false
	}
	b.fresh++
	b.oldest, b.newest = min(cmp.Or(b.oldest, reading.At), reading.At), max(b.newest, reading.At)
	return true
}

// pollProgress remembers the timestamps that were served, and when the latest last changed.
type pollProgress struct {
	oldest, newest int64
	advanced       time.Time
}

// replaceReadings takes one poll. Pods' readings are booked as they arrive, so that a poll is never held in memory.
func (s *State) replaceReadings(kind kube.Kind, list source.List) error {
	now, ofPods := time.Now(), kind.Is(kube.PodMetrics)
	batch := s.newBatch(now)
	var nodeReadings []ledger.Reading
	var samples []activity.Sample
	if ofPods {
		s.update(kind, func(*kindState) { s.ledger.BeginPodReadings() })
	}
	err := list(func(metrics kube.Object) error {
		s.mu.Lock()
		defer s.mu.Unlock()
		if reduced, ok := metrics.(*kube.ReducedMetrics); ok && ofPods {
			reduced.Name = s.ledger.PodName(reduced.Namespace, reduced.NameBytes)
		} else if ok {
			reduced.Name = string(reduced.NameBytes)
		}
		reduced, sound := batch.read(metrics)
		reading := ledger.ReadingOf(reduced)
		fresh := sound && batch.countIfFresh(reading)
		// A kubelet whose clock runs ahead must not put off its reading's expiry.
		reading.At = min(reading.At, now.Unix())
		switch {
		case fresh && ofPods:
			s.ledger.PutPodReading(reading)
		case fresh:
			nodeReadings = append(nodeReadings, reading)
		}
		if ofPods && s.isTimed(metrics) {
			samples = append(samples, activity.SampleOf(reduced))
		}
		return nil
	})
	if err != nil {
		return err
	}
	if batch.refused > 0 {
		s.options.Watch.Log.Warn("Dropped bad usage readings", "count", batch.refused, "example", batch.refusal)
	}
	s.update(kind, func(k *kindState) {
		if ofPods {
			s.ledger.EndPodReadings()
			s.observeIdlePoll(samples)
		} else {
			s.ledger.ReplaceNodeReadings(nodeReadings)
		}
		if fault := cmp.Or(s.emptyFault(k, batch), k.stuckFault(batch, now)); fault != nil {
			s.markFailed(k, fault)
		} else {
			s.markSynced(k)
		}
	})
	return nil
}

// emptyFault is nil if a batch has a fresh reading, or if there is nothing to measure.
func (s *State) emptyFault(k *kindState, batch *readingBatch) error {
	switch {
	case batch.fresh > 0 || !s.hasAnythingToMeasure(k.Kind):
		return nil
	case batch.stale > 0:
		const format = "every reading of %s is older than --max-staleness: metrics-server is stuck, or a clock is wrong"
		return fmt.Errorf(format, k.QualifiedResource())
	}
	const format = "metrics-server has no readings of %s: it may be starting, or unable to reach the kubelets"
	return fmt.Errorf(format, k.QualifiedResource())
}

func (s *State) hasAnythingToMeasure(kind kube.Kind) bool {
	return slices.ContainsFunc(
		s.ledger.Books(ledger.Known{Nodes: true, Pods: true}).Nodes,
		func(n *ledger.NodeBooks) bool {
			return kind.Is(kube.NodeMetrics) || n.PodsExpected > 0
		},
	)
}

// stuckFault notices a metrics-server that goes on serving the same readings.
func (k *kindState) stuckFault(batch *readingBatch, now time.Time) error {
	if batch.newest != k.progress.newest {
		k.progress = pollProgress{newest: batch.newest, advanced: now}
	}
	k.progress.oldest = batch.oldest
	// A reading's window is about the time between two of metrics-server's scrapes.
	if batch.fresh > 0 && batch.window > 0 && now.Sub(k.progress.advanced) > max(batch.window*3/2, 20*time.Second) {
		return fmt.Errorf("the timestamps of %s have stopped advancing: metrics-server is stuck", k.QualifiedResource())
	}
	return nil
}
