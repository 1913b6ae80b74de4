//go:build bench

package bench

import (
	"errors"
	"net/http"
	"path"
	"strings"
	"sync"
	"testing"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

// gate is one program's way to a cluster. It adds usage, and can force a relist and see it happen.
type gate struct {
	*cluster
	*testenv.Front

	// polling is held for reading while usage is served, so that a scrape can be measured apart from a poll.
	polling sync.RWMutex

	mu sync.Mutex
	// expired holds the resources whose watches are refused until they are listed again.
	expired map[string]bool
}

func openGate(b *testing.B, c *cluster) *gate {
	g := &gate{cluster: c}
	g.Front = testenv.StartFront(b, c.api, g.intercept)
	return g
}

func (g *gate) intercept(w http.ResponseWriter, r *http.Request) bool {
	if strings.HasPrefix(r.URL.Path, "/apis/metrics.k8s.io/") {
		g.polling.RLock()
		defer g.polling.RUnlock()
		g.serveUsage(w, r)
		return true
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	resource := path.Base(r.URL.Path)
	if g.expired[resource] && testenv.ExpireWatches(w, r) {
		return true
	}
	delete(g.expired, resource)
	return false
}

// forceRelist returns once the program has begun to list nodes and pods again.
func (g *gate) forceRelist(b *testing.B) {
	g.mu.Lock()
	g.expired = map[string]bool{"nodes": true, "pods": true}
	g.mu.Unlock()
	g.Cut()
	testenv.Eventually(b, patience, func() error {
		g.mu.Lock()
		defer g.mu.Unlock()
		if len(g.expired) > 0 {
			return errors.New("it has not listed again")
		}
		return nil
	})
}
