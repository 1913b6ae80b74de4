//go:build bench

package bench

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync"
	"testing"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

// gate is one program's way to a cluster. It adds usage, and can force a relist and see it happen.
type gate struct {
	*cluster
	kubeconfig string

	mu sync.Mutex
	// expired holds the resources whose watches are refused until they are listed again.
	expired map[string]bool
	era     context.Context
	endEra  context.CancelFunc
}

func openGate(b *testing.B, c *cluster) *gate {
	g, authority := &gate{cluster: c}, testenv.NewAuthority(b)
	g.era, g.endEra = context.WithCancel(b.Context())
	server := httptest.NewUnstartedServer(g)
	server.EnableHTTP2, server.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{authority.Issue(b, "gate").TLS}}
	server.StartTLS()
	b.Cleanup(server.Close)
	g.kubeconfig = testenv.WriteKubeconfig(b, server.URL, authority.CertFile, "token: "+testenv.AdminToken)
	return g
}

func (g *gate) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if strings.HasPrefix(r.URL.Path, "/apis/metrics.k8s.io/") {
		g.serveUsage(w, r)
		return
	}
	resource, query := path.Base(r.URL.Path), r.URL.Query()
	g.mu.Lock()
	if !query.Has("watch") || query.Has("sendInitialEvents") {
		delete(g.expired, resource)
	}
	expired, era := g.expired[resource], g.era
	g.mu.Unlock()
	if expired {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"type":"ERROR","object":{"apiVersion":"v1","kind":"Status","status":"Failure","code":410,"reason":"Expired"}}`)
		return
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(era, cancel)()
	g.api.ServeHTTP(w, r.WithContext(ctx))
}

// forceRelist returns once the program has begun to list nodes and pods again.
func (g *gate) forceRelist(b *testing.B) {
	g.mu.Lock()
	g.endEra()
	g.expired = map[string]bool{"nodes": true, "pods": true}
	g.era, g.endEra = context.WithCancel(b.Context())
	g.mu.Unlock()
	testenv.Eventually(b, patience, func() error {
		g.mu.Lock()
		defer g.mu.Unlock()
		if len(g.expired) > 0 {
			return errors.New("it has not listed again")
		}
		return nil
	})
}
