package controller

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/capacity-exporter/capacity-exporter/internal/observer/indicant"
	"github.com/capacity-exporter/capacity-exporter/internal/observer/obi"
	"github.com/capacity-exporter/capacity-exporter/internal/observer/plugin"
	"github.com/capacity-exporter/capacity-exporter/internal/observer/query"
	"github.com/capacity-exporter/capacity-exporter/internal/observer/target"
)

// concurrentMetrics keeps one indicant from taking all of a plugin's slots.
const concurrentMetrics = 4

// fetch finds the target and reads every metric, within one interval.
func (w *worker) fetch(ctx context.Context, in *indicant.Indicant, source *plugin.Plugin) indicant.Tick {
	ctx, cancel := context.WithTimeout(ctx, in.Spec.Metric.Interval())
	defer cancel()
	tick := indicant.Tick{End: time.Now(), Fault: in.Spec.Check(), Readings: map[string]indicant.Reading{}}
	var found *target.Target
	if tick.Fault == nil && in.Spec.TargetRef.HasTarget() {
		found, tick.Fault = w.targets.Find(ctx, in.Spec.TargetRef)
		if found != nil {
			tick.Target = indicant.Identity{Name: found.Name, UID: string(found.UID)}
		}
	}
	if tick.Fault != nil {
		return tick
	}

	var (
		calls errgroup.Group
		mu    sync.Mutex
	)
	calls.SetLimit(concurrentMetrics)
	for name := range in.Spec.Metric.Metrics {
		calls.Go(func() error {
			reading := w.read(ctx, in.Spec, name, found, tick.End, source)
			mu.Lock()
			defer mu.Unlock()
			tick.Readings[name] = reading
			return nil
		})
	}
	_ = calls.Wait() // Faults are in the readings.

	wasSlow := w.slow
	w.slow = false
	for _, reading := range tick.Readings {
		if reading.Fault == nil {
			continue
		}
		if reason := reading.Fault.Reason; reason == indicant.Timeout || wasSlow && reason == indicant.PluginBusy {
			w.slow = true
		}
	}
	return tick
}

func (w *worker) read(
	ctx context.Context,
	spec indicant.Spec,
	name string,
	found *target.Target,
	end time.Time,
	source *plugin.Plugin,
) indicant.Reading {
	metric := spec.Metric.Metrics[name]
	request := &obi.GetMetricsRequest{
		Source:      spec.Source,
		MetricName:  name,
		Unit:        metric.Unit,
		Aggregation: metric.Aggregations,
		Namespace:   spec.TargetRef.Namespace,
		StartTime:   end.Add(-spec.Metric.Interval()).UnixMilli(),
		EndTime:     end.UnixMilli(),
	}
	fields, hint := query.Fields{}, " (the indicant has no target)"
	if found != nil {
		request.Kind, request.ResourceNames = spec.TargetRef.Kind, []string{found.Name}
		request.Namespace = cmp.Or(found.Namespace, request.Namespace)
		fields, hint = found.Fields(), ""
	}
	var err error
	if request.Query, err = query.Render(metric.Query, fields, source.Language); err != nil {
		w.metrics.fetches.WithLabelValues(spec.Source, string(indicant.BadTemplate)).Inc()
		return indicant.Reading{Fault: indicant.Faultf(indicant.BadTemplate, "%v%s", err, hint)}
	}

	started := time.Now()
	reading := source.Fetch(ctx, request, w.slow)
	reason := indicant.Fetched
	if reading.Fault == nil {
		reading.Fault = spec.Metric.Check(reading.Record)
	}
	if reading.Fault != nil {
		reason = reading.Fault.Reason
	}
	if found != nil {
		reading.TargetItem = found.Name
	}
	if !errors.Is(ctx.Err(), context.Canceled) {
		w.metrics.fetches.WithLabelValues(spec.Source, string(reason)).Inc()
		w.metrics.fetchDuration.WithLabelValues(spec.Source).Observe(time.Since(started).Seconds())
	}
	return reading
}
