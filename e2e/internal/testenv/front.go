package testenv

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
)

// Front stands between a program and an API server, on HTTP/2 as the real one is.
type Front struct {
	Kubeconfig string

	test context.Context
	mu   sync.Mutex
	// era ends the requests that were passed on, when they are cut.
	era    context.Context
	endEra context.CancelFunc
}

// StartFront passes on each request that intercept declines.
// One that it takes is never cut: only the client can end a hang.
func StartFront(t testing.TB, api http.Handler, intercept func(http.ResponseWriter, *http.Request) bool) *Front {
	t.Helper()
	f, authority := &Front{test: t.Context()}, NewAuthority(t)
	f.era, f.endEra = context.WithCancel(f.test)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The era is read first, so that a request either meets a fault that was set before Cut, or is cut.
		f.mu.Lock()
		era := f.era
		f.mu.Unlock()
		if intercept(w, r) {
			return
		}
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		defer context.AfterFunc(era, cancel)()
		api.ServeHTTP(w, r.WithContext(ctx))
	}))
	server.EnableHTTP2, server.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{authority.Issue(t, "front").TLS}}
	server.StartTLS()
	t.Cleanup(server.Close)
	f.Kubeconfig = WriteKubeconfig(t, server.URL, authority.CertFile, "token: "+AdminToken)
	return f
}

// Cut ends the requests that are open.
func (f *Front) Cut() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.endEra()
	f.era, f.endEra = context.WithCancel(f.test)
}

// Failure is the JSON in which the API server refuses a request.
func Failure(code int, reason string) string {
	return fmt.Sprintf(
		`{"apiVersion":"v1","kind":"Status","status":"Failure","code":%d,"reason":%q,"message":%[2]q}`,
		code,
		reason,
	)
}

// ExpireWatches answers a watch with a 410 and declines a list,
// so that what was deleted meanwhile is never sent as an event.
func ExpireWatches(w http.ResponseWriter, r *http.Request) bool {
	if query := r.URL.Query(); !query.Has("watch") || query.Has("sendInitialEvents") {
		return false
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"type":"ERROR","object":%s}`, Failure(http.StatusGone, "Expired"))
	return true
}
