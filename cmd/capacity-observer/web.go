package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	versioncollector "github.com/prometheus/client_golang/prometheus/collectors/version"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/prometheus/common/version"
	"github.com/prometheus/exporter-toolkit/web"

	"github.com/capacity-exporter/capacity-exporter/internal/observer/controller"
)

// serveWeb serves the metrics and probes until ctx ends.
func serveWeb(ctx context.Context, flags *web.FlagConfig, c *controller.Controller, logger *slog.Logger) error {
	registry := prometheus.NewRegistry()
	registry.MustRegister(c, versioncollector.NewCollector("capacity_observer"),
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	landing, err := web.NewLandingPage(web.LandingConfig{
		Name:        program,
		Description: "The ObservabilityIndicant controller",
		Version:     version.Info(),
		Profiling:   "false",
		Links: []web.LandingLinks{
			{Address: "/metrics", Text: "Metrics"},
			{Address: "/-/healthy", Text: "Health"},
			{Address: "/-/ready", Text: "Readiness"},
		},
	})
	if err != nil {
		return err
	}

	mux := http.NewServeMux()
	mux.Handle("GET /{$}", landing)
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{
		ErrorHandling: promhttp.ContinueOnError, ErrorLog: slog.NewLogLogger(logger.Handler(), slog.LevelError),
	}))
	mux.HandleFunc("GET /-/healthy", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "healthy") })
	mux.HandleFunc("GET /-/ready", func(w http.ResponseWriter, _ *http.Request) {
		if !c.Ready() {
			http.Error(
				w,
				"the indicants have not been listed yet: is the CRD installed?",
				http.StatusServiceUnavailable,
			)
			return
		}
		fmt.Fprintln(w, "ready")
	})

	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := web.ListenAndServe(server, flags, logger); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
