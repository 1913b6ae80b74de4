package cluster

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/capacity-exporter/capacity-exporter/internal/health"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/object"
)

// poller reads one kind of metrics in the background.
type poller struct {
	client  *Client
	query   query
	source  *health.Source
	options Options
	log     *slog.Logger
	// replace makes the readings that poll puts the ledger's only ones.
	replace func(poll func(put func(ledger.Reading)) error) error

	// newest is the latest timestamp that we were served, and advanced is when it last changed.
	newest   int64
	advanced time.Time
}

// pollSummary is what one poll held.
type pollSummary struct {
	fresh, stale, refused int
	refusal               error
	newest                int64
	window                time.Duration
}

func (p *poller) run(ctx context.Context) {
	ticker := time.NewTicker(p.options.UsageInterval)
	defer ticker.Stop()
	for {
		err := p.poll(ctx)
		switch {
		case ctx.Err() != nil:
			return
		case err != nil:
			p.source.Fail(err)
		default:
			p.source.Succeed()
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

func (p *poller) poll(ctx context.Context) error {
	var summary pollSummary
	now := time.Now()
	err := p.replace(func(put func(ledger.Reading)) error {
		// A trickle must not keep a poll open for ever either.
		ctx, cancel := context.WithTimeoutCause(ctx, p.options.MaxStaleness+p.options.UsageTimeout, silence(p.options.MaxStaleness))
		defer cancel()
		_, err := p.client.list(ctx, p.query, p.options.UsageTimeout, func(o object.Object) error {
			if reading, ok := summary.accept(o, now, p.options.MaxStaleness); ok {
				put(reading)
			}
			return nil
		})
		return err
	})
	if err != nil {
		return p.client.advice("list", p.query.kind, err)
	}
	if summary.refused > 0 {
		p.log.Warn("Dropped bad usage readings", "count", summary.refused, "example", summary.refusal)
	}
	return p.judge(summary, now)
}

func (s *pollSummary) accept(o object.Object, now time.Time, maxStaleness time.Duration) (reading ledger.Reading, ok bool) {
	var window time.Duration
	var err error
	switch metrics := o.(type) {
	case *metricsv1beta1.NodeMetrics:
		reading, err = ledger.NodeReading(metrics)
		window = metrics.Window.Duration
	case *metricsv1beta1.PodMetrics:
		reading, err = ledger.PodReading(metrics)
		window = metrics.Window.Duration
	}
	switch {
	case err != nil:
		s.refused, s.refusal = s.refused+1, err
	case reading.At < now.Add(-maxStaleness).Unix():
		s.stale++
	default:
		s.fresh, s.newest, s.window = s.fresh+1, max(s.newest, reading.At), max(s.window, window)
		// A kubelet whose clock runs ahead must not put off its reading's expiry.
		reading.At = min(reading.At, now.Unix())
		return reading, true
	}
	return reading, false
}

// judge decides whether an answer shows that metrics-server still measures.
func (p *poller) judge(summary pollSummary, now time.Time) error {
	resource := p.query.kind.QualifiedResource()
	if summary.newest != p.newest {
		p.newest, p.advanced = summary.newest, now
	}
	switch {
	case summary.fresh == 0 && summary.stale > 0:
		return fmt.Errorf("every reading of %s is older than --max-staleness: metrics-server is stuck, or a clock is wrong", resource)
	case summary.fresh == 0:
		return fmt.Errorf("metrics-server has no readings of %s: it may be starting, or unable to reach the kubelets", resource)
	// A reading's window is about the time between two of metrics-server's scrapes.
	case summary.window > 0 && now.Sub(p.advanced) > max(summary.window*3/2, 20*time.Second):
		return fmt.Errorf("the timestamps of %s have stopped advancing: metrics-server is stuck", resource)
	}
	return nil
}
