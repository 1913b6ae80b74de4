package cluster

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/capacity-exporter/capacity-exporter/internal/admission"
	"github.com/capacity-exporter/capacity-exporter/internal/health"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/object"
)

func trimmed[O object.Object](o O) O { return object.Trim(o).(O) }

func quotaStore(into *ledger.Ledger) store[*corev1.ResourceQuota, *ledger.Quota] {
	return store[*corev1.ResourceQuota, *ledger.Quota]{
		shrink: func(quota *corev1.ResourceQuota) *ledger.Quota { return ledger.QuotaOf(trimmed(quota)) },
		put:    into.PutQuota, remove: into.RemoveQuota, replace: into.ReplaceQuotas,
	}
}

// Policies is what admission reads beside quotas, which are in the books.
type Policies struct {
	admission.Policies
	// Lost lists the kinds, quotas among them, whose objects cannot be believed now.
	Lost []object.Kind
}

// FollowPolicies starts to follow LimitRanges and PriorityClasses, unless it has already.
func (l *Live) FollowPolicies(ctx context.Context) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.limitRanges == nil {
		l.limitRanges = followSet[*corev1.LimitRange](ctx, l, object.LimitRange, health.LimitRanges)
		l.priorityClasses = followSet[*schedulingv1.PriorityClass](ctx, l, object.PriorityClass, health.PriorityClasses)
	}
}

// Policies is a snapshot to go with these books. It is empty unless FollowPolicies was called.
func (l *Live) Policies(books *ledger.Books) Policies {
	l.mu.Lock()
	defer l.mu.Unlock()
	var policies Policies
	if l.limitRanges == nil {
		return policies
	}
	if !books.Known.Quotas {
		policies.Lost = append(policies.Lost, object.ResourceQuota)
	}
	policies.LimitRanges = l.limitRanges.list(l.options.MaxStaleness, &policies.Lost)
	policies.PriorityClasses = l.priorityClasses.list(l.options.MaxStaleness, &policies.Lost)
	policies.AllPriorityClasses = !slices.ContainsFunc(policies.Lost, object.PriorityClass.Is)
	return policies
}

// objectSet holds the few, small objects of one kind.
type objectSet[O object.Object] struct {
	kind   object.Kind
	source *health.Source

	mu      sync.Mutex
	objects map[types.NamespacedName]O
	// inOrder is nil once objects has changed.
	inOrder []O
}

func followSet[O object.Object](ctx context.Context, live *Live, kind object.Kind, sourceName string) *objectSet[O] {
	set := &objectSet[O]{kind: kind, source: live.addSource(sourceName), objects: map[types.NamespacedName]O{}}
	put := func(o O) { set.objects[types.NamespacedName{Namespace: o.GetNamespace(), Name: o.GetName()}] = o }
	follow(ctx, live, query{kind: kind}, set.source, store[O, O]{
		shrink: trimmed[O],
		put:    func(o O) { set.change(func() { put(o) }) },
		remove: func(namespace, name string) {
			set.change(func() { delete(set.objects, types.NamespacedName{Namespace: namespace, Name: name}) })
		},
		replace: func(all iter.Seq[O]) {
			set.change(func() {
				clear(set.objects)
				for o := range all {
					put(o)
				}
			})
		},
	})
	return set
}

func (s *objectSet[O]) change(edit func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit()
	s.inOrder = nil
}

// list gives the objects in order of name, or adds their kind to lost.
func (s *objectSet[O]) list(maxStaleness time.Duration, lost *[]object.Kind) []O {
	if !s.source.Status().Usable(time.Now(), maxStaleness) {
		*lost = append(*lost, s.kind)
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.inOrder == nil {
		s.inOrder = slices.SortedFunc(maps.Values(s.objects), func(a, b O) int {
			return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
		})
	}
	return s.inOrder
}

// follow mirrors a kind of any API group in the background. The channel is closed at the first complete list.
func follow[O object.Object, V any](ctx context.Context, live *Live, q query, source *health.Source, into store[O, V]) <-chan struct{} {
	client, err := live.client.decoding(q.kind)
	if err != nil {
		source.Fail(err)
		return nil
	}
	m := newMirror(client, q, source, live.options.WatchTimeout, into)
	go m.run(ctx)
	return m.synced
}

// decoding is a client that can decode a watch of this kind. It shares c's connections.
func (c *Client) decoding(kind object.Kind) (*Client, error) {
	name := schema.FromAPIVersionAndKind(kind.APIVersion, kind.Name)
	scheme := runtime.NewScheme()
	metav1.AddToGroupVersion(scheme, name.GroupVersion())
	// A scheme panics on a second type for one name, and the kind may come from the configuration.
	if !scheme.Recognizes(name) {
		scheme.AddKnownTypeWithName(name, kind.New().(runtime.Object))
	}
	own := rest.CopyConfig(c.config)
	own.GroupVersion, own.QPS = new(name.GroupVersion()), -1
	own.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	own.AcceptContentTypes = runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON
	client, err := rest.RESTClientForConfigAndClient(own, c.rest.Client)
	return &Client{config: c.config, rest: client}, err
}
