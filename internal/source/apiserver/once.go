package apiserver

import (
	"context"
	"fmt"
	"strings"
	"time"

	resourcev1 "k8s.io/api/resource/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/source"
)

// onceIdleTimeout is how long a person waits for a silent server.
const onceIdleTimeout = 30 * time.Second

// ReadOnce lists each kind into a sink, after the header that makes a kind which could not be
// listed count as unread. It fails without a required kind, and tells warn of any other.
func (c *Client) ReadOnce(
	ctx context.Context, kinds []kube.Kind, options ReadOptions, sink source.Sink, warn func(error),
) error {
	if err := sink.Put(kube.Snapshot, kube.NewSnapshotHeader(time.Now())); err != nil {
		return err
	}
	var forbidden []string
	var refusal error
	for _, kind := range kinds {
		if kind.Resource == "" {
			continue
		}
		ofKind := options
		if kind.Polled {
			ofKind.FactsOf = nil // only a poll may be reduced
		}
		client, err := c.resourceClient(kind, ofKind)
		if err != nil {
			return err
		}
		var sinkErr error
		_, err = client.list(ctx, onceIdleTimeout, func(o kube.Object) error {
			sinkErr = sink.Put(kind, o)
			return sinkErr
		})
		switch {
		case sinkErr != nil:
			return sinkErr
		case err == nil, client.hasNone(err):
			sink.MarkSynced(kind)
		case kind.Required || ctx.Err() != nil:
			return client.advice("list", err)
		case apierrors.IsNotFound(err) && kube.Group(kind.APIVersion) == resourcev1.GroupName:
			// Before 1.34 no server has these, which is nothing to mend. An answer that needs one says so.
		case apierrors.IsForbidden(err) && kind.IsOfAutoscaler():
			// A server refuses even what it does not serve. An answer that needs a pool's limits says so.
		case apierrors.IsForbidden(err):
			forbidden, refusal = append(forbidden, kind.QualifiedResource()), client.advice("list", err)
		default:
			warn(client.advice("list", err))
		}
	}
	if len(forbidden) > 1 {
		const format = `not allowed to list %s: grant the verb "list" on these resources in a ClusterRole`
		refusal = fmt.Errorf(format, strings.Join(forbidden, ", "))
	}
	if refusal != nil {
		warn(refusal)
	}
	return nil
}
