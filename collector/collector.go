// Package collector holds the one catalogue of metrics, and yields it both to a
// Prometheus registry and as streamed text. Package capacity opens a cluster for it.
package collector

//go:generate go test -run TestGolden -update .

import (
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/devices"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/idle"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/simulate"
	"github.com/capacity-exporter/capacity-exporter/internal/config"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// Snapshot is all that one scrape reads. Get one from a capacity.Cluster: its fields are not
// for outside use, and their types may change. Its zero value means "not synced yet".
type Snapshot struct {
	Books   *ledger.Books
	Sources []state.SourceStatus
	// Example marks the example cluster.
	Example bool

	// Groups and Teams are empty unless their labels are set.
	Groups []ledger.Group
	Teams  []ledger.TeamHolding
	// Losses is the result of the last round of simulations.
	Losses []simulate.Loss

	// Headroom holds the resource pools, and the count of each class.
	Headroom fit.Headroom
	// Devices is empty unless ResourceSlices are read.
	Devices []devices.Total
	// Idle is nil unless idle workloads are reported.
	Idle *idle.Report
	// Prices is nil without any, and then there is no series about money.
	Prices *ledger.Prices
	// Reload is the state of the configuration file, if one is watched.
	Reload *config.ReloadStatus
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
	if snapshot.Books == nil {
		snapshot.Books = &ledger.Books{}
	}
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
