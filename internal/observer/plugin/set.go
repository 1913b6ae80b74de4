package plugin

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// startupGrace is how long sidecars get to start before indicants report that they do not answer.
const startupGrace = 10 * time.Second

// Limits bound the calls to each socket.
type Limits struct {
	Concurrency int
	Timeout     time.Duration
}

// Set is the plugins behind a list of sockets.
type Set struct {
	sockets []*socket
	logger  *slog.Logger
	created time.Time
}

// NewSet connects lazily, so the plugins may start later.
func NewSet(paths []string, limits Limits, logger *slog.Logger) (*Set, error) {
	set := &Set{logger: logger, created: time.Now()}
	for i, path := range paths {
		if slices.Contains(paths[:i], path) {
			continue
		}
		s, err := dial(path, limits)
		if err != nil {
			return nil, fmt.Errorf("endpoint %s: %w", path, err)
		}
		set.sockets = append(set.sockets, s)
	}
	return set, nil
}

// Run probes every socket until ctx ends, and then closes them.
func (set *Set) Run(ctx context.Context) {
	var probes sync.WaitGroup
	for _, s := range set.sockets {
		probes.Go(func() { set.probeUntilDone(ctx, s) })
	}
	probes.Wait()
}

func (set *Set) probeUntilDone(ctx context.Context, s *socket) {
	defer s.conn.Close()
	first := true
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		err := s.probe(ctx)
		if ctx.Err() != nil {
			return
		}
		switch wasUp := s.up.Swap(err == nil); {
		case err == nil && !wasUp:
			set.logger.Info("Plugin is up", "endpoint", s.path, "names", s.names())
		case err != nil && (wasUp || first):
			set.logger.Warn("Plugin does not answer", "endpoint", s.path, "err", err)
		}
		first = false
	}, probeInterval)
}

// Lookup returns the plugin of that name on the first socket that serves it, or did until it went down, or nil.
func (set *Set) Lookup(name string) *Plugin {
	for _, s := range set.sockets {
		if p := s.served()[name]; p != nil {
			return p
		}
	}
	return nil
}

// Silent lists the sockets that have had time to start and have never answered. Any source could be behind them.
func (set *Set) Silent() []string {
	var paths []string
	for _, s := range set.sockets {
		if s.served() == nil && time.Since(set.created) > startupGrace {
			paths = append(paths, s.path)
		}
	}
	return paths
}

// Endpoint is the state of one socket.
type Endpoint struct {
	Path  string
	Up    bool
	Names []string
}

// Endpoints is the state of every socket.
func (set *Set) Endpoints() []Endpoint {
	endpoints := make([]Endpoint, len(set.sockets))
	for i, s := range set.sockets {
		endpoints[i] = Endpoint{Path: s.path, Up: s.up.Load(), Names: s.names()}
	}
	return endpoints
}
