package app

import (
	"context"
	"slices"
	"sync"
	"time"

	"k8s.io/client-go/rest"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/source"
	"github.com/capacity-exporter/capacity-exporter/internal/source/apiserver"
	"github.com/capacity-exporter/capacity-exporter/internal/source/kubelet"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// Watch follows a cluster in the background until ctx ends. It returns at once, and never gives up on a source.
func Watch(ctx context.Context, credentials *rest.Config, options Options) (*Cluster, error) {
	options = options.withDefaults()
	client, err := apiserver.NewClient(apiserver.ForFollowing(credentials, options.EventPause))
	if err != nil {
		return nil, err
	}
	// A kubelet measures every 10 seconds, so it would gain nothing to ask more often.
	stats := kubelet.Options{Refresh: max(options.UsageInterval, 10*time.Second), PerSecond: 50, Concurrency: 32}
	kubelets, err := options.kubeletReaders(credentials, kubelet.Options{}, stats)
	if err != nil {
		return nil, err
	}
	stateOptions := options.stateOptions()
	stateOptions.Watch = &state.WatchOptions{
		MaxPollGap: options.UsageInterval + options.UsageTimeout, Log: options.Log,
	}
	for _, reader := range kubelets {
		stateOptions.Watch.Kubelets = append(stateOptions.Watch.Kubelets, reader.Kind())
	}
	cluster := &Cluster{options: options, state: state.New(stateOptions, options.Config.Config)}
	var sink source.WatchSink = cluster.state
	for _, reader := range kubelets {
		follower := kubelet.NewFollower(reader, sink, options.MaxStaleness, options.Log)
		go follower.Run(ctx)
		sink = follower
	}
	if options.AfterPodPoll != nil {
		sink = pollHook{WatchSink: sink, after: options.AfterPodPoll}
	}
	followOptions := apiserver.FollowOptions{
		ReadOptions: apiserver.ReadOptions{
			NodeSelector: options.NodeSelector.String(), FactsOf: cluster.state.FactsOf,
			NeedsOnlySums: cluster.state.NeedsOnlySums,
		},
		MaxStaleness: options.MaxStaleness,
		WatchTimeout: options.WatchTimeout, UsageInterval: options.UsageInterval, UsageTimeout: options.UsageTimeout,
	}
	cluster.followers = &followers{ctx: ctx, follow: func(ctx context.Context, kind kube.Kind) {
		// A reading is kept with its node or pod, so those must come first.
		if !kind.Polled || cluster.waitForSync(ctx) {
			client.Follow(ctx, kind, followOptions, sink)
		}
	}}
	cluster.followers.reconcile(cluster.state.Kinds(), nil)
	go func() {
		if cluster.waitForSync(ctx) {
			cluster.warnOfNodeLabels(func(message string) { options.Log.Warn(message) })
			cluster.warnOfPrices(func(message string) { options.Log.Warn(message) })
		}
	}()
	go cluster.watchLosses(ctx)
	return cluster, nil
}

// waitForSync returns false if ctx ends before nodes and pods have been listed.
func (c *Cluster) waitForSync(ctx context.Context) bool {
	select {
	case <-c.state.Synced():
		return true
	case <-ctx.Done():
		return false
	}
}

// followers runs one goroutine for each kind that the state wants. Only one caller at a time may reconcile them.
type followers struct {
	ctx     context.Context
	follow  func(context.Context, kube.Kind)
	running []follower
}

type follower struct {
	kind kube.Kind
	// stop returns once the follower has pushed for the last time.
	stop func()
}

// reconcile follows exactly these kinds, and starts afresh with those that must be listed again.
func (f *followers) reconcile(kinds, relist []kube.Kind) {
	var kept []follower
	for _, running := range f.running {
		if slices.ContainsFunc(kinds, running.kind.Is) && !slices.ContainsFunc(relist, running.kind.Is) {
			kept = append(kept, running)
		} else {
			running.stop()
		}
	}
	f.running = kept
	for _, kind := range kinds {
		isRunning := slices.ContainsFunc(f.running, func(running follower) bool { return running.kind.Is(kind) })
		if kind.Resource != "" && !isRunning {
			f.start(kind)
		}
	}
}

func (f *followers) start(kind kube.Kind) {
	ctx, cancel := context.WithCancel(f.ctx)
	var done sync.WaitGroup
	done.Go(func() { f.follow(ctx, kind) })
	f.running = append(f.running, follower{kind: kind, stop: func() {
		cancel()
		done.Wait()
	}})
}

// pollHook calls after at the end of each poll of the pods' usage.
type pollHook struct {
	source.WatchSink
	after func()
}

func (h pollHook) Replace(kind kube.Kind, list source.List) error {
	if kind.Is(kube.PodMetrics) {
		defer h.after()
	}
	return h.WatchSink.Replace(kind, list)
}
