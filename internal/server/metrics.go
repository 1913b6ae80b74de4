package server

import (
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/common/expfmt"
)

// stallTimeout is how long a client may refuse to read before it loses its turn and its snapshot.
const stallTimeout = 10 * time.Second

type metricsHandler struct {
	Options
	process *prometheus.Registry
	turns   chan struct{}
	zippers sync.Pool
}

func newMetricsHandler(options Options) *metricsHandler {
	h := &metricsHandler{Options: options, process: prometheus.NewRegistry()}
	if options.ProcessMetrics {
		h.process.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	}
	if options.MaxRequests > 0 {
		h.turns = make(chan struct{}, options.MaxRequests)
	}
	return h
}

func (h *metricsHandler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if h.turns != nil {
		select {
		case h.turns <- struct{}{}:
			defer func() { <-h.turns }()
		case <-r.Context().Done():
			return
		}
	}
	w.Header().Set("Content-Type", string(expfmt.NewFormat(expfmt.TypeTextPlain)))
	w.Header().Set("Vary", "Accept-Encoding")
	write := h.write
	if acceptsGzip(r) {
		w.Header().Set("Content-Encoding", "gzip")
		write = h.writeZipped
	}
	if err := write(impatientWriter{w, http.NewResponseController(w)}); err != nil {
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

func (h *metricsHandler) writeZipped(w io.Writer) error {
	zipper, pooled := h.zippers.Get().(*gzip.Writer)
	if pooled {
		zipper.Reset(w)
	} else {
		zipper, _ = gzip.NewWriterLevel(w, gzip.BestSpeed)
	}
	defer h.zippers.Put(zipper)
	if err := h.write(zipper); err != nil {
		return err
	}
	return zipper.Close()
}

func acceptsGzip(r *http.Request) bool {
	for offer := range strings.SplitSeq(strings.Join(r.Header.Values("Accept-Encoding"), ","), ",") {
		coding, weight, _ := strings.Cut(strings.ToLower(strings.ReplaceAll(offer, " ", "")), ";q=")
		if coding == "gzip" {
			quality, err := strconv.ParseFloat(weight, 64)
			return err != nil || quality > 0
		}
	}
	return false
}

type impatientWriter struct {
	io.Writer
	connection *http.ResponseController
}

func (w impatientWriter) Write(data []byte) (int, error) {
	_ = w.connection.SetWriteDeadline(time.Now().Add(stallTimeout))
	return w.Writer.Write(data)
}
