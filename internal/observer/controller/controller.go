// Package controller keeps one worker running for each indicant, which fetches on schedule and
// writes the status. It imports indicant, target, query, plugin, obi, client-go and client_golang.
package controller

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/capacity-exporter/capacity-exporter/internal/observer/indicant"
	"github.com/capacity-exporter/capacity-exporter/internal/observer/plugin"
	"github.com/capacity-exporter/capacity-exporter/internal/observer/target"
)

// Controller fills in the status of indicants. It is also the collector of its own metrics.
type Controller struct {
	store   *store
	targets *target.Finder
	plugins *plugin.Set
	logger  *slog.Logger
	metrics *metrics

	mu      sync.Mutex
	workers map[cache.ObjectName]*worker // nil unless leading
}

// New starts watching indicants, until ctx ends. Nothing is written before Lead is called.
func New(ctx context.Context, config *rest.Config, plugins *plugin.Set, logger *slog.Logger) (*Controller, error) {
	store, err := newStore(config)
	if err != nil {
		return nil, err
	}
	config = rest.CopyConfig(config)
	config.ContentType = "application/vnd.kubernetes.protobuf"
	core, err := corev1client.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	go store.informer.RunWithContext(ctx)
	return &Controller{
		store:   store,
		targets: target.NewFinder(ctx, core.RESTClient()),
		plugins: plugins,
		logger:  logger,
		metrics: newMetrics(),
	}, nil
}

// Ready reports whether the indicants have been listed, so that this replica could lead.
func (c *Controller) Ready() bool { return c.store.informer.HasSynced() }

// Lead does the work until ctx ends, and returns once every worker has stopped.
func (c *Controller) Lead(ctx context.Context) error {
	var running sync.WaitGroup
	c.setWorkers(map[cache.ObjectName]*worker{})
	defer running.Wait()
	defer c.setWorkers(nil)

	changed := func(object any) {
		if name, err := cache.DeletionHandlingObjectToName(object); err == nil {
			c.reconcile(ctx, name, &running)
		}
	}
	registration, err := c.store.informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: changed, DeleteFunc: changed, UpdateFunc: func(_, object any) { changed(object) },
	})
	if err != nil {
		if ctx.Err() != nil {
			return nil //nolint:nilerr // The informer stopped because the process is stopping.
		}
		return err
	}
	c.logger.Info("Started leading")
	<-ctx.Done()
	c.logger.Info("Stopped leading")
	return c.store.informer.RemoveEventHandler(registration)
}

func (c *Controller) setWorkers(workers map[cache.ObjectName]*worker) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.workers = workers
}

// reconcile gives the indicant a worker for its present spec, or none if it is gone.
func (c *Controller) reconcile(ctx context.Context, name cache.ObjectName, running *sync.WaitGroup) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if ctx.Err() != nil {
		return
	}
	in, w := c.store.cached(name), c.workers[name]
	if w != nil && (in == nil || !w.serves(in)) {
		w.stop()
		delete(c.workers, name)
		w = nil
	}
	if in == nil {
		return
	}
	if w == nil {
		ctx, stop := context.WithCancel(ctx)
		w = &worker{
			Controller:    c,
			name:          name,
			uid:           in.UID,
			generation:    in.Generation,
			started:       time.Now(),
			stop:          stop,
			finalizerSeen: make(chan struct{}, 1),
			log:           c.logger.With("indicant", name.String()),
		}
		c.workers[name] = w
		running.Go(func() { w.run(ctx, in) })
	}
	if slices.Contains(in.Finalizers, indicant.ArbiterFinalizer) {
		select {
		case w.finalizerSeen <- struct{}{}:
		default:
		}
	}
}
