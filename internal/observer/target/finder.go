package target

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"

	"github.com/capacity-exporter/capacity-exporter/internal/observer/indicant"
	"github.com/capacity-exporter/capacity-exporter/internal/observer/listwatch"
)

// listTimeout bounds the wait for the first list, so that an indicant with a long interval reports a failure early.
const listTimeout = time.Minute

// Finder looks targets up in caches. It watches a kind only once an indicant has asked for it.
type Finder struct{ nodes, pods *watch }

type watch struct {
	informer  cache.SharedIndexInformer
	start     func()
	lastError atomic.Pointer[error]
}

// NewFinder reads through a client of the core API group, until ctx ends.
func NewFinder(ctx context.Context, core cache.Getter) *Finder {
	return &Finder{
		nodes: newWatch(ctx, core, "nodes", &corev1.Node{}),
		pods:  newWatch(ctx, core, "pods", &corev1.Pod{}),
	}
}

func newWatch(ctx context.Context, core cache.Getter, resource string, example runtime.Object) *watch {
	listWatch := listwatch.WithPagingFallback(cache.NewListWatchFromClient(core, resource, "", fields.Everything()))
	indexers := cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc}
	w := &watch{informer: cache.NewSharedIndexInformer(listWatch, example, 0, indexers)}
	// Both setters fail only on an informer that has started.
	_ = w.informer.SetTransform(toTarget)
	_ = w.informer.SetWatchErrorHandlerWithContext(func(ctx context.Context, r *cache.Reflector, err error) {
		w.lastError.Store(&err)
		cache.DefaultWatchErrorHandler(ctx, r, err)
	})
	w.start = sync.OnceFunc(func() { go w.informer.RunWithContext(ctx) })
	return w
}

// Find returns the object that ref picks now. The first call for a kind waits for its list.
func (f *Finder) Find(ctx context.Context, ref indicant.TargetRef) (*Target, *indicant.Fault) {
	w, namespace := f.nodes, ""
	if ref.Kind == indicant.KindPod {
		w, namespace = f.pods, ref.Namespace
	}
	w.start()
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	select {
	case <-w.informer.HasSyncedChecker().Done():
	case <-ctx.Done():
		if err := w.lastError.Load(); err != nil {
			return nil, indicant.Faultf(indicant.LookupFailed, "%v", *err)
		}
		return nil, indicant.Faultf(indicant.LookupFailed, "the API server has not yet listed every %s", ref.Kind)
	}

	// The in-memory store fails only for an index that does not exist.
	store := w.informer.GetIndexer()
	var candidates []any
	switch {
	case ref.Name != "" && (ref.Kind == indicant.KindNode || namespace != ""):
		if object, found, _ := store.GetByKey(cache.NewObjectName(namespace, ref.Name).String()); found {
			candidates = []any{object}
		}
	case namespace != "":
		candidates, _ = store.ByIndex(cache.NamespaceIndex, namespace)
	default:
		candidates = store.List()
	}
	return pick(ref, candidates)
}
