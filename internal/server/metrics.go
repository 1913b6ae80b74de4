package server

import (
	"io"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/common/expfmt"
)

type metricsHandler struct {
	Options
	process *prometheus.Registry
}

func newMetricsHandler(options Options) http.Handler {
	h := &metricsHandler{Options: options, process: prometheus.NewRegistry()}
	if options.ProcessMetrics {
		process := collectors.NewProcessCollector(collectors.ProcessCollectorOpts{})
		h.process.MustRegister(collectors.NewGoCollector(), process)
	}
	return h
}

func (h *metricsHandler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", string(expfmt.NewFormat(expfmt.TypeTextPlain)))
	if err := h.write(w); err != nil {
		h.Log.Debug("A scrape was cut short", "client", r.RemoteAddr, "err", err)
		// Break the connection, so that part of a scrape cannot pass for all of it.
		panic(http.ErrAbortHandler)
	}
}

func (h *metricsHandler) write(w io.Writer) error {
	if err := h.Collector.WriteText(w); err != nil {
		return err
	}
	families, err := h.process.Gather()
	if err != nil {
		h.Log.Warn("Cannot read some of the process's own metrics", "err", err)
	}
	for _, family := range families {
		if _, err := expfmt.MetricFamilyToText(w, family); err != nil {
			return err
		}
	}
	return nil
}
