package controller

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/client-go/tools/cache"

	"github.com/capacity-exporter/capacity-exporter/internal/observer/indicant"
	"github.com/capacity-exporter/capacity-exporter/internal/observer/plugin"
)

// retryPause is the wait before looking again for a plugin, or trying a finalizer again.
const retryPause = 2 * time.Second

// worker serves one generation of one indicant. An edit or a deletion raises the generation, which stops the worker.
type worker struct {
	*Controller
	name          cache.ObjectName
	uid           types.UID
	generation    int64
	started       time.Time
	stop          context.CancelFunc
	finalizerSeen chan struct{}
	log           *slog.Logger

	// slow is set from a timeout until a tick gets every answer in time.
	slow bool
	// written is the indicant as this worker last stored it.
	written *indicant.Indicant
	last    atomic.Pointer[outcome]
}

func (w *worker) serves(in *indicant.Indicant) bool {
	return in.UID == w.uid && in.Generation == w.generation
}

// current is the indicant, or nil once this worker is out of date. The cache lags when the API server
// is overloaded; building on it then would add a conflict, a read and a second write to every tick.
func (w *worker) current() *indicant.Indicant {
	in := w.store.cached(w.name)
	if in == nil || !w.serves(in) {
		return nil
	}
	if w.written != nil {
		order, err := resourceversion.CompareResourceVersion(in.ResourceVersion, w.written.ResourceVersion)
		if err == nil && order < 0 {
			return w.written
		}
	}
	return in
}

func (w *worker) run(ctx context.Context, in *indicant.Indicant) {
	due := in.FirstTick(time.Now())
	timer := time.NewTimer(time.Until(due))
	defer timer.Stop()
	if in.DeletionTimestamp != nil {
		timer.Stop()
	}
	var retryFinalizer <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-w.finalizerSeen:
			retryFinalizer = w.removeFinalizer(ctx)
		case <-retryFinalizer:
			retryFinalizer = w.removeFinalizer(ctx)
		case <-timer.C:
			due = w.step(ctx, due)
			timer.Reset(time.Until(due))
		}
	}
}

// removeFinalizer removes Arbiter's finalizer at once, not on deletion, so that the indicant can be deleted
// while no observer runs. After a failure it returns a channel that says when to try again.
func (w *worker) removeFinalizer(ctx context.Context) (retry <-chan time.Time) {
	in := w.current()
	if in == nil {
		return nil
	}
	if err := w.store.removeArbiterFinalizer(ctx, in); err != nil && !superseded(ctx, err) {
		w.log.Warn("Cannot remove Arbiter's finalizer", "err", err)
		return time.After(in.Spec.Metric.Interval())
	}
	return nil
}

// step does what is due and returns when to come back.
func (w *worker) step(ctx context.Context, due time.Time) time.Time {
	in := w.current()
	if in == nil {
		return time.Now().Add(retryPause)
	}
	source := w.plugins.Lookup(in.Spec.Source)
	if source == nil {
		w.reportUnserved(ctx, in)
		return time.Now().Add(retryPause)
	}
	w.tick(ctx, in, source)
	if ctx.Err() != nil {
		return time.Now().Add(retryPause)
	}
	w.metrics.tickDuration.Observe(time.Since(due).Seconds())

	// A slot that has just passed is still taken, late; older ones are dropped rather than fetched in a burst.
	next, interval := in.NextTick(due), in.Spec.Metric.Interval()
	for ; time.Since(next) > interval/2; next = next.Add(interval) {
		w.metrics.missedTicks.Inc()
	}
	return next
}

func (w *worker) tick(ctx context.Context, in *indicant.Indicant, source *plugin.Plugin) {
	tick := w.fetch(ctx, in, source)
	// The fetch took time, and the history must be extended as it is now.
	in = w.current()
	if in != nil && ctx.Err() == nil {
		w.write(ctx, in, tick, func(in *indicant.Indicant) indicant.Status { return in.After(tick) })
	}
}

// reportUnserved handles an indicant whose source no plugin here serves. Another observer may serve it, so the
// status is written only if the plugin may be behind a socket that never answered, or the condition is stale.
func (w *worker) reportUnserved(ctx context.Context, in *indicant.Indicant) {
	now := time.Now()
	ready := in.Status.Ready()
	silent := w.plugins.Silent()
	fault := indicant.Faultf(indicant.NoPlugin, "no plugin is named %q", in.Spec.Source)
	if len(silent) > 0 {
		fault.Message += "; nothing has answered at " + strings.Join(silent, ", ")
	}
	untouched := ready.Type == ""
	// After an edit, another observer that does know the source gets time to say so.
	outdated := !untouched && ready.ObservedGeneration != in.Generation &&
		now.Sub(w.started) > 2*in.Spec.Metric.Interval()
	mayBeSilent := untouched && len(silent) > 0
	// A new worker repeats an earlier NoPlugin once, so that it appears in the metrics.
	notYetPublished := ready.Reason == indicant.NoPlugin && w.last.Load() == nil
	if mayBeSilent || outdated || in.Abandoned(now) || notYetPublished {
		w.write(ctx, in, indicant.Tick{End: now}, func(in *indicant.Indicant) indicant.Status {
			return in.Unserved(fault, now)
		})
	}
}

// write stores a status, and then publishes the outcome to the metrics and the log.
func (w *worker) write(
	ctx context.Context,
	in *indicant.Indicant,
	tick indicant.Tick,
	next func(*indicant.Indicant) indicant.Status,
) {
	var status indicant.Status
	written, err := w.store.writeStatus(ctx, in, func(in *indicant.Indicant) indicant.Status {
		status = next(in)
		return status
	})
	result := &outcome{source: in.Spec.Source, reason: status.Ready().Reason}
	message := status.Ready().Message
	switch {
	case superseded(ctx, err):
		return
	case err != nil:
		w.metrics.statusWrites.WithLabelValues("error").Inc()
		result.reason, message = writeFailed, err.Error()
	default:
		if written != nil {
			w.written = written
			w.metrics.statusWrites.WithLabelValues("success").Inc()
		}
		result.values = storedValues(status, tick)
	}

	last := w.last.Load()
	switch {
	case result.reason == indicant.Fetched:
		result.lastSuccess = tick.End
	case last != nil:
		result.lastSuccess = last.lastSuccess
	case in.Status.Ready().Reason == indicant.Fetched:
		result.lastSuccess = in.Status.LastRecordTime.Time
	}
	w.last.Store(result)
	switch changed := last == nil || last.reason != result.reason; {
	case changed && result.reason != indicant.Fetched:
		w.log.Warn("Indicant is not ready", "reason", result.reason, "err", message)
	case changed && last != nil:
		w.log.Info("Indicant is ready again")
	}
}

// superseded reports whether a write no longer matters, because the worker is being replaced or stopped.
func superseded(ctx context.Context, err error) bool {
	return ctx.Err() != nil || errors.Is(err, errSuperseded)
}
