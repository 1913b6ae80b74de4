package cluster

import (
	"context"
	"iter"
	"sync"
	"time"

	metainternal "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/cache"

	"github.com/capacity-exporter/capacity-exporter/internal/health"
	"github.com/capacity-exporter/capacity-exporter/internal/object"
)

// store is where a mirror keeps the shrunken form V of each object of type O.
type store[O object.Object, V any] struct {
	shrink  func(O) V
	put     func(V)
	remove  func(namespace, name string)
	replace func(iter.Seq[V])
}

// mirror connects a client-go Reflector to a store. Each object is shrunk as it
// arrives, by every route: a watch, a streamed list and a paged one.
type mirror[O object.Object, V any] struct {
	*watcher
	store[O, V]
	// synced is closed once the store has held a complete list.
	synced     chan struct{}
	markSynced func()
}

func newMirror[O object.Object, V any](client *Client, q query, source *health.Source, watchTimeout time.Duration, into store[O, V]) *mirror[O, V] {
	synced := make(chan struct{})
	return &mirror[O, V]{
		watcher: &watcher{client: client, query: q, source: source, timeout: watchTimeout},
		store:   into, synced: synced, markSynced: sync.OnceFunc(func() { close(synced) }),
	}
}

// run follows the cluster until ctx ends. It may return some seconds later, so do not wait for it.
func (m *mirror[O, V]) run(ctx context.Context) {
	listWatch := &cache.ListWatch{
		// The Reflector lists with a context that never ends.
		ListWithContextFunc:  func(context.Context, metav1.ListOptions) (runtime.Object, error) { return m.list(ctx) },
		WatchFuncWithContext: m.watch,
	}
	cache.NewReflectorWithOptions(listWatch, m.query.kind.New(), m, cache.ReflectorOptions{
		Name: m.query.kind.Resource,
		// The default grows to a minute, which would be added to every outage.
		Backoff: &wait.Backoff{Duration: 500 * time.Millisecond, Factor: 2, Jitter: 0.5, Steps: 10, Cap: m.timeout / 3},
	}).RunWithContext(ctx)
}

func (m *mirror[O, V]) list(ctx context.Context) (runtime.Object, error) {
	list := &metainternal.List{}
	version, err := m.client.list(ctx, m.query, m.patience(), func(o object.Object) error {
		list.Items = append(list.Items, m.wrap(o.(O)))
		return nil
	})
	if err != nil {
		m.fail(ctx, "list", err)
	}
	list.ResourceVersion = version
	return list, err
}

// shrunken is the least that the Reflector accepts as an object.
type shrunken[V any] struct {
	namespace, name string
	value           V
}

func (s *shrunken[V]) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }
func (s *shrunken[V]) DeepCopyObject() runtime.Object   { return new(*s) }
func (s *shrunken[V]) GetObjectMeta() metav1.Object {
	return &metav1.ObjectMeta{Namespace: s.namespace, Name: s.name}
}

func (m *mirror[O, V]) wrap(o O) *shrunken[V] {
	return &shrunken[V]{o.GetNamespace(), o.GetName(), m.shrink(o)}
}

// The methods below are cache.TransformingStore, which is untyped.

func (m *mirror[O, V]) Transformer() cache.TransformFunc {
	return func(item any) (any, error) {
		if whole, ok := item.(O); ok {
			return m.wrap(whole), nil
		}
		return item, nil
	}
}

func (m *mirror[O, V]) Add(item any) error {
	m.put(m.shrink(item.(O)))
	return nil
}

func (m *mirror[O, V]) Update(item any) error { return m.Add(item) }

func (m *mirror[O, V]) Delete(item any) error {
	m.remove(item.(O).GetNamespace(), item.(O).GetName())
	return nil
}

func (m *mirror[O, V]) Replace(items []any, _ string) error {
	m.replace(func(yield func(V) bool) {
		for _, item := range items {
			if !yield(item.(*shrunken[V]).value) {
				return
			}
		}
	})
	m.succeed()
	m.markSynced()
	return nil
}

func (m *mirror[O, V]) Resync() error { return nil }
