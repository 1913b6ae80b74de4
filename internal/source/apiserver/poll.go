package apiserver

import (
	"context"
	"fmt"
	"time"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// poll lists a kind of metrics at each interval, until ctx ends.
func (f *follower) poll(ctx context.Context) {
	ticker := time.NewTicker(f.options.UsageInterval)
	defer ticker.Stop()
	for {
		if err := f.pollOnce(ctx); err != nil && ctx.Err() == nil {
			f.sink.MarkFailed(f.kind, f.advice("list", err))
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

func (f *follower) pollOnce(ctx context.Context) error {
	// An answer that trickles in must not keep a poll open for ever.
	limit := f.options.MaxStaleness + f.options.UsageTimeout
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("the answer did not end within %s", limit))
	defer cancel()
	return f.sink.Replace(f.kind, func(visit func(kube.Object) error) error {
		_, err := f.list(ctx, f.options.UsageTimeout, visit)
		return err
	})
}
