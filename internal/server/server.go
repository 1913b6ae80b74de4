// Package server holds the exporter's HTTP routes.
package server

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"path"
	"strings"

	"github.com/klauspost/compress/gzhttp"
	"github.com/klauspost/compress/gzip"

	"github.com/capacity-exporter/capacity-exporter/collector"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// Options says what to serve.
type Options struct {
	Collector *collector.Collector
	// Ready is nil while the books are whole.
	Ready func() error
	// Fit is what /api/v1/fit answers from; nil turns that route off.
	Fit  func() *state.View
	Page PageOptions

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
	// The page and the API share one pacer, so that together they have at most half a core.
	work := newPacer()
	routes.Handle("GET "+fitPath, newFitHandler(options.Fit, work))
	compress, err := gzhttp.NewWrapper(gzhttp.CompressionLevel(gzip.BestSpeed), gzhttp.EnableZstd(false))
	if err != nil {
		return nil, err
	}
	metrics := limitConcurrency(options.MaxRequests, compress(newMetricsHandler(options)))
	if metricsPath == "/" {
		routes.Handle("GET /{$}", metrics)
		return routes, nil
	}
	routes.Handle("GET "+metricsPath, metrics)
	routes.Handle("GET /{$}", limitConcurrency(maxPageRequests, compress(newPageHandler(options, work))))
	return routes, nil
}
