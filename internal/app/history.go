package app

import (
	"context"
	"time"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/history"
	"github.com/capacity-exporter/capacity-exporter/internal/source/demo"
	"github.com/capacity-exporter/capacity-exporter/internal/source/prometheus"
)

// HistoryReader answers for each workload, in their order. It tells progress how many are done, and warn that it is
// taking long.
type HistoryReader func(
	ctx context.Context, request history.Request, progress func(done int), warn func(message string),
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
		ctx context.Context, request history.Request, progress func(int), warn func(string),
	) ([]history.History, error) {
		return client.ReadHistory(ctx, request, prometheus.HistoryOptions{
			End: time.Now(), Matchers: matchers, Progress: progress, Warn: warn,
		})
	}, nil
}

// ExampleHistory is the HistoryReader of the example cluster.
func ExampleHistory(
	_ context.Context, request history.Request, _ func(int), _ func(string),
) ([]history.History, error) {
	return demo.History(request.Workloads, request.Window), nil
}
