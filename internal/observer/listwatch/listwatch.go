// Package listwatch keeps an informer from waiting for ever on a streamed list that will never end.
package listwatch

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// idleTimeout is how long a streamed list may go without an object.
const idleTimeout = 30 * time.Second

// WithPagingFallback fails a streamed list that ends, falls silent or goes on to ordinary events without its
// closing bookmark, as behind some proxies. An informer answers a failure by paging; otherwise it would retry.
func WithPagingFallback(inner *cache.ListWatch) *cache.ListWatch {
	return &cache.ListWatch{
		ListWithContextFunc: inner.ListWithContext,
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			stream, err := inner.WatchWithContext(ctx, options)
			if err != nil || options.SendInitialEvents == nil {
				return stream, err
			}
			events := make(chan watch.Event)
			proxy := watch.NewProxyWatcher(events)
			go relay(stream, events, proxy.StopChan())
			return proxy, nil
		},
	}
}

func relay(stream watch.Interface, events chan<- watch.Event, stopped <-chan struct{}) {
	defer close(events)
	defer stream.Stop()
	failure := watch.Event{Type: watch.Error, Object: &metav1.Status{
		Status: metav1.StatusFailure, Message: "the streamed list did not end with its bookmark",
	}}
	// deadline is nil once the list has ended, and ordinary events may follow.
	deadline := time.After(idleTimeout)
	for {
		event, open := failure, true
		select {
		case event, open = <-stream.ResultChan():
		case <-deadline:
		case <-stopped:
			return
		}
		switch listing := deadline != nil; {
		case !listing && !open:
			return
		case !listing || event.Type == watch.Error:
		case event.Type == watch.Added:
			deadline = time.After(idleTimeout)
		case event.Type != watch.Bookmark:
			event = failure
		case kube.EndsStreamedList(event.Object):
			deadline = nil
		}
		select {
		case events <- event:
		case <-stopped:
			return
		}
	}
}
