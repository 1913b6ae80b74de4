// Package collector holds the one catalogue of metrics, and yields it both to a
// Prometheus registry and as streamed text. Package capacity opens a cluster for it.
package collector

//go:generate go test -run TestGolden -update .

import (
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/capacity-exporter/capacity-exporter/internal/figures"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// Snapshot is all that one scrape reads. Get one from a capacity.Cluster. Its zero value means "not synced yet".
type Snapshot figures.Sealed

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

func (c *Collector) read() figures.Scrape {
	snapshot := figures.Sealed(c.snapshot()).Open()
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
	asItIs := func(label string) string { return label } // every label is made valid below
	for _, f := range c.families {
		description := f.describe()
		f.each(&snapshot, newSamples(asItIs, func(value float64, labels []string) {
			for i, label := range labels {
				labels[i] = validText(label)
			}
			metrics <- prometheus.MustNewConstMetric(description, prometheus.GaugeValue, value, labels...)
		}))
	}
}

func (f family) describe() *prometheus.Desc { return prometheus.NewDesc(f.name, f.help, f.labels, nil) }

func validText(label string) string { return strings.ToValidUTF8(label, "\ufffd") }
