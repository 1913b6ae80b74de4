// Package server holds the exporter's HTTP routes.
package server

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"path"
	"strings"

	"github.com/prometheus/common/version"
	"github.com/prometheus/exporter-toolkit/web"

	"github.com/capacity-exporter/capacity-exporter/collector"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// Options says what to serve.
type Options struct {
	Collector *collector.Collector
	// Ready is nil while the books are whole.
	Ready func() error
	// Fit is what /api/v1/fit answers from; nil turns that route off.
	Fit func() *state.View
	// Example marks the example cluster on the landing page.
	Example bool

	TelemetryPath string
	// MaxRequests is how many scrapes are served at once; more wait their turn. 0 is no limit.
	MaxRequests int
	// ProcessMetrics adds the go_* and process_* series.
	ProcessMetrics bool
	Log            *slog.Logger
}

// New builds the routes.
func New(options Options) (http.Handler, error) {
	metricsPath := options.TelemetryPath
	if !strings.HasPrefix(metricsPath, "/") || path.Clean(metricsPath) != metricsPath ||
		strings.ContainsAny(metricsPath, "{}% \t") ||
		strings.HasPrefix(metricsPath, "/-/") ||
		strings.HasPrefix(metricsPath, "/api/") {
		return nil, errors.New("--web.telemetry-path must be a plain path, such as /metrics, outside /-/ and /api/")
	}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /-/healthy", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "Healthy") })
	routes.HandleFunc("GET /-/ready", func(w http.ResponseWriter, _ *http.Request) {
		if err := options.Ready(); err != nil {
			http.Error(w, "Not ready: "+err.Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "Ready")
	})
	routes.Handle("GET "+fitPath, newFitHandler(options.Fit))
	metrics, err := newMetricsHandler(options)
	if err != nil {
		return nil, err
	}
	if metricsPath == "/" {
		routes.Handle("GET /{$}", metrics)
		return routes, nil
	}
	routes.Handle("GET "+metricsPath, metrics)
	landing, err := landingPage(options)
	if err != nil {
		return nil, err
	}
	routes.Handle("GET /{$}", landing)
	return routes, nil
}

func landingPage(options Options) (http.Handler, error) {
	description := "How full each Kubernetes node and pool is, and where the rest of the machine went."
	if options.Example {
		description = "These figures are from an example cluster, not a real one."
	}
	links := []web.LandingLinks{
		{Address: options.TelemetryPath, Text: "Metrics"},
		{Address: "/-/ready", Text: "Readiness"},
		{Address: "/-/healthy", Text: "Health"},
	}
	if options.Fit != nil {
		links = append(links, web.LandingLinks{Address: fitPath + "?cpu=1&memory=1Gi", Text: "How many more pods fit"})
	}
	return web.NewLandingPage(
		web.LandingConfig{
			Name:        "capacity-exporter",
			Description: description,
			Version:     version.Info(),
			Profiling:   "false",
			Links:       links,
		},
	)
}
