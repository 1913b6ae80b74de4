//go:build e2e && bench

package dashboards_test

import (
	"cmp"
	"slices"
	"testing"
	"time"

	"github.com/prometheus/common/model"
)

const (
	slowestAllowed = time.Second
	runsOfEach     = 5
)

// timing is the median time of one panel's queries, one after another.
type timing struct {
	panel string
	took  time.Duration
	rows  int
}

// BenchmarkPanels times every panel of the exporter's boards, folded or not, and every hidden variable,
// on a cluster of 5,000 nodes.
func BenchmarkPanels(b *testing.B) {
	prometheus, at := startLargeCluster(b)
	for _, name := range exporterBoards {
		b.Run(name, func(b *testing.B) {
			v := open(b, prometheus, name, at, onLargeBoard(name))
			var timings []timing
			for b.Loop() {
				timings = nil
				for _, p := range slices.Concat(v.hidden, v.Panels) {
					timings = append(timings, v.measure(b, p))
				}
			}
			report(b, timings)
		})
	}
}

func onLargeBoard(name string) choices {
	if name == "node" {
		return choices{"node": {largeNodeName(0)}}
	}
	return nil
}

func (v *view) measure(b *testing.B, p panel) timing {
	b.Helper()
	var times []time.Duration
	for range runsOfEach {
		began := time.Now()
		for _, target := range p.Targets {
			requireHistory(b, p, v.run(b, p, target))
		}
		times = append(times, time.Since(began))
	}
	slices.Sort(times)
	if len(lastStep(v.run(b, p, p.Targets[0]))) == 0 {
		b.Errorf("%s is empty, so its time says nothing", p.name())
	}
	measured := timing{panel: p.name(), took: times[runsOfEach/2]}
	if p.Type == "table" {
		measured.rows = len(v.read(b, p).Rows)
	}
	return measured
}

// requireHistory keeps a graph from seeming fast because its series were given no past.
func requireHistory(b *testing.B, p panel, result model.Value) {
	b.Helper()
	matrix, _ := result.(model.Matrix)
	if slices.ContainsFunc(matrix, func(series *model.SampleStream) bool { return len(series.Values) < 50 }) {
		b.Errorf("%s reads series with no history: add them to historyOf", p.name())
	}
}

func report(b *testing.B, timings []timing) {
	b.Helper()
	slices.SortFunc(timings, func(x, y timing) int { return cmp.Compare(y.took, x.took) })
	var total time.Duration
	var rows int
	for _, t := range timings {
		total, rows = total+t.took, max(rows, t.rows)
		if t.took > slowestAllowed {
			b.Errorf("%s takes %v", t.panel, t.took)
		}
	}
	for _, t := range timings[:min(4, len(timings))] {
		b.Logf("%4d ms %s", t.took.Milliseconds(), t.panel)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(len(timings)), "panels")
	b.ReportMetric(float64(timings[0].took.Milliseconds()), "ms-slowest")
	b.ReportMetric(float64(total.Milliseconds()), "ms-in-all")
	b.ReportMetric(float64(rows), "most-rows")
}
