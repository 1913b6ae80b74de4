package apiserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

var (
	errDropped    = errors.New("the connection was dropped")
	errNoBookmark = errors.New("the streamed list did not end with its bookmark")
)

// open starts a watch. The caller must close its body.
func (f *follower) open(ctx context.Context, options metav1.ListOptions) (*eventStream, error) {
	options.Watch, options.AllowWatchBookmarks = true, true
	body, err := f.request(options).Stream(ctx)
	if err != nil && isDropped(err) {
		err = errDropped
	}
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return &eventStream{resourceClient: f.resourceClient, body: body, stream: f.buffered(body)}, nil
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
	defer events.body.Close()
	for {
		e, err := events.next()
		switch {
		case ctx.Err() != nil:
			return "", fmt.Errorf("%w: %w", errNoBookmark, context.Cause(ctx))
		case errors.Is(err, io.EOF):
			return "", errNoBookmark
		case err != nil:
			return "", err
		case e.change == watch.Bookmark && kube.EndsStreamedList(e.object.(runtime.Object)):
			return e.resourceVersion, nil
		case e.change == watch.Bookmark:
			continue // it must not keep a list that never ends from timing out
		case e.change != watch.Added:
			return "", errNoBookmark
		}
		if err := visit(e.object); err != nil {
			return "", err
		}
		watchdog.Reset(f.idleTimeout())
	}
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
	// The sink does not get this object, so a change in it must not pass for a heartbeat later.
	defer f.objects.forgetNodes()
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
	defer events.body.Close()
	for {
		e, err := events.next()
		if errors.Is(err, io.EOF) {
			return version, count, context.Cause(ctx)
		}
		if err == nil {
			err = f.apply(e)
		}
		if err != nil {
			return "", 0, cmp.Or(context.Cause(ctx), err)
		}
		version = e.resourceVersion
		count++
		f.lastData = time.Now()
		f.sink.MarkSynced(f.kind)
		// A backlog may run past the deadline for as long as it keeps coming.
		watchdog.Reset(max(f.idleTimeout()-time.Since(opened), f.idleTimeout()-timeout))
	}
}

func (f *follower) apply(e event) error {
	switch {
	case e.object == nil || e.change == watch.Bookmark:
	case e.change == watch.Deleted:
		f.sink.Delete(f.kind, e.object.GetNamespace(), e.object.GetName())
	default:
		return f.sink.Put(f.kind, e.object)
	}
	return nil
}
