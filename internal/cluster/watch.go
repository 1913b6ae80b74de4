package cluster

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/capacity-exporter/capacity-exporter/internal/health"
)

// watcher opens watches and judges the source's health by them. The Reflector
// cannot: it retries most faults without a word, and takes silence for calm.
//
// Every watch is short. A server that fails to end one on time has hung, and
// reopening is also the only moment at which withdrawn access shows.
type watcher struct {
	client  *Client
	query   query
	source  *health.Source
	timeout time.Duration
	// hung is set after a silent watch, when the next one's opening proves nothing.
	hung atomic.Bool
}

// patience is how long the server may be silent.
func (w *watcher) patience() time.Duration { return w.timeout + w.timeout/3 }

func (w *watcher) succeed() {
	w.hung.Store(false)
	w.source.Succeed()
}

func (w *watcher) fail(ctx context.Context, verb string, err error) {
	if quiet, hung := errors.AsType[silence](context.Cause(ctx)); hung {
		w.hung.Store(true)
		err = quiet
	} else if ctx.Err() != nil {
		return
	}
	w.source.Fail(w.client.advice(verb, w.query.kind, err))
}

func (w *watcher) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	// The stream that carries the first list keeps the Reflector's long timeout.
	listing := options.SendInitialEvents != nil
	if !listing {
		options.TimeoutSeconds = new(int64(w.timeout.Seconds()))
	}
	options.Watch = true
	ctx, cancel := context.WithCancelCause(ctx)
	s := &stream{watcher: w, ctx: ctx, cancel: cancel, listing: listing, opened: time.Now(), events: make(chan watch.Event)}
	s.watchdog = time.AfterFunc(w.patience(), func() { cancel(silence(w.patience())) })

	events, err := w.client.request(w.query).SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion).Watch(ctx)
	if _, open := events.(*watch.StreamWatcher); err == nil && !open {
		// client-go hides a timeout or a dropped connection behind an empty watch.
		w.fail(ctx, "watch", errors.New("the connection was dropped"))
	} else if err != nil && (!listing || ctx.Err() != nil || utilnet.IsConnectionRefused(err) || apierrors.IsTooManyRequests(err)) {
		// After any other refusal of a streamed list the Reflector tries a paged one, which speaks for itself.
		w.fail(ctx, "watch", err)
	} else if err == nil && !listing && !w.hung.Load() {
		w.succeed()
	}
	if err != nil {
		s.Stop()
		return nil, err
	}
	go s.relay(events)
	return s, nil
}

// stream is one watch, relayed to the Reflector.
type stream struct {
	*watcher
	ctx      context.Context
	cancel   context.CancelCauseFunc
	watchdog *time.Timer
	listing  bool
	opened   time.Time
	events   chan watch.Event
}

func (s *stream) ResultChan() <-chan watch.Event { return s.events }

func (s *stream) Stop() {
	s.watchdog.Stop()
	s.cancel(nil)
}

func (s *stream) relay(source watch.Interface) {
	defer close(s.events)
	defer source.Stop()
	for event := range source.ResultChan() {
		if s.ctx.Err() != nil || !s.forward(event) {
			break
		}
	}
	switch {
	case s.ctx.Err() != nil:
		s.fail(s.ctx, "watch", s.ctx.Err())
	case !s.listing && time.Since(s.opened) >= s.timeout/2:
		s.succeed()
	}
}

// forward passes an event on, and reports whether to go on.
func (s *stream) forward(event watch.Event) bool {
	switch {
	case event.Type == watch.Error:
		if !s.listing {
			s.fail(s.ctx, "watch", apierrors.FromObject(event.Object))
		}
		s.opened = time.Now() // this end is not the server's timeout
		s.send(event)
		return false
	case s.listing && event.Type == watch.Bookmark && endsInitialEvents(event.Object):
		// Change to short watches. The bookmark goes twice because the Reflector
		// takes a watch that ends with no event for a fault, and would list again.
		s.watchdog.Stop()
		s.send(event)
		s.send(event)
		return false
	case s.listing:
		s.watchdog.Reset(s.patience())
	default:
		s.succeed()
		// A backlog may run past the deadline for as long as it keeps coming.
		s.watchdog.Reset(max(s.patience()-time.Since(s.opened), s.patience()-s.timeout))
	}
	s.send(event)
	return true
}

func (s *stream) send(event watch.Event) {
	select {
	case s.events <- event:
	case <-s.ctx.Done():
	}
}

func endsInitialEvents(bookmark runtime.Object) bool {
	meta, ok := bookmark.(metav1.Object)
	return ok && meta.GetAnnotations()[metav1.InitialEventsAnnotationKey] == "true"
}
