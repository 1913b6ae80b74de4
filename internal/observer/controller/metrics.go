package controller

import (
	"maps"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/capacity-exporter/capacity-exporter/internal/observer/indicant"
)

const (
	prefix = "capacity_observer_"
	// writeFailed is the one reason that cannot appear in a condition.
	writeFailed indicant.Reason = "WriteFailed"
)

// outcome is what an indicant's last tick left for the metrics.
type outcome struct {
	source      string
	reason      indicant.Reason
	lastSuccess time.Time
	values      []value
}

type value struct {
	metric, target, unit string
	number               float64
}

// storedValues is the numbers that this tick added to the status.
func storedValues(status indicant.Status, tick indicant.Tick) []value {
	var values []value
	for name, reading := range tick.Readings {
		if number, ok := reading.Record.Number(); ok && reading.Fault == nil {
			entry := status.Metrics[name][0]
			values = append(values, value{metric: name, target: entry.TargetItem, unit: entry.Unit, number: number})
		}
	}
	return values
}

type metrics struct {
	fetches, statusWrites *prometheus.CounterVec
	fetchDuration         *prometheus.HistogramVec
	tickDuration          prometheus.Histogram
	missedTicks           prometheus.Counter

	value, ready, lastSuccess, pluginUp, pluginInfo, leader *prometheus.Desc
}

func newMetrics() *metrics {
	buckets := []float64{0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30}
	gauge := func(name, help string, labels ...string) *prometheus.Desc {
		return prometheus.NewDesc(prefix+name, help, labels, nil)
	}
	m := &metrics{
		fetches: prometheus.NewCounterVec(prometheus.CounterOpts{Name: prefix + "fetches_total",
			Help: "Fetches of one metric, by their outcome."}, []string{"source", "reason"}),
		statusWrites: prometheus.NewCounterVec(prometheus.CounterOpts{Name: prefix + "status_writes_total",
			Help: "Writes of an indicant's status."}, []string{"result"}),
		fetchDuration: prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: prefix + "fetch_duration_seconds",
			Help: "Time to fetch one metric, with the wait for a free slot.", Buckets: buckets}, []string{"source"}),
		tickDuration: prometheus.NewHistogram(prometheus.HistogramOpts{Name: prefix + "tick_duration_seconds",
			Help: "Time from when a tick was due until its status was stored.", Buckets: buckets}),
		missedTicks: prometheus.NewCounter(prometheus.CounterOpts{Name: prefix + "missed_ticks_total",
			Help: "Ticks skipped because the one before ran too long."}),

		value: gauge("value", "The newest record, in the indicant's own unit. Absent while the fetch fails.",
			"namespace", "indicant", "source", "metric", "target", "unit"),
		ready: gauge("indicant_ready", "Whether the last tick fetched and stored every metric.",
			"namespace", "indicant", "source", "reason"),
		lastSuccess: gauge("indicant_last_success_timestamp_seconds", "When the indicant was last ready.",
			"namespace", "indicant", "source"),
		pluginUp:   gauge("plugin_up", "Whether the socket answered its last probe.", "endpoint"),
		pluginInfo: gauge("plugin_info", "A plugin name that a socket serves.", "endpoint", "source"),
		leader:     gauge("leader", "Whether this replica does the work."),
	}
	m.statusWrites.WithLabelValues("success")
	m.statusWrites.WithLabelValues("error")
	return m
}

func (m *metrics) instruments() []prometheus.Collector {
	return []prometheus.Collector{m.fetches, m.statusWrites, m.fetchDuration, m.tickDuration, m.missedTicks}
}

// Describe implements prometheus.Collector.
func (c *Controller) Describe(descs chan<- *prometheus.Desc) {
	m := c.metrics
	for _, instrument := range m.instruments() {
		instrument.Describe(descs)
	}
	for _, desc := range []*prometheus.Desc{m.value, m.ready, m.lastSuccess, m.pluginUp, m.pluginInfo, m.leader} {
		descs <- desc
	}
}

// Collect implements prometheus.Collector. An indicant's series end with its worker.
func (c *Controller) Collect(out chan<- prometheus.Metric) {
	m := c.metrics
	for _, instrument := range m.instruments() {
		instrument.Collect(out)
	}
	emit := func(desc *prometheus.Desc, number float64, labels ...string) {
		metric, err := prometheus.NewConstMetric(desc, prometheus.GaugeValue, number, labels...)
		if err != nil {
			metric = prometheus.NewInvalidMetric(desc, err)
		}
		out <- metric
	}
	for _, endpoint := range c.plugins.Endpoints() {
		emit(m.pluginUp, oneIf(endpoint.Up), endpoint.Path)
		for _, name := range endpoint.Names {
			emit(m.pluginInfo, 1, endpoint.Path, name)
		}
	}

	c.mu.Lock()
	leading, workers := c.workers != nil, slices.Collect(maps.Values(c.workers))
	c.mu.Unlock()
	emit(m.leader, oneIf(leading))
	for _, w := range workers {
		last := w.last.Load()
		if last == nil {
			continue
		}
		emit(
			m.ready,
			oneIf(last.reason == indicant.Fetched),
			w.name.Namespace,
			w.name.Name,
			last.source,
			string(last.reason),
		)
		if !last.lastSuccess.IsZero() {
			emit(m.lastSuccess, float64(last.lastSuccess.Unix()), w.name.Namespace, w.name.Name, last.source)
		}
		for _, v := range last.values {
			emit(m.value, v.number, w.name.Namespace, w.name.Name, last.source, v.metric, v.target, v.unit)
		}
	}
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
