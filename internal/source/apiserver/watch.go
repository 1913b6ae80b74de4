package apiserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

var (
	errDropped    = errors.New("the connection was dropped")
	errNoBookmark = errors.New("the streamed list did not end with its bookmark")
)

// open starts a watch. client-go hides a timeout or a dropped connection behind an empty one.
func (f *follower) open(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	options.Watch, options.AllowWatchBookmarks = true, true
	events, err := f.request(options).Watch(ctx)
	if _, isOpen := events.(*watch.StreamWatcher); err == nil && !isOpen {
		err = errDropped
	}
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return events, nil
}

// objectOf is an event's object, or the error that the event stands for.
func (f *follower) objectOf(event watch.Event) (kube.Object, error) {
	if event.Type == watch.Error {
		return nil, apierrors.FromObject(event.Object)
	}
	object, ok := event.Object.(kube.Object)
	if !ok {
		return nil, fmt.Errorf("the server sent an event of a %T", event.Object)
	}
	f.kind.Stamp(object)
	return object, nil
}

// streamList reads a list that is sent as the first events of a watch, and returns its resource version.
func (f *follower) streamList(ctx context.Context, visit func(kube.Object) error) (string, error) {
	ctx, watchdog, cancel := withIdleTimeout(ctx, f.idleTimeout())
	defer cancel()
	events, err := f.open(ctx, metav1.ListOptions{
		SendInitialEvents: new(true), ResourceVersionMatch: metav1.ResourceVersionMatchNotOlderThan,
	})
	if err != nil {
		return "", err
	}
	defer events.Stop()
	for event := range events.ResultChan() {
		object, err := f.objectOf(event)
		switch {
		case ctx.Err() != nil:
			return "", fmt.Errorf("%w: %w", errNoBookmark, context.Cause(ctx))
		case err != nil:
			return "", err
		case event.Type == watch.Bookmark && kube.EndsStreamedList(event.Object):
			return object.GetResourceVersion(), nil
		case event.Type == watch.Bookmark:
			continue // it must not keep a list that never ends from timing out
		case event.Type != watch.Added:
			return "", errNoBookmark
		}
		if err := visit(object); err != nil {
			return "", err
		}
		watchdog.Reset(f.idleTimeout())
	}
	if ctx.Err() != nil {
		return "", fmt.Errorf("%w: %w", errNoBookmark, context.Cause(ctx))
	}
	return "", errNoBookmark
}

// watch applies the changes after a resource version, and returns the version to go on from.
//
// Every watch is short. A server that fails to end one on time has hung, and
// reopening is also the only moment at which withdrawn access shows.
func (f *follower) watch(ctx context.Context, version string) (string, error) {
	opened := time.Now()
	latest, events, err := f.applyEvents(ctx, version)
	switch {
	case err != nil:
		return "", f.advice("watch", err)
	case events > 0 && (latest != version || time.Since(opened) >= time.Second):
		return latest, nil
	case time.Since(opened) < f.options.WatchTimeout.Truncate(time.Second)*9/10:
		return "", f.advice("watch", errDropped)
	}
	// A server may send no bookmark for a quiet kind, but a proxy that swallows events ends a watch in
	// just the same way. Only a list tells them apart. A long one is put off while the server answers.
	if f.listed <= pageSize || time.Since(f.lastData) >= f.options.MaxStaleness {
		return f.replace(ctx)
	}
	ignore := func(kube.Object) error { return nil }
	if _, err := f.listPage(ctx, metav1.ListOptions{Limit: 1}, f.options.WatchTimeout/3, ignore); err != nil {
		return "", f.advice("list", err)
	}
	f.sink.MarkSynced(f.kind)
	return version, nil
}

func (f *follower) applyEvents(ctx context.Context, version string) (latest string, count int, err error) {
	opened, timeout := time.Now(), f.options.WatchTimeout
	ctx, watchdog, cancel := withIdleTimeout(ctx, f.idleTimeout())
	defer cancel()
	events, err := f.open(
		ctx,
		metav1.ListOptions{ResourceVersion: version, TimeoutSeconds: new(int64(timeout.Seconds()))},
	)
	if err != nil {
		return "", 0, err
	}
	defer events.Stop()
	for event := range events.ResultChan() {
		object, err := f.objectOf(event)
		if err == nil {
			err = f.apply(event.Type, object)
		}
		if err != nil {
			return "", 0, cmp.Or(context.Cause(ctx), err)
		}
		version = object.GetResourceVersion()
		count++
		f.lastData = time.Now()
		f.sink.MarkSynced(f.kind)
		// A backlog may run past the deadline for as long as it keeps coming.
		watchdog.Reset(max(f.idleTimeout()-time.Since(opened), f.idleTimeout()-timeout))
	}
	return version, count, context.Cause(ctx)
}

func (f *follower) apply(change watch.EventType, object kube.Object) error {
	switch change {
	case watch.Added, watch.Modified:
		return f.sink.Put(f.kind, object)
	case watch.Deleted:
		f.sink.Delete(f.kind, object.GetNamespace(), object.GetName())
	}
	return nil
}
