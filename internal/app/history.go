package app

import (
	"context"
	"time"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/history"
	"github.com/capacity-exporter/capacity-exporter/internal/source/demo"
	"github.com/capacity-exporter/capacity-exporter/internal/source/prometheus"
)

// HistoryReader finds what workloads used in the window that ends at the present. It tells
// progress how many are done, and answers in their order.
type HistoryReader func(
	ctx context.Context, workloads []history.Workload, window time.Duration, progress func(done int),
) ([]history.History, error)

// PrometheusOptions says how to reach a Prometheus.
type PrometheusOptions = prometheus.Options

// Matcher narrows the series that are read.
type Matcher = prometheus.Matcher

// ParseMatchers reads matchers as PromQL writes them.
func ParseMatchers(text string) ([]Matcher, error) { return prometheus.ParseMatchers(text) }

// PrometheusHistory reads cAdvisor's series. Until it is called it contacts nothing.
func PrometheusHistory(options PrometheusOptions, matchers []Matcher) (HistoryReader, error) {
	client, err := prometheus.NewClient(options)
	if err != nil {
		return nil, err
	}
	return func(
		ctx context.Context, workloads []history.Workload, window time.Duration, progress func(int),
	) ([]history.History, error) {
		return client.ReadHistory(ctx, workloads, prometheus.HistoryOptions{
			End: time.Now(), Window: window, Matchers: matchers, Progress: progress,
		})
	}, nil
}

// ExampleHistory is the HistoryReader of the example cluster.
func ExampleHistory(
	_ context.Context, workloads []history.Workload, window time.Duration, _ func(int),
) ([]history.History, error) {
	return demo.History(workloads, window), nil
}
