package cluster

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"

	"github.com/capacity-exporter/capacity-exporter/internal/object"
)

const (
	// pageSize is large because no page is held whole here, while each costs the server a pass over its cache.
	pageSize = 5000
	// retries is how often a request is repeated when the server says when to come back.
	retries = 3
	// The server need not send what the books would ignore. A pod that finishes arrives as a delete.
	unfinishedPods = "status.phase!=Succeeded,status.phase!=Failed"
)

// query is a kind, narrowed by a label selector.
type query struct {
	kind   object.Kind
	labels string
}

func (c *Client) request(q query) *rest.Request {
	request := c.rest.Get().AbsPath(q.kind.Path()).MaxRetries(retries)
	if q.labels != "" {
		request.Param("labelSelector", q.labels)
	}
	if q.kind.Is(object.Pod) {
		request.Param("fieldSelector", unfinishedPods)
	}
	if _, ok := q.kind.New().(protoMessage); !ok {
		request.SetHeader("Accept", runtime.ContentTypeJSON)
	}
	return request
}

// list hands each object to visit as it arrives, so that no page is ever held whole.
// It gives up when nothing has arrived for patience, and returns the list's resource version.
func (c *Client) list(ctx context.Context, q query, patience time.Duration, visit func(object.Object) error) (string, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(patience, func() { cancel(silence(patience)) })
	defer watchdog.Stop()

	page := &page{kind: q.kind, visit: func(o object.Object) error {
		watchdog.Stop()
		defer watchdog.Reset(patience)
		return visit(o)
	}}
	for {
		// With no resourceVersion the server honours the limit; with 0 it would send everything at once.
		request := c.request(q).Param("limit", strconv.Itoa(pageSize))
		if page.meta.Continue != "" {
			request.Param("continue", page.meta.Continue)
		}
		body, err := request.Stream(ctx)
		if err == nil {
			err = page.read(body)
			_ = body.Close()
		}
		if err != nil && ctx.Err() != nil {
			return "", context.Cause(ctx)
		}
		if err != nil || page.meta.Continue == "" {
			return page.meta.ResourceVersion, err
		}
		watchdog.Reset(patience)
	}
}

// silence is the error of a request that hangs.
type silence time.Duration

func (s silence) Error() string {
	return fmt.Sprintf("the server sent nothing for %s", time.Duration(s))
}
