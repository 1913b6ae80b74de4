package cluster

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/capacity-exporter/capacity-exporter/internal/health"
	"github.com/capacity-exporter/capacity-exporter/internal/idle"
	"github.com/capacity-exporter/capacity-exporter/internal/object"
)

// idleWatch times the selected pods. It has its own narrow watch and poll, so that the books hold nothing for it.
type idleWatch struct {
	live    *Live
	tracker *idle.Tracker
	stop    context.CancelFunc
	// owners is nil if the rules name none.
	pods, metrics, owners *health.Source

	mu     sync.Mutex
	rules  *idle.Rules
	report *idle.Report
	fault  string
}

// FollowIdle starts, changes or, with nil, stops the timing of idle workloads.
func (l *Live) FollowIdle(ctx context.Context, rules *idle.Rules) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if old := l.idle; old != nil {
		if rules != nil && old.adopt(rules) {
			return
		}
		old.stop()
		l.idle, l.sources = nil, slices.DeleteFunc(l.sources, func(s *health.Source) bool { return s == old.pods || s == old.metrics || s == old.owners })
	}
	if rules == nil {
		return
	}
	w := &idleWatch{live: l, rules: rules, tracker: idle.NewTracker(rules.Signals), pods: l.addSource(health.IdlePods), metrics: l.addSource(health.IdleMetrics)}
	ctx, w.stop = context.WithCancel(ctx)
	if kind, configured := rules.Owner.ObjectKind(); configured {
		w.owners = l.addSource(health.IdleOwners)
		synced := follow(ctx, l, query{kind: kind}, w.owners, store[*idle.Document, idle.Owner]{
			shrink: rules.Owner.Shrink, put: w.tracker.PutOwner, remove: w.tracker.RemoveOwner, replace: w.tracker.ReplaceOwners,
		})
		go after(ctx, synced, w.judge)
	}
	synced := follow(ctx, l, query{object.Pod, rules.Selector}, w.pods, store[*corev1.Pod, idle.Pod]{
		shrink: w.tracker.Shrink, put: w.tracker.PutPod, remove: w.tracker.RemovePod, replace: w.tracker.ReplacePods,
	})
	go after(ctx, synced, func() { w.run(ctx, rules.Selector) })
	l.idle = w
}

func after(ctx context.Context, event <-chan struct{}, do func()) {
	select {
	case <-ctx.Done():
	case <-event:
		do()
	}
}

// Idle is the report made at the last poll, or nil if there is none that can be believed.
func (l *Live) Idle() *idle.Report {
	l.mu.Lock()
	w := l.idle
	l.mu.Unlock()
	if w == nil {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.report
}

// adopt takes new rules if they observe the same things, so that the timers run on.
func (w *idleWatch) adopt(rules *idle.Rules) bool {
	w.mu.Lock()
	same := w.rules.Signals == rules.Signals
	if same {
		w.rules = rules
	}
	w.mu.Unlock()
	if same {
		w.judge()
	}
	return same
}

func (w *idleWatch) run(ctx context.Context, selector string) {
	ticker := time.NewTicker(w.live.options.UsageInterval)
	defer ticker.Stop()
	for {
		switch err := w.poll(ctx, query{object.PodMetrics, selector}); {
		case ctx.Err() != nil:
			return
		case err != nil:
			w.tracker.Miss()
			w.metrics.Fail(err)
		default:
			w.metrics.Succeed()
		}
		w.judge()
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

func (w *idleWatch) poll(ctx context.Context, q query) error {
	options := w.live.options
	ctx, cancel := context.WithTimeoutCause(ctx, options.MaxStaleness+options.UsageTimeout, errors.New("the answer never ended"))
	defer cancel()
	var samples []idle.Sample
	if _, err := w.live.client.list(ctx, q, options.UsageTimeout, func(o object.Object) error {
		samples = append(samples, idle.SampleOf(o.(*metricsv1beta1.PodMetrics)))
		return nil
	}); err != nil {
		return w.live.client.advice("list", q.kind, err)
	}
	// Samples are a poll apart at most, give or take the time that a poll takes.
	w.tracker.Observe(samples, time.Now(), options.UsageInterval+options.UsageTimeout)
	return nil
}

func (w *idleWatch) judge() {
	w.mu.Lock()
	defer w.mu.Unlock()
	now := time.Now()
	clock := idle.Clock{Now: now, OwnersSeen: now, MaxStaleness: w.live.options.MaxStaleness}
	w.report = nil
	if !w.pods.Status().Usable(now, clock.MaxStaleness) {
		return
	}
	// Without its owner's last activity, a workload in use could pass for idle.
	if w.owners != nil {
		owners := w.owners.Status()
		if !owners.Usable(now, clock.MaxStaleness) {
			return
		}
		if !owners.Up {
			clock.OwnersSeen = owners.LastSuccess
		}
	}
	w.report = w.tracker.Report(w.rules, clock)
	if fault := w.report.Fault; fault != nil && fault.Error() != w.fault {
		w.fault = fault.Error()
		w.live.options.Log.Warn("Cannot read a time from an owner of workloads", "err", fault)
	}
}
