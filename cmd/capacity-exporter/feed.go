package main

import (
	"context"
	"slices"
	"time"

	"github.com/capacity-exporter/capacity-exporter/collector"
	"github.com/capacity-exporter/capacity-exporter/internal/cluster"
	"github.com/capacity-exporter/capacity-exporter/internal/kubelet"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/load"
)

// feed is what serve serves, whether it follows a cluster or was read once.
type feed struct {
	snapshot func() collector.Snapshot
	ready    func() error
	example  bool
}

func (s *source) feed(ctx context.Context, options cluster.Options) (feed, error) {
	if !s.isLive() {
		loaded, err := s.load(ctx)
		if err != nil {
			return feed{}, err
		}
		return feed{snapshot: func() collector.Snapshot { return snapshotOf(loaded) }, ready: func() error { return nil }, example: loaded.Example}, nil
	}
	client, kubelets, err := s.connect(kubelet.Options{})
	if err != nil {
		return feed{}, err
	}
	options.NodeSelector, options.MaxStaleness, options.Kubelets, options.Log = s.nodeSelector, s.maxStaleness, kubelets, s.env.log
	live := client.Follow(ctx, ledger.New(s.rules(s.config)), options)
	return feed{
		snapshot: func() collector.Snapshot { return collector.Snapshot{Books: live.Books(), Sources: live.Sources()} },
		ready:    live.Ready,
	}, nil
}

// snapshotOf presents books that were read once. They cannot fall behind, so they are current.
func snapshotOf(loaded *load.Cluster) collector.Snapshot {
	sources := slices.Clone(loaded.Sources)
	for i := range sources {
		if sources[i].Up {
			sources[i].LastSuccess = time.Now()
		}
	}
	return collector.Snapshot{Books: loaded.Books(), Sources: sources, Example: loaded.Example}
}
