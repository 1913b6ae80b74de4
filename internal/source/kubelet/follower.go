package kubelet

import (
	"context"
	"log/slog"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/source"
)

// Follower stands before a sink, and keeps the kubelets' answers in it in step with the nodes that pass.
type Follower struct {
	source.WatchSink
	reader       *Reader
	watcher      *Watcher
	log          *slog.Logger
	maxStaleness time.Duration

	mu    sync.Mutex
	nodes map[string]*followedNode
	// answering counts the kubelets whose last read succeeded.
	answering int
	// down is set once the sink has been told that no kubelet answers.
	down bool
}

type followedNode struct {
	revision     string
	answering    bool
	failingSince time.Time
}

// NewFollower reads nothing until Run. A kubelet's answer is dropped once it has failed for maxStaleness.
func NewFollower(reader *Reader, sink source.WatchSink, maxStaleness time.Duration, log *slog.Logger) *Follower {
	f := &Follower{
		WatchSink: sink, reader: reader, log: log, maxStaleness: maxStaleness, nodes: map[string]*followedNode{},
	}
	f.watcher = NewWatcher(reader, f.deliver)
	return f
}

// Run reads the kubelets until ctx ends.
func (f *Follower) Run(ctx context.Context) { f.watcher.Run(ctx) }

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

func (f *Follower) track(target Target) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if node := f.nodes[target.Name]; node == nil || node.revision != target.Revision {
		f.forget(target.Name)
		f.nodes[target.Name] = &followedNode{revision: target.Revision}
	}
	f.watcher.Track(target)
}

func (f *Follower) forget(name string) {
	if node := f.nodes[name]; node != nil {
		f.setAnswering(node, false)
		f.WatchSink.Delete(f.reader.Kind(), "", name)
		f.watcher.Forget(name)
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

func (f *Follower) deliver(result Result) {
	f.mu.Lock()
	defer f.mu.Unlock()
	node := f.nodes[result.Name]
	if node == nil || node.revision != result.Revision {
		return
	}
	err := result.Err
	if err == nil {
		err = f.WatchSink.Put(f.reader.Kind(), result.Object)
	}
	f.setAnswering(node, err == nil)
	if err == nil {
		node.failingSince, f.down = time.Time{}, false
		f.MarkSynced(f.reader.Kind())
		return
	}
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
