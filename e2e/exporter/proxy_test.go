//go:build e2e

package exporter

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

// fault answers a request in the API server's place, or declines by returning false.
type fault func(http.ResponseWriter, *http.Request) bool

// faultyProxy stands between the exporter and the API server.
type faultyProxy struct {
	*testenv.Front
	fault atomic.Pointer[fault]
}

func startProxy(t *testing.T, plane *testenv.ControlPlane) *faultyProxy {
	p := &faultyProxy{}
	p.set(nil)
	p.Front = testenv.StartFront(t, plane.Proxy(t), func(w http.ResponseWriter, r *http.Request) bool {
		// Small pages make a small cluster's list continue.
		if query := r.URL.Query(); query.Has("limit") {
			query.Set("limit", "15")
			r.URL.RawQuery = query.Encode()
		}
		fault := *p.fault.Load()
		return fault != nil && fault(w, r)
	})
	return p
}

// set gives later requests to a fault; nil is none. Those that are open run on, so no error gives the fault away.
func (p *faultyProxy) set(f fault) { p.fault.Store(&f) }

func drop(http.ResponseWriter, *http.Request) bool { panic(http.ErrAbortHandler) }

// hang opens a response on a live connection, and never sends anything.
func hang(w http.ResponseWriter, r *http.Request) bool {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusOK)
	_ = http.NewResponseController(w).Flush()
	<-r.Context().Done()
	return true
}

func throttle(w http.ResponseWriter, _ *http.Request) bool {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Retry-After", "1")
	w.WriteHeader(http.StatusTooManyRequests)
	fmt.Fprint(w, testenv.Failure(http.StatusTooManyRequests, "TooManyRequests"))
	return true
}
