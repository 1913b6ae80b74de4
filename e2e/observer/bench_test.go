//go:build bench

package observer_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

const (
	indicants = 1000
	interval  = 15 * time.Second
	// An hour at that interval, as in Arbiter's examples. Histories start full, since the cost of a write grows with them.
	fullHistory = 240
	rounds      = 5
)

// BenchmarkThousandIndicants fails unless every indicant gets a record in every interval.
func BenchmarkThousandIndicants(b *testing.B) {
	c := startCluster(b)
	var page strings.Builder
	var creating errgroup.Group
	creating.SetLimit(8)
	for i := range indicants {
		name := fmt.Sprintf("node-%04d", i)
		c.addNode(b, name, map[string]string{"fleet": "all"})
		fmt.Fprintf(&page, "load{node=%q} %d\n", name, i)
		creating.Go(func() error { return c.createWithHistory(b, name, i) })
	}
	testenv.Must(b, creating.Wait())
	_, socket := startPlugin(b, "prometheus", "--prometheus.url="+startPrometheus(b, page.String()).URL)
	o := c.startObserver(b, []string{socket})
	sample := func(name string, labels ...string) float64 {
		values, err := o.samples(name, labels...)
		if err != nil || len(values) != 1 {
			b.Fatalf("%s: %v, %v", name, values, err)
		}
		return values[0]
	}

	// Every spec is new, so the first fetches come at once and the second ones settle into their slots.
	time.Sleep(2 * interval)
	start, cpu := time.Now(), sample("process_cpu_seconds_total")
	const histogram = "capacity_observer_tick_duration_seconds"
	apiCPU := c.apiServerCPUSeconds(b)
	seconds, ticks, missed := sample(histogram+"_sum"), sample(histogram+"_count"), sample("capacity_observer_missed_ticks_total")
	for b.Loop() {
		time.Sleep(rounds * interval)
	}
	end := time.Now()
	b.ReportMetric((sample("process_cpu_seconds_total")-cpu)/end.Sub(start).Seconds(), "cores")
	b.ReportMetric((c.apiServerCPUSeconds(b)-apiCPU)/end.Sub(start).Seconds(), "apiserver-cores")
	b.ReportMetric(sample("process_resident_memory_bytes")/(1<<20), "MiB-resident")
	b.ReportMetric(1000*(sample(histogram+"_sum")-seconds)/(sample(histogram+"_count")-ticks), "ms-due-to-stored")
	b.ReportMetric(sample("capacity_observer_missed_ticks_total")-missed, "missed-ticks")

	var drifts []time.Duration
	for i := range indicants {
		drifts = append(drifts, driftsOf(b, c.get(b, fmt.Sprintf("node-%04d", i)), i, start, end)...)
	}
	slices.Sort(drifts)
	b.ReportMetric(float64(len(drifts)), "gaps")
	b.ReportMetric(float64(drifts[len(drifts)*99/100].Milliseconds()), "ms-drift-p99")
	b.ReportMetric(float64(drifts[len(drifts)-1].Milliseconds()), "ms-drift-max")
	b.ReportMetric(0, "ns/op")
}

func (c *cluster) apiServerCPUSeconds(b *testing.B) (seconds float64) {
	page, err := c.Client.CoreV1().RESTClient().Get().AbsPath("/metrics").DoRaw(b.Context())
	testenv.Must(b, err)
	_, rest, _ := strings.Cut(string(page), "\nprocess_cpu_seconds_total ")
	_, err = fmt.Sscan(rest, &seconds)
	testenv.Must(b, err)
	return seconds
}

// driftsOf is how far each gap between an indicant's records was from the interval.
func driftsOf(b *testing.B, o object, value int, start, end time.Time) []time.Duration {
	records := o.entry("m").Records
	if len(records) != fullHistory || end.Sub(time.UnixMilli(records[fullHistory-1].Timestamp)) > interval*3/2 {
		b.Fatalf("%s has fallen behind: %+v", o.Metadata.Name, o.Status.Conditions)
	}
	var drifts []time.Duration
	for i, r := range records {
		if at := time.UnixMilli(r.Timestamp); at.After(start) && at.Before(end) {
			gap := at.Sub(time.UnixMilli(records[i-1].Timestamp))
			if (gap-interval).Abs() > interval/2 || r.Value != fmt.Sprintf("%d.000000", value) {
				b.Fatalf("%s recorded %s after a gap of %s", o.Metadata.Name, r.Value, gap)
			}
			drifts = append(drifts, (gap - interval).Abs())
		}
	}
	return drifts
}

func (c *cluster) createWithHistory(b *testing.B, name string, index int) error {
	api := c.Client.CoreV1().RESTClient()
	err := api.Post().AbsPath(apiPath).SetHeader("Content-Type", "application/yaml").Body(fmt.Appendf(nil, `
apiVersion: arbiter.k8s.com.cn/v1alpha1
kind: ObservabilityIndicant
metadata: {name: %s}
spec:
  source: prometheus
  targetRef: {group: "", version: v1, kind: Node, labels: {fleet: all}, index: %d}
  metric:
    {metricIntervalSeconds: 15, timeRangeSeconds: 3600, historyLimit: 1, metrics: {m: {unit: m, query: 'load{node="{{.metadata.name}}"}'}}}
`, name, index)).Do(b.Context()).Error()
	if err != nil {
		return err
	}
	history := entry{Unit: "m", TargetItem: name, StartTime: time.Now(), EndTime: time.Now()}
	for i := range fullHistory {
		history.Records = append(history.Records, record{time.Now().Add(time.Duration(i-fullHistory) * interval).UnixMilli(), "250.000000"})
	}
	return c.seedHistory(b.Context(), name, history)
}
