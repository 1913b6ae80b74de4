//go:build e2e

package exporter

import (
	"context"
	"crypto/tls"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

// fault answers a request in the API server's place, or declines by returning false.
type fault func(http.ResponseWriter, *http.Request) bool

// faultyProxy stands between the exporter and the API server.
type faultyProxy struct {
	kubeconfig string

	mu    sync.Mutex
	fault fault
	// era ends the open requests when they are cut.
	era    context.Context
	endEra context.CancelFunc
}

func startProxy(t *testing.T, plane *testenv.ControlPlane) *faultyProxy {
	upstream := plane.Proxy(t)

	p := &faultyProxy{}
	p.era, p.endEra = context.WithCancel(t.Context())
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.mu.Lock()
		fault, era := p.fault, p.era
		p.mu.Unlock()
		// Small pages make a small cluster's list continue.
		if query := r.URL.Query(); query.Has("limit") {
			query.Set("limit", "15")
			r.URL.RawQuery = query.Encode()
		}
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		defer context.AfterFunc(era, cancel)()
		// A fault keeps the client's own context: only the client can end a hang.
		if fault == nil || !fault(w, r) {
			upstream.ServeHTTP(w, r.WithContext(ctx))
		}
	}))
	server.EnableHTTP2 = true
	server.TLS = &tls.Config{Certificates: []tls.Certificate{plane.Authority.Issue(t, "proxy").TLS}}
	server.StartTLS()
	t.Cleanup(server.Close)
	p.kubeconfig = testenv.WriteKubeconfig(t, server.URL, plane.Authority.CertFile, "token: "+testenv.AdminToken)
	return p
}

// set gives later requests to a fault; nil is none. Those that are open run on, so no error gives the fault away.
func (p *faultyProxy) set(f fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.fault = f
}

// cut ends the requests that are open.
func (p *faultyProxy) cut(t *testing.T) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.endEra()
	p.era, p.endEra = context.WithCancel(t.Context())
}

func status(code int, reason string) string {
	return fmt.Sprintf(`{"apiVersion":"v1","kind":"Status","status":"Failure","code":%d,"reason":%q,"message":%[2]q}`, code, reason)
}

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
	fmt.Fprint(w, status(http.StatusTooManyRequests, "TooManyRequests"))
	return true
}

// expireWatches lets only lists through, so that what was deleted meanwhile is never sent as an event.
func expireWatches(w http.ResponseWriter, r *http.Request) bool {
	if query := r.URL.Query(); !query.Has("watch") || query.Has("sendInitialEvents") {
		return false
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"type":"ERROR","object":%s}`, status(http.StatusGone, "Expired"))
	return true
}
