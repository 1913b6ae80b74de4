package kubelet

import (
	"context"
	"log/slog"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/source"
)

const (
	// firstRetry is the wait after a first failure. It doubles with each further one, up to Options.Refresh.
	firstRetry = 10 * time.Second
	// jitterFactor spreads out the later reads of nodes that were first read together.
	jitterFactor = 0.1
)

// Follower stands before a sink, and keeps the kubelets' answers in it in step with the nodes that pass.
type Follower struct {
	source.WatchSink
	reader       *Reader
	log          *slog.Logger
	maxStaleness time.Duration
	// Nodes whose last read failed wait in a queue of their own, so that
	// kubelets that hang cannot hold every worker.
	reads, retries workqueue.TypedDelayingInterface[*followedNode]

	mu    sync.Mutex
	nodes map[string]*followedNode
	// answering counts the kubelets whose last read succeeded.
	answering int
	// down is set once the sink has been told that no kubelet answers.
	down bool
}

// followedNode is one Target of a node. It is superseded once it is not in Follower.nodes. A workqueue
// cannot remove an item, so a superseded one stays queued until it is due, and is then skipped.
type followedNode struct {
	target       Target
	answering    bool
	failingSince time.Time
	// retryAfter is the last wait, and 0 unless the last read failed.
	retryAfter time.Duration
}

// NewFollower reads nothing until Run. A kubelet's answer is dropped once it has failed for maxStaleness.
func NewFollower(reader *Reader, sink source.WatchSink, maxStaleness time.Duration, log *slog.Logger) *Follower {
	return &Follower{
		WatchSink: sink, reader: reader, log: log, maxStaleness: maxStaleness, nodes: map[string]*followedNode{},
		reads:   workqueue.NewTypedDelayingQueue[*followedNode](),
		retries: workqueue.NewTypedDelayingQueue[*followedNode](),
	}
}

// Run reads the kubelets until ctx ends, and releases the queues' goroutines. A quarter of the workers, and at
// least one, serve only the retries.
func (f *Follower) Run(ctx context.Context) {
	var workers sync.WaitGroup
	retryWorkers := max(f.reader.options.Concurrency/4, 1)
	for range retryWorkers {
		workers.Go(func() { f.work(ctx, f.retries) })
	}
	for range max(f.reader.options.Concurrency-retryWorkers, 1) {
		workers.Go(func() { f.work(ctx, f.reads) })
	}
	<-ctx.Done()
	f.reads.ShutDown()
	f.retries.ShutDown()
	workers.Wait()
}

func (f *Follower) work(ctx context.Context, queue workqueue.TypedInterface[*followedNode]) {
	for {
		node, shutDown := queue.Get()
		if shutDown {
			return
		}
		f.mu.Lock()
		isCurrent := f.nodes[node.target.Name] == node
		f.mu.Unlock()
		if isCurrent {
			f.deliver(ctx, node, f.reader.read(ctx, node.target))
		}
		queue.Done(node)
	}
}

// Put implements source.Sink.
func (f *Follower) Put(kind kube.Kind, object kube.Object) error {
	err := f.WatchSink.Put(kind, object)
	if node, ok := object.(*corev1.Node); ok {
		f.track(targetOf(node))
	}
	return err
}

// Delete implements source.WatchSink.
func (f *Follower) Delete(kind kube.Kind, namespace, name string) {
	f.WatchSink.Delete(kind, namespace, name)
	if kind.Is(kube.Node) {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.forget(name)
	}
}

// Replace implements source.WatchSink.
func (f *Follower) Replace(kind kube.Kind, list source.List) error {
	if !kind.Is(kube.Node) {
		return f.WatchSink.Replace(kind, list)
	}
	listed := map[string]Target{}
	err := f.WatchSink.Replace(kind, func(visit func(kube.Object) error) error {
		return list(func(node kube.Object) error {
			listed[node.GetName()] = targetOf(node.(*corev1.Node))
			return visit(node)
		})
	})
	if err != nil {
		return err
	}
	for _, target := range listed {
		f.track(target)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for name := range f.nodes {
		if _, isListed := listed[name]; !isListed {
			f.forget(name)
		}
	}
	return nil
}

// track queues a read if the target is new or has changed. The last answer holds until the revision changes.
func (f *Follower) track(target Target) {
	f.mu.Lock()
	defer f.mu.Unlock()
	node := &followedNode{target: target}
	switch old := f.nodes[target.Name]; {
	case old == nil || old.target.Revision != target.Revision:
		f.forget(target.Name)
	case old.target == target:
		return
	default:
		node.answering, node.failingSince = old.answering, old.failingSince
	}
	f.nodes[target.Name] = node
	f.reads.Add(node)
}

func (f *Follower) forget(name string) {
	if node := f.nodes[name]; node != nil {
		f.setAnswering(node, false)
		f.WatchSink.Delete(f.reader.Kind(), "", name)
		delete(f.nodes, name)
	}
}

func (f *Follower) setAnswering(node *followedNode, answering bool) {
	switch {
	case answering && !node.answering:
		f.answering++
	case !answering && node.answering:
		f.answering--
	}
	node.answering = answering
}

// deliver gives the sink a result, and queues the next read.
func (f *Follower) deliver(ctx context.Context, node *followedNode, result Result) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if ctx.Err() != nil || f.nodes[result.Name] != node {
		return
	}
	err := result.Err
	if err == nil {
		err = f.WatchSink.Put(f.reader.Kind(), result.Object)
	}
	f.setAnswering(node, err == nil)
	if err == nil {
		node.failingSince, node.retryAfter, f.down = time.Time{}, 0, false
		f.reads.AddAfter(node, wait.Jitter(f.reader.options.Refresh, jitterFactor))
		f.MarkSynced(f.reader.Kind())
		return
	}
	node.retryAfter = min(max(2*node.retryAfter, firstRetry), f.reader.options.Refresh)
	f.retries.AddAfter(node, wait.Jitter(node.retryAfter, jitterFactor))
	first := node.failingSince.IsZero()
	if first {
		node.failingSince = time.Now()
	}
	if time.Since(node.failingSince) >= f.maxStaleness {
		f.WatchSink.Delete(f.reader.Kind(), "", result.Name)
	}
	switch {
	case f.answering > 0 && first:
		f.log.Warn("Cannot read a kubelet's "+f.reader.Subject()+"; retrying", "node", result.Name, "err", err)
	case f.answering == 0 && !f.down:
		// One cause stands for all of them, since it is most likely shared.
		f.down = true
		f.MarkFailed(f.reader.Kind(), err)
	}
}
