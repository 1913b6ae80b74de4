package state

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capacity-exporter/capacity-exporter/internal/config"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/state/activity"
)

// View is the cluster at one moment. It never changes, so it needs no lock.
type View struct {
	Books   *ledger.Books
	Config  config.Config
	Sources []SourceStatus
	// Example marks the example cluster, or a snapshot of it.
	Example bool
	// FromFile marks a dump or a snapshot, and IsPlainDump a file that does not say which kinds were read.
	FromFile, IsPlainDump bool
	// TakenAt is when a cluster that was read once was read, or zero if nothing tells. It is an estimate
	// if no header records it: the time of the median usage reading, or else of the nodes' newest heartbeat.
	TakenAt           time.Time
	TakenAtIsEstimate bool
	// AsOf is the time of the oldest data of a live cluster. It is zero while there is none.
	AsOf time.Time
	// NodeSelector says which of the cluster's nodes the Books have. It joins Options.NodeSelector to the
	// selector with which a snapshot was taken, and is empty if there is neither.
	NodeSelector labels.Selector
	// Idle is nil unless there are idle rules, and what they rest on can be believed.
	Idle *activity.Observation

	// Pods lists, by node and in order of name, the pods that are kept beyond their sums. Those that
	// wait for a node are under the empty name. EveryPod says that these are all the pods, and
	// PodsForFit that they include all that wait, or have required anti-affinity or a negative priority.
	Pods                 map[string][]*kube.PodFacts
	EveryPod, PodsForFit bool
	// FinishedPods is in no order, and empty unless the cluster was read once, for kube.ForAdvice.
	FinishedPods []*kube.PodFacts

	podBooks map[string][]ledger.PodBooks
	kinds    []kindView
	lacking  []kube.Fields
	teams    []ledger.Holding
}

type kindView struct {
	kube.Kind
	coverage Coverage
	objects  []kube.Object
}

// View takes the present state. Unless Options.EveryPod is set, its cost follows nodes, pools and namespaces.
func (s *State) View() *View {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.view()
}

func (s *State) view() *View {
	now := time.Now()
	if s.isWatched() {
		s.ledger.ExpireReadings(now.Add(-s.options.MaxStaleness))
	}
	takenAt := cmp.Or(s.once.now, s.once.heartbeat)
	s.bookAutoscalers(now)
	books := s.ledger.Books(s.known(now))
	v := &View{
		Books: books, Config: s.config, Sources: s.sources(now, books),
		Example: s.once.example, Idle: s.idle.observation, NodeSelector: s.options.NodeSelector,
		FromFile: s.options.FromFile, IsPlainDump: s.options.FromFile && !s.once.isSnapshot,
		TakenAt: takenAt, TakenAtIsEstimate: !takenAt.Equal(s.once.takenAt),
		Pods: s.pods.grouped(), EveryPod: s.pods.kept.all, PodsForFit: s.pods.kept.keepsForFit(),
		FinishedPods: s.once.finished, lacking: s.once.lacking, AsOf: s.oldestData(now),
	}
	for _, k := range s.kinds {
		kind := kindView{Kind: k.Kind, coverage: s.coverage(k, now)}
		if kind.coverage.HasObjects() {
			kind.objects = k.objects.list()
		}
		v.kinds = append(v.kinds, kind)
	}
	v.teams = s.teamsOf(v)
	if s.options.EveryPod && s.purposes()&kube.ForUsage != 0 {
		v.podBooks = map[string][]ledger.PodBooks{}
		for node, pods := range v.Pods {
			v.podBooks[node] = make([]ledger.PodBooks, len(pods))
			for i, pod := range pods {
				v.podBooks[node][i] = s.ledger.PodBooks(pod)
				name := types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name}
				v.podBooks[node][i].ContainerReadings = s.once.containers[name]
			}
		}
	}
	return v
}

// known believes nothing until every required kind has been listed once, so that no total is ever partial.
func (s *State) known(now time.Time) ledger.Known {
	if s.isWatched() && !s.hasSynced() {
		return ledger.Known{}
	}
	has := func(kind kube.Kind) bool { return s.coverage(s.find(kind), now).HasObjects() }
	// fit can still say no from a file without pods, so it takes the nodes as empty and asks Coverage.
	pods := has(kube.Pod) || s.options.FromFile && s.options.Purposes&kube.ForManifests != 0
	return ledger.Known{Nodes: has(kube.Node), Pods: pods, Quotas: has(kube.ResourceQuota)}
}

// PodBooks lists a node's pods with their usage or, for the empty name, the pods that
// wait for a node. It needs a state that has Options.EveryPod and reads usage.
func (v *View) PodBooks(node string) []ledger.PodBooks { return v.podBooks[node] }

// Holds reports whether the pods have some fields, as they do unless they come from an older snapshot.
func (v *View) Holds(fields kube.Fields) bool { return !slices.Contains(v.lacking, fields) }

// Coverage says how much of a kind the view holds.
func (v *View) Coverage(kind kube.Kind) Coverage { return v.find(kind).coverage }

func (v *View) find(kind kube.Kind) kindView {
	for _, k := range v.kinds {
		if k.Is(kind) {
			return k
		}
	}
	return kindView{}
}

// Objects lists, in order of name, the objects of a kind that has no place in the Books.
func Objects[T kube.Object](v *View) ([]T, Coverage) {
	kind := v.find(kube.KindOf[T]())
	return typed[T](kind.objects), kind.coverage
}

// HasPodsBelow reports whether Pods has every pod of a lower priority.
func (v *View) HasPodsBelow(priority int32) bool {
	return v.EveryPod || v.PodsForFit && priority <= kube.OrdinaryPriority
}
