package cluster

import (
	"context"
	"fmt"
	"iter"
	"log/slog"
	"runtime"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/health"
	"github.com/capacity-exporter/capacity-exporter/internal/kubelet"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/object"
)

// Options says how to follow a cluster.
type Options struct {
	NodeSelector string
	// MaxStaleness is how long a lost source's data, or any reading, is still served.
	MaxStaleness time.Duration
	// WatchTimeout is the life of a watch, and so bounds how long a fault goes unnoticed.
	WatchTimeout time.Duration
	// UsageInterval is the time between polls of metrics-server, and UsageTimeout how long it may be silent.
	UsageInterval, UsageTimeout time.Duration
	// Kubelets reads kubelets' settings; nil leaves them unread.
	Kubelets *kubelet.Reader
	Log      *slog.Logger
}

// Live is a ledger that follows a cluster.
type Live struct {
	ledger              *ledger.Ledger
	options             Options
	client              *Client
	nodes, pods, quotas *health.Source

	// mu guards what a new configuration may start or stop.
	mu              sync.Mutex
	sources         []*health.Source
	limitRanges     *objectSet[*corev1.LimitRange]
	priorityClasses *objectSet[*schedulingv1.PriorityClass]
	idle            *idleWatch
}

// Follow keeps a ledger equal to the cluster, in the background, until ctx ends. It never gives up.
func (c *Client) Follow(ctx context.Context, into *ledger.Ledger, options Options) *Live {
	live := &Live{ledger: into, options: options, client: c}
	live.nodes, live.pods = live.addSource(health.Nodes), live.addSource(health.Pods)
	pollers := []*poller{
		{query: query{object.NodeMetrics, options.NodeSelector}, source: live.addSource(health.NodeMetrics), replace: live.replaceNodeReadings},
		{query: query{kind: object.PodMetrics}, source: live.addSource(health.PodMetrics), replace: live.replacePodReadings},
	}
	nodes := newMirror(c, query{object.Node, options.NodeSelector}, live.nodes, options.WatchTimeout, live.nodeStore(ctx))
	pods := newMirror(c, query{kind: object.Pod}, live.pods, options.WatchTimeout, store[*corev1.Pod, ledger.Pod]{
		shrink: ledger.ShrinkPod, put: into.PutPod, remove: into.RemovePod, replace: into.ReplacePods,
	})
	live.quotas = live.addSource(health.Quotas)
	follow(ctx, live, query{kind: object.ResourceQuota}, live.quotas, quotaStore(into))
	go nodes.run(ctx)
	go pods.run(ctx)
	go func() {
		// A reading is kept with its node or pod, so those must come first.
		for _, synced := range []chan struct{}{nodes.synced, pods.synced} {
			select {
			case <-ctx.Done():
				return
			case <-synced:
			}
		}
		for _, p := range pollers {
			p.client, p.options, p.log = c, options, options.Log
			go p.run(ctx)
		}
		live.expireReadings(ctx)
	}()
	return live
}

func (l *Live) addSource(name string) *health.Source {
	source := health.NewSource(name, l.options.Log)
	l.sources = append(l.sources, source)
	return source
}

type shrunkenNode struct {
	*ledger.Node
	kubelet kubelet.Target
}

func (l *Live) nodeStore(ctx context.Context) store[*corev1.Node, shrunkenNode] {
	track, forget := func(kubelet.Target) {}, func(func(string) bool) {}
	if l.options.Kubelets != nil {
		k := newKubelets(l.options, l.ledger)
		l.sources, track, forget = append(l.sources, k.source), k.track, k.forget
		go k.watcher.Run(ctx)
	}
	return store[*corev1.Node, shrunkenNode]{
		shrink: func(node *corev1.Node) shrunkenNode { return shrunkenNode{ledger.ShrinkNode(node), targetOf(node)} },
		put: func(node shrunkenNode) {
			l.ledger.PutNode(node.Node)
			track(node.kubelet)
		},
		remove: func(_, name string) {
			l.ledger.RemoveNode(name)
			forget(func(tracked string) bool { return tracked == name })
		},
		replace: func(all iter.Seq[shrunkenNode]) {
			var nodes []*ledger.Node
			listed := map[string]bool{}
			for node := range all {
				nodes, listed[node.Name] = append(nodes, node.Node), true
			}
			l.ledger.ReplaceNodes(nodes)
			forget(func(name string) bool { return !listed[name] })
			for node := range all {
				track(node.kubelet)
			}
		},
	}
}

func (l *Live) replaceNodeReadings(poll func(put func(ledger.Reading)) error) error {
	var readings []ledger.Reading
	err := poll(func(reading ledger.Reading) { readings = append(readings, reading) })
	if err == nil {
		l.ledger.ReplaceNodeReadings(readings)
	}
	return err
}

func (l *Live) replacePodReadings(poll func(put func(ledger.Reading)) error) error {
	// A poll makes nearly all of our garbage. What it left would be collected in the next scrape, and double its time.
	defer runtime.GC()
	return l.ledger.ReplacePodReadings(poll)
}

func (l *Live) expireReadings(ctx context.Context) {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case now := <-ticker.C:
			l.ledger.ExpireReadings(now.Add(-l.options.MaxStaleness))
		}
	}
}

// Sources is the state of every source.
func (l *Live) Sources() []health.Status {
	l.mu.Lock()
	defer l.mu.Unlock()
	statuses := make([]health.Status, len(l.sources))
	for i, source := range l.sources {
		statuses[i] = source.Status()
	}
	return statuses
}

// Books is a snapshot of what can be believed now. It is empty until nodes and pods have both synced.
func (l *Live) Books() *ledger.Books {
	nodes, pods := l.nodes.Status(), l.pods.Status()
	var known ledger.Known
	if now := time.Now(); !slices.ContainsFunc([]health.Status{nodes, pods}, neverSynced) {
		known = ledger.Known{Nodes: nodes.Usable(now, l.options.MaxStaleness), Pods: pods.Usable(now, l.options.MaxStaleness)}
		known.Quotas = l.quotas.Status().Usable(now, l.options.MaxStaleness)
	}
	return l.ledger.Books(known)
}

func neverSynced(status health.Status) bool { return status.LastSuccess.IsZero() }

// Ready is nil while the books are whole, and otherwise says why they are not.
func (l *Live) Ready() error {
	for _, status := range []health.Status{l.nodes.Status(), l.pods.Status()} {
		switch {
		case status.Usable(time.Now(), l.options.MaxStaleness):
		case status.Err == nil:
			return fmt.Errorf("still reading the %s for the first time", status.Name)
		default:
			return status.Err
		}
	}
	return nil
}
