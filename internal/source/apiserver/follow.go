package apiserver

import (
	"context"
	"errors"
	"math"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	clientfeatures "k8s.io/client-go/features"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/source"
)

// FollowOptions says how to follow a kind.
type FollowOptions struct {
	ReadOptions
	// WatchTimeout is the life of a watch, and so bounds how long a fault goes unnoticed.
	WatchTimeout time.Duration
	// UsageInterval is the time between polls of metrics-server, and UsageTimeout how long it may be silent.
	UsageInterval, UsageTimeout time.Duration
	// MaxStaleness is the age at which a reading is of no use, and so bounds a poll.
	MaxStaleness time.Duration
}

// follower keeps a sink equal to one kind of the cluster.
//
// It stands in for client-go's Reflector, which cannot tell whether its store is current:
// that retries most faults without a word, and takes a silent server for a quiet cluster.
type follower struct {
	*resourceClient
	options FollowOptions
	sink    source.WatchSink
	// streams is false once the server has shown that it does not end a streamed list, but does send pages.
	streams bool
	// listed counts the objects of the last list, and lastData is when that or an event last came.
	listed   int
	lastData time.Time
}

// Follow keeps a sink equal to one kind of the cluster until ctx ends. It never gives up.
func (c *Client) Follow(ctx context.Context, kind kube.Kind, options FollowOptions, sink source.WatchSink) {
	client, err := c.resourceClient(kind, options.ReadOptions)
	if err != nil {
		sink.MarkFailed(kind, err)
		return
	}
	streams := clientfeatures.FeatureGates().Enabled(clientfeatures.WatchListClient)
	f := &follower{resourceClient: client, options: options, sink: sink, streams: streams}
	if kind.Polled {
		f.poll(ctx)
	} else {
		f.listAndWatch(ctx)
	}
}

// idleTimeout is how long the server may be silent.
func (f *follower) idleTimeout() time.Duration { return f.options.WatchTimeout * 4 / 3 }

// listAndWatch lists again after any fault, because only data shows that a kind is current again.
func (f *follower) listAndWatch(ctx context.Context) {
	const firstDelay = 500 * time.Millisecond
	// A longer delay would be added to every outage.
	initial := wait.Backoff{
		Duration: firstDelay,
		Factor:   2,
		Jitter:   0.5,
		Steps:    math.MaxInt,
		Cap:      max(f.options.WatchTimeout/3, firstDelay),
	}
	for backoff := initial; ; {
		version, err := f.replace(ctx)
		for listed := time.Now(); err == nil; {
			if time.Since(listed) > f.idleTimeout() {
				backoff = initial
			}
			version, err = f.watch(ctx, version)
		}
		if ctx.Err() != nil {
			return
		}
		delay := backoff.Step()
		if f.hasNone(err) {
			// There is nothing to watch, but an upgrade of the server may bring the kind.
			_, err = f.replaceWith(func(visitFunc) (string, error) { return "", nil })
			delay = f.options.WatchTimeout
		}
		if err != nil {
			f.sink.MarkFailed(f.kind, err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(delay):
		}
	}
}

// replace lists the kind into the sink: as a stream, which costs the server least, or else in pages.
func (f *follower) replace(ctx context.Context) (string, error) {
	var streamErr error
	if f.streams {
		version, err := f.replaceWith(func(visit visitFunc) (string, error) { return f.streamList(ctx, visit) })
		if err == nil {
			return version, nil
		}
		// A server that refuses to stream may well send pages. Any other fault is reported before they are tried.
		_, refused := errors.AsType[*apierrors.StatusError](err)
		if ctx.Err() == nil && (!refused || apierrors.IsTooManyRequests(err)) {
			f.sink.MarkFailed(f.kind, f.advice("watch", err))
		}
		streamErr = err
	}
	version, err := f.replaceWith(func(visit visitFunc) (string, error) { return f.list(ctx, f.idleTimeout(), visit) })
	if err != nil {
		return "", f.advice("list", err)
	}
	f.streams = f.streams && !errors.Is(streamErr, errNoBookmark)
	return version, nil
}

type visitFunc = func(kube.Object) error

func (f *follower) replaceWith(list func(visitFunc) (string, error)) (version string, err error) {
	f.listed = 0
	f.objects.forgetNodes()
	err = f.sink.Replace(f.kind, func(visit visitFunc) (err error) {
		version, err = list(func(object kube.Object) error {
			f.listed++
			return visit(object)
		})
		return err
	})
	f.lastData = time.Now()
	return version, err
}
