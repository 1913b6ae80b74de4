//go:build e2e && linux

package cadvisor

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/realnode"
	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

// recording is what a Prometheus scrapes from the node's cAdvisor.
type recording struct {
	*testenv.Prometheus
	// steady has the last value of each series before anything was done to the pods.
	steady map[model.Fingerprint]model.SamplePair
}

func startRecording(t *testing.T, n *realnode.Node) *recording {
	config := "global: {scrape_interval: 10s}\nscrape_configs: [" + n.ScrapeConfig() + "]"
	return &recording{Prometheus: testenv.StartPrometheus(t, config, t.TempDir())}
}

// waitForStarts waits until this many starts of a pod's container have been sampled twice.
func (r *recording) waitForStarts(t *testing.T, pod string, starts int) {
	t.Helper()
	testenv.Eventually(t, realnode.Patience, func() error {
		found, err := r.Query(fmt.Sprintf(`count_over_time(container_memory_working_set_bytes{pod=%q,container="app"}[1h]) >= 2`, pod))
		if err == nil && len(found) < starts {
			err = fmt.Errorf("%d of %d starts of %s are recorded", len(found), starts, pod)
		}
		return err
	})
}

func (r *recording) samples(t *testing.T) model.Matrix {
	const read = `{__name__=~"container_(cpu_usage_seconds_total|memory_working_set_bytes|oom_events_total)"}[1h]`
	value, _, _, err := r.API.Query(t.Context(), read, time.Time{})
	testenv.Must(t, err)
	return value.(model.Matrix)
}

func (r *recording) markSteady(t *testing.T) {
	r.steady = map[model.Fingerprint]model.SamplePair{}
	for _, series := range r.samples(t) {
		r.steady[series.Metric.Fingerprint()] = series.Values[len(series.Values)-1]
	}
}

// backfillADay keeps every series, label and sample since markSteady, and puts a day of the steady values before them.
func (r *recording) backfillADay(t *testing.T) (dataDir string) {
	return testenv.Backfill(t, func(out io.Writer) {
		for _, series := range r.samples(t) {
			steady, isSteady := r.steady[series.Metric.Fingerprint()]
			for ago := 25 * time.Hour; isSteady && ago > 0; ago -= time.Minute {
				writeSample(out, series.Metric, model.SamplePair{Timestamp: steady.Timestamp.Add(-ago), Value: steady.Value})
			}
			for _, sample := range series.Values {
				if sample.Timestamp >= steady.Timestamp {
					writeSample(out, series.Metric, sample)
				}
			}
		}
	})
}

// writeSample writes OpenMetrics' text, which has no space between labels.
func writeSample(out io.Writer, metric model.Metric, sample model.SamplePair) {
	labels := strings.ReplaceAll(metric.String(), `", `, `",`)
	fmt.Fprintln(out, labels, sample.Value, sample.Timestamp)
}
