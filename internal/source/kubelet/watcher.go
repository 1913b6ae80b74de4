package kubelet

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"
)

// jitterFactor spreads out the later reads of nodes that were first read together.
const jitterFactor = 0.1

// Watcher keeps the answers of a changing set of nodes up to date.
type Watcher struct {
	reader  *Reader
	deliver func(Result)
	// Nodes whose last read failed wait in a queue of their own, so that
	// kubelets that hang cannot hold every worker.
	reads, retries workqueue.TypedDelayingInterface[*nodeEntry]
	backoff        workqueue.TypedRateLimiter[*nodeEntry]

	// delivering keeps an old revision's result from following a new one's. It
	// is apart from mu so that Track and Forget never wait for the callback.
	delivering sync.Mutex

	mu      sync.Mutex
	nodes   map[string]*nodeEntry
	stopped bool
}

// nodeEntry is one revision of a node. It is superseded once it is not in Watcher.nodes. A workqueue
// cannot remove an item, so a superseded entry stays queued until it is due, and is then skipped.
type nodeEntry struct{ target Target }

// NewWatcher makes a Watcher that gives deliver the result of every read, one
// at a time. deliver may call Track and Forget, and may take a lock that their
// callers hold; the price is that a result can arrive just after its Target was
// replaced or forgotten, so check its Revision. Call Run, which releases the queues' goroutines.
func NewWatcher(reader *Reader, deliver func(Result)) *Watcher {
	options := reader.options
	return &Watcher{
		reader:  reader,
		deliver: deliver,
		reads:   workqueue.NewTypedDelayingQueue[*nodeEntry](),
		retries: workqueue.NewTypedDelayingQueue[*nodeEntry](),
		backoff: workqueue.NewTypedItemExponentialFailureRateLimiter[*nodeEntry](options.Retry, options.Refresh),
		nodes:   map[string]*nodeEntry{},
	}
}

// Track queues a read if the target is new or has changed. It does not block,
// and may be called before Run.
func (w *Watcher) Track(target Target) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.stopped {
		return
	}
	if old := w.nodes[target.Name]; old != nil && old.target == target {
		return
	}
	w.drop(target.Name)
	node := &nodeEntry{target: target}
	w.nodes[target.Name] = node
	w.reads.Add(node)
}

// Forget stops reading a node.
func (w *Watcher) Forget(name string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.drop(name)
}

func (w *Watcher) drop(name string) {
	if node := w.nodes[name]; node != nil {
		w.backoff.Forget(node)
	}
	delete(w.nodes, name)
}

// Run reads until ctx ends, and delivers nothing once it has returned. Call it
// once. A quarter of the workers, and at least one, serve only the retries.
func (w *Watcher) Run(ctx context.Context) {
	var workers sync.WaitGroup
	retryWorkers := max(w.reader.options.Concurrency/4, 1)
	for range retryWorkers {
		workers.Go(func() { w.work(ctx, w.retries) })
	}
	for range max(w.reader.options.Concurrency-retryWorkers, 1) {
		workers.Go(func() { w.work(ctx, w.reads) })
	}
	<-ctx.Done()

	w.mu.Lock()
	w.stopped = true
	for name := range w.nodes {
		w.drop(name)
	}
	w.mu.Unlock()
	w.reads.ShutDown()
	w.retries.ShutDown()
	workers.Wait()
}

func (w *Watcher) work(ctx context.Context, queue workqueue.TypedInterface[*nodeEntry]) {
	for {
		node, shutDown := queue.Get()
		if shutDown {
			return
		}
		if w.isCurrent(node) {
			w.finish(ctx, node, w.reader.read(ctx, node.target))
		}
		queue.Done(node)
	}
}

func (w *Watcher) isCurrent(node *nodeEntry) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.nodes[node.target.Name] == node
}

func (w *Watcher) finish(ctx context.Context, node *nodeEntry, result Result) {
	w.delivering.Lock()
	defer w.delivering.Unlock()
	if ctx.Err() == nil && w.scheduleNext(node, result.Err != nil) {
		w.deliver(result)
	}
}

// scheduleNext returns false, and does nothing, if node is superseded.
func (w *Watcher) scheduleNext(node *nodeEntry, failed bool) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.nodes[node.target.Name] != node {
		return false
	}
	if failed {
		w.retries.AddAfter(node, wait.Jitter(w.backoff.When(node), jitterFactor))
	} else {
		w.backoff.Forget(node)
		w.reads.AddAfter(node, wait.Jitter(w.reader.options.Refresh, jitterFactor))
	}
	return true
}
