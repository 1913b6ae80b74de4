// Package state holds the cluster as we know it. Every source pushes into a
// State, and every answer is worked out from one immutable View of it.
package state

import (
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/capacity-exporter/capacity-exporter/internal/config"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/reservation"
)

// Options says what to keep, and for how long to believe it.
type Options struct {
	// Purposes says which kinds the questions to come rest on. Classes in the configuration add ForAdmission.
	Purposes kube.Purpose
	// EveryPod keeps the facts of each pod. Otherwise they are kept only where a feature needs them.
	EveryPod bool
	// Simulates keeps each pod for SimulationView alone, so that a scrape still costs nothing per pod.
	Simulates bool
	// Reloadable keeps, of a cluster that is read once, what any later configuration may need.
	Reloadable bool

	// NodeSelector may be nil, for every node.
	NodeSelector labels.Selector
	// PoolLabels and Provider are as in ledger.Rules.
	PoolLabels []string
	Provider   reservation.Provider
	// TeamLabel, if it is set, is the label of pods and namespaces by which View.Teams adds up.
	TeamLabel string
	// MaxStaleness is how long a reading, or the data of a source that has failed, is still used.
	MaxStaleness time.Duration

	// FromFile marks a dump or a snapshot.
	FromFile bool
	// Watch is nil for a cluster that is read once.
	Watch *WatchOptions
}

// WatchOptions is what the state needs to know of sources that keep running.
type WatchOptions struct {
	// MaxPollGap is the longest that two polls of usage are apart while all is well.
	MaxPollGap time.Duration
	// Kubelets lists the kinds that are read from the kubelets.
	Kubelets []kube.Kind
	Log      *slog.Logger
}

// State is the one source.WatchSink. It is safe for concurrent use.
type State struct {
	options Options
	// needsDetails is set for good once any feature has needed more of a pod than its sums.
	needsDetails atomic.Bool

	mu     sync.Mutex
	config config.Config
	// kinds has an entry for each kind that is read, in the order of reading.
	kinds  []*kindState
	ledger *ledger.Ledger
	pods   podIndex
	teams  teamSums
	// simulated has every pod with Options.Simulates, and otherwise none.
	simulated podIndex
	idle      idleState
	// autoscalerStatus follows the objects at each view.
	autoscalerStatus autoscalerStatus
	// synced is closed once every required kind has been listed.
	synced chan struct{}
	// once is what a cluster that is read once has beyond its objects.
	once onceState
}

// kindState is what is known of one kind.
type kindState struct {
	kube.Kind
	status SourceStatus
	// given is set once an object has been put, and synced once all have.
	given, synced bool
	// objects holds a kind that has no place in the ledger.
	objects objectSet
	// progress is for the kinds that are polled.
	progress pollProgress
}

// New returns a state that holds nothing yet.
func New(options Options, configuration config.Config) *State {
	if options.NodeSelector == nil {
		options.NodeSelector = labels.Everything()
	}
	s := &State{options: options, ledger: ledger.New(ledger.Rules{}), synced: make(chan struct{})}
	s.applyConfig(configuration)
	s.pods.kept, s.simulated.wanted.all = s.pods.wanted, options.Simulates
	return s
}

// Kinds lists what the sources should read under the present configuration.
func (s *State) Kinds() []kube.Kind {
	s.mu.Lock()
	defer s.mu.Unlock()
	kinds := make([]kube.Kind, len(s.kinds))
	for i, k := range s.kinds {
		kinds[i] = k.Kind
	}
	return kinds
}

// find is nil for a kind that is not read, or no longer: a source may push once more after a reload.
func (s *State) find(kind kube.Kind) *kindState {
	for _, k := range s.kinds {
		if k.Is(kind) {
			return k
		}
	}
	return nil
}

func (s *State) isWatched() bool { return s.options.Watch != nil }

// Synced is closed once every required kind has been listed in full.
func (s *State) Synced() <-chan struct{} { return s.synced }

func (s *State) hasSynced() bool {
	return !slices.ContainsFunc(s.kinds, func(k *kindState) bool { return k.Required && !k.synced })
}

// Ready is nil while every required kind can be believed, and otherwise says why one cannot.
func (s *State) Ready() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, k := range s.kinds {
		switch {
		case !k.Required || s.coverage(k, time.Now()) != Unread:
		case k.status.Err == nil:
			return fmt.Errorf("still reading the %s for the first time", k.Source)
		default:
			return k.status.Err
		}
	}
	return nil
}
