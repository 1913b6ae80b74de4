package apiserver

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

const (
	// pageSize is large because no page is held whole here, while each costs the server a pass over its cache.
	pageSize = 5000
	// retries is how often a request is repeated when the server says when to come back.
	retries = 3
	// The server need not send what the totals would ignore. A pod that finishes arrives as a delete.
	unfinishedPods = "status.phase!=Succeeded,status.phase!=Failed"
)

func (r *resourceClient) request(options metav1.ListOptions) *rest.Request {
	options.LabelSelector, options.FieldSelector = r.labelSelector, r.fieldSelector
	return r.rest.Get().AbsPath(r.kind.Path()).MaxRetries(retries).
		SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion)
}

// list hands each object to visit as it arrives, so that no page is ever held whole.
// It gives up when nothing has arrived for idleTimeout, and returns the list's resource version.
func (r *resourceClient) list(
	ctx context.Context, idleTimeout time.Duration, visit func(kube.Object) error,
) (resourceVersion string, err error) {
	// With no resourceVersion the server honours the limit; with 0 it would send everything at once.
	options := metav1.ListOptions{Limit: pageSize}
	for {
		meta, err := r.listPage(ctx, options, idleTimeout, visit)
		if err != nil || meta.Continue == "" {
			return meta.ResourceVersion, err
		}
		options.Continue = meta.Continue
	}
}

func (r *resourceClient) listPage(
	ctx context.Context, options metav1.ListOptions, idleTimeout time.Duration, visit func(kube.Object) error,
) (metav1.ListMeta, error) {
	ctx, watchdog, cancel := withIdleTimeout(ctx, idleTimeout)
	defer cancel()
	page := &page{objects: &r.objects, visit: func(o kube.Object) error {
		watchdog.Stop()
		defer watchdog.Reset(idleTimeout)
		return visit(o)
	}}
	body, err := r.request(options).Stream(ctx)
	if err == nil {
		err = page.read(r.buffered(body))
		_ = body.Close()
	}
	if err != nil {
		err = cmp.Or(context.Cause(ctx), err)
	}
	return page.meta, err
}

// withIdleTimeout ends a context unless the watchdog is reset in time.
func withIdleTimeout(ctx context.Context, timeout time.Duration) (context.Context, *time.Timer, func()) {
	var throttled atomic.Bool
	ctx, cancel := context.WithCancelCause(context.WithValue(ctx, throttledKey{}, &throttled))
	watchdog := time.AfterFunc(timeout, func() {
		if throttled.Load() {
			cancel(apierrors.NewTooManyRequests(fmt.Sprintf("it asks us to wait for more than %s", timeout), 0))
			return
		}
		cancel(fmt.Errorf("the server sent nothing for %s", timeout))
	})
	return ctx, watchdog, func() {
		watchdog.Stop()
		cancel(nil)
	}
}
