// Package collector holds the one catalogue of metrics, and yields it both to a
// Prometheus registry and as streamed text. It only formats: it imports the
// ledger and other pure packages, and never a source.
package collector

//go:generate go test -run TestGolden -update .

import (
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/capacity-exporter/capacity-exporter/internal/headroom"
	"github.com/capacity-exporter/capacity-exporter/internal/health"
	"github.com/capacity-exporter/capacity-exporter/internal/idle"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// Snapshot is all that one scrape reads.
type Snapshot struct {
	Books   *ledger.Books
	Sources []health.Status
	// Example marks the example cluster.
	Example bool

	// Headroom holds the classes, and what decides whether they may start.
	Headroom headroom.Rules
	// Idle is nil unless idle workloads are reported.
	Idle *idle.Report
	// Reload is the state of the configuration file, if one is watched.
	Reload *health.Status

	classes []headroom.Class
}

// Options turns groups of series off.
type Options struct {
	OmitNodes      bool
	OmitNamespaces bool
}

// Collector is a prometheus.Collector that builds its metrics anew for each scrape.
type Collector struct {
	snapshot func() Snapshot
	families []family
	counter  headroom.Counter
}

// New returns a Collector that calls snapshot once for each scrape.
func New(snapshot func() Snapshot, options Options) *Collector {
	c := &Collector{snapshot: snapshot}
	for _, section := range catalogue() {
		if section.omitted == nil || !section.omitted(options) {
			c.families = append(c.families, section.families...)
		}
	}
	return c
}

func (c *Collector) read() Snapshot {
	snapshot := c.snapshot()
	snapshot.classes = c.counter.Count(snapshot.Books, &snapshot.Headroom)
	return snapshot
}

// Describe implements prometheus.Collector.
func (c *Collector) Describe(descriptions chan<- *prometheus.Desc) {
	for _, f := range c.families {
		descriptions <- f.describe()
	}
}

// Collect implements prometheus.Collector.
func (c *Collector) Collect(metrics chan<- prometheus.Metric) {
	snapshot := c.read()
	for _, f := range c.families {
		description := f.describe()
		f.each(&snapshot, newSamples(func(value float64, labels []string) {
			for i, label := range labels {
				labels[i] = validText(label)
			}
			metrics <- prometheus.MustNewConstMetric(description, prometheus.GaugeValue, value, labels...)
		}))
	}
}

func (f family) describe() *prometheus.Desc { return prometheus.NewDesc(f.name, f.help, f.labels, nil) }

func validText(label string) string { return strings.ToValidUTF8(label, "\ufffd") }
