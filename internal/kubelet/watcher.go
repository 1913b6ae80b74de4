package kubelet

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"
)

// Watcher keeps the settings of a changing set of nodes up to date.
type Watcher struct {
	reader  *Reader
	deliver func(Result)
	// Nodes whose last read failed wait in a queue of their own, so that
	// kubelets that hang cannot hold every worker.
	due, failing *workqueue.Typed[*tracked]

	// delivering keeps an old revision's result from following a new one's. It
	// is apart from mu so that Track and Forget never wait for the callback.
	delivering sync.Mutex

	mu      sync.Mutex
	nodes   map[string]*tracked
	stopped bool
}

// tracked is one revision of a node. It is obsolete once it is not in Watcher.nodes.
type tracked struct {
	target  Target
	backoff time.Duration
	timer   *time.Timer
}

// NewWatcher makes a Watcher that gives deliver the result of every read, one
// at a time. deliver may call Track and Forget, and may take a lock that their
// callers hold; the price is that a result can arrive just after its Target was
// replaced or forgotten, so check its Revision.
func NewWatcher(reader *Reader, deliver func(Result)) *Watcher {
	return &Watcher{
		reader:  reader,
		deliver: deliver,
		due:     workqueue.NewTyped[*tracked](),
		failing: workqueue.NewTyped[*tracked](),
		nodes:   map[string]*tracked{},
	}
}

// Track queues a read if the target is new or has changed. It does not block,
// and may be called before Run.
func (w *Watcher) Track(target Target) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if old := w.nodes[target.Name]; w.stopped || old != nil && old.target == target {
		return
	}
	w.drop(target.Name)
	node := &tracked{target: target}
	w.nodes[target.Name] = node
	w.due.Add(node)
}

// Forget stops reading a node.
func (w *Watcher) Forget(name string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.drop(name)
}

func (w *Watcher) drop(name string) {
	if node := w.nodes[name]; node != nil && node.timer != nil {
		node.timer.Stop()
	}
	delete(w.nodes, name)
}

// Run reads until ctx ends, and delivers nothing once it has returned. Call it
// once. A quarter of the workers, and at least one, serve only the retries.
func (w *Watcher) Run(ctx context.Context) {
	var workers sync.WaitGroup
	retrying := max(w.reader.options.Concurrency/4, 1)
	for range retrying {
		workers.Go(func() { w.work(ctx, w.failing) })
	}
	for range max(w.reader.options.Concurrency-retrying, 1) {
		workers.Go(func() { w.work(ctx, w.due) })
	}
	<-ctx.Done()

	w.mu.Lock()
	w.stopped = true
	for name := range w.nodes {
		w.drop(name)
	}
	w.mu.Unlock()
	w.due.ShutDown()
	w.failing.ShutDown()
	workers.Wait()
}

func (w *Watcher) work(ctx context.Context, queue *workqueue.Typed[*tracked]) {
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

func (w *Watcher) isCurrent(node *tracked) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.nodes[node.target.Name] == node
}

func (w *Watcher) finish(ctx context.Context, node *tracked, result Result) {
	w.delivering.Lock()
	defer w.delivering.Unlock()
	if ctx.Err() == nil && w.scheduleNext(node, result.Err != nil) {
		w.deliver(result)
	}
}

// scheduleNext returns false, and does nothing, if node is obsolete.
func (w *Watcher) scheduleNext(node *tracked, failed bool) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.nodes[node.target.Name] != node {
		return false
	}
	queue, wait := w.due, w.reader.options.Refresh
	if failed {
		node.backoff = min(max(2*node.backoff, w.reader.options.Retry), wait)
		queue, wait = w.failing, node.backoff
	} else {
		node.backoff = 0
	}
	// Jitter spreads out nodes that were first read together.
	node.timer = time.AfterFunc(wait+rand.N(wait/10+1), func() { queue.Add(node) })
	return true
}
