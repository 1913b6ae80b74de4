package main

import (
	"context"
	"fmt"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/check"
	"github.com/capacity-exporter/capacity-exporter/internal/app"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
)

// clustersAtOnce bounds the memory that a fleet takes.
const clustersAtOnce = 4

// checkFleet has a result for every context, the worst first.
func (f *checkFlags) checkFleet(
	ctx context.Context, env environment, contexts []string, options app.Options,
) []check.Cluster {
	progress := terminal.NewProgress(env.stderr)
	defer progress.Stop()
	progress.Step("clusters", 0, len(contexts))
	fleet := make([]check.Cluster, len(contexts))
	var group errgroup.Group
	var done atomic.Int64
	group.SetLimit(clustersAtOnce)
	for i, name := range contexts {
		group.Go(func() error {
			warn := func(message string) { progress.Pause(func() { env.warn(name + ": " + message) }) }
			cluster, err := f.readInTime(ctx, name, options, warn)
			if fleet[i] = (check.Cluster{Name: name, Err: err}); err == nil {
				fleet[i].Answer, fleet[i].Err = cluster.Check(ctx, nil)
			}
			progress.Step("clusters", int(done.Add(1)), len(contexts))
			return nil
		})
	}
	_ = group.Wait() // each cluster has its own error
	check.WorstFirst(fleet)
	return fleet
}

// readInTime does not wait for a reading that cannot be ended, as when a credential plugin waits for a login.
func (f *checkFlags) readInTime(
	ctx context.Context, name string, options app.Options, warn func(string),
) (*app.Cluster, error) {
	own := *f.sources
	own.contexts = []string{name}
	credentials, err := own.credentials()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, f.timeout)
	defer cancel()
	var cluster *app.Cluster
	ended := make(chan error, 1)
	go func() {
		var err error
		cluster, err = app.Read(ctx, app.Input{Credentials: credentials, Warn: warn}, options)
		ended <- err
	}()
	select {
	case err := <-ended:
		if err == nil || ctx.Err() == nil {
			return cluster, err
		}
	case <-ctx.Done():
	}
	return nil, fmt.Errorf("%s was not read within %s; --timeout allows longer", credentials.Host, f.timeout)
}
