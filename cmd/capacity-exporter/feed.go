package main

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/capacity-exporter/capacity-exporter/collector"
	"github.com/capacity-exporter/capacity-exporter/internal/cluster"
	"github.com/capacity-exporter/capacity-exporter/internal/config"
	"github.com/capacity-exporter/capacity-exporter/internal/headroom"
	"github.com/capacity-exporter/capacity-exporter/internal/kubelet"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/load"
)

// feed is what serve serves, whether it follows a cluster or was read once.
type feed struct {
	snapshot func() collector.Snapshot
	ready    func() error
	// apply puts a new configuration to use, or fails and leaves the last one.
	apply   func(config.Config) error
	example bool
}

func (s *source) feed(ctx context.Context, options cluster.Options) (feed, error) {
	if s.isLive() {
		return s.liveFeed(ctx, options)
	}
	first, err := s.load(ctx)
	if err != nil {
		return feed{}, err
	}
	var loaded atomic.Pointer[load.Cluster]
	loaded.Store(first)
	return feed{
		snapshot: func() collector.Snapshot { return snapshotOf(loaded.Load()) },
		ready:    func() error { return nil },
		example:  first.Example,
		apply: func(c config.Config) error {
			if slices.Contains(s.files, "-") {
				return errors.New("the dump came on standard input, and cannot be read again")
			}
			again := *s
			again.config = c
			next, err := again.load(ctx)
			if err == nil {
				loaded.Store(next)
			}
			return err
		},
	}, nil
}

func (s *source) liveFeed(ctx context.Context, options cluster.Options) (feed, error) {
	client, kubelets, err := s.connect(kubelet.Options{})
	if err != nil {
		return feed{}, err
	}
	options.NodeSelector, options.MaxStaleness, options.Kubelets, options.Log = s.nodeSelector, s.maxStaleness, kubelets, s.env.log
	books := ledger.New(s.rules(s.config))
	live := client.Follow(ctx, books, options)
	var current atomic.Pointer[config.Config]
	apply := func(c config.Config) error {
		books.SetRules(s.rules(c))
		if s.answersFit || len(c.ResourcePools) > 0 {
			live.FollowPolicies(ctx)
		}
		live.FollowIdle(ctx, c.Idle)
		current.Store(&c)
		return nil
	}
	snapshot := func() collector.Snapshot {
		// The pools come first: by the time they are stored, what they rest on is being followed.
		pools, books := current.Load().ResourcePools, live.Books()
		read := live.Policies(books)
		rules := headroom.Rules{Pools: pools, Policies: read.Policies, Lost: read.Lost}
		return collector.Snapshot{Books: books, Sources: live.Sources(), Idle: live.Idle(), Headroom: rules}
	}
	return feed{snapshot: snapshot, ready: live.Ready, apply: apply}, apply(s.config)
}

// snapshotOf presents books that were read once. They cannot fall behind, so they are current.
func snapshotOf(loaded *load.Cluster) collector.Snapshot {
	sources := slices.Clone(loaded.Sources)
	for i := range sources {
		if sources[i].Up {
			sources[i].LastSuccess = time.Now()
		}
	}
	return collector.Snapshot{Books: loaded.Books(), Sources: sources, Example: loaded.Example, Headroom: loaded.Headroom, Idle: loaded.Idle}
}
