package cluster

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kubelet"
	"github.com/capacity-exporter/capacity-exporter/internal/object"
	"github.com/capacity-exporter/capacity-exporter/internal/terminal"
)

// oncePatience is how long a person waits for a silent server.
const oncePatience = 30 * time.Second

// Listing reads a cluster once. It needs only the verb list.
type Listing struct {
	// Kinds are read in order. Without nodes or pods it fails; without any other it warns.
	Kinds        []object.Kind
	NodeSelector string
	// Kubelets reads the kubelets if Kinds has object.Kubelet; nil leaves them unread.
	Kubelets *kubelet.Reader

	Visit func(object.Object) error
	// Listed is told of each kind that was read in full.
	Listed func(object.Kind)
	// Progress is told what is being read, and how much of it has arrived.
	Progress func(what string, count int)
	Warn     func(message string)
}

// Read runs a listing.
func (c *Client) Read(ctx context.Context, listing Listing) error {
	var targets []kubelet.Target
	warned := map[string]bool{}
	for _, kind := range listing.Kinds {
		if kind.Is(object.Kubelet) && listing.Kubelets != nil {
			if err := listing.readKubelets(ctx, targets); err != nil {
				return err
			}
		}
		if kind.Resource == "" {
			continue
		}
		q, count := query{kind: kind}, 0
		if kind.Is(object.Node) || kind.Is(object.NodeMetrics) {
			q.labels = listing.NodeSelector
		}
		listing.Progress(kind.QualifiedResource(), 0)
		var visitErr error
		_, err := c.list(ctx, q, oncePatience, func(o object.Object) error {
			if node, ok := o.(*corev1.Node); ok {
				targets = append(targets, targetOf(node))
			}
			count++
			listing.Progress(kind.QualifiedResource(), count)
			visitErr = listing.Visit(o)
			return visitErr
		})
		switch {
		case visitErr != nil:
			return visitErr
		case err == nil:
			listing.Listed(kind)
		case kind.Is(object.Node) || kind.Is(object.Pod) || ctx.Err() != nil:
			return c.advice("list", kind, err)
		default:
			if message := c.advice("list", kind, err).Error(); !warned[message] {
				warned[message] = true
				listing.Warn(message)
			}
		}
	}
	return nil
}

func (l Listing) readKubelets(ctx context.Context, targets []kubelet.Target) error {
	l.Progress("kubelets", len(targets))
	var failures []error
	for _, result := range l.Kubelets.ReadAll(ctx, targets) {
		if result.Err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", result.Name, result.Err))
			continue
		}
		configz := &object.KubeletConfigz{Config: result.Config}
		configz.Name = result.Name
		object.Kubelet.Stamp(configz)
		if err := l.Visit(configz); err != nil {
			return err
		}
	}
	if len(failures) > 0 {
		l.Warn(fmt.Sprintf("no kubelet settings for %s: %v", terminal.Count(len(failures), "node"), failures[0]))
	}
	return ctx.Err()
}
