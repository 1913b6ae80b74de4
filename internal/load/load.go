// Package load fills a ledger once, from objects that come in any order: a
// dump, the example, or one listing of a cluster. It imports only pure packages, and does no I/O.
package load

import (
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/labels"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/capacity-exporter/capacity-exporter/internal/headroom"
	"github.com/capacity-exporter/capacity-exporter/internal/health"
	"github.com/capacity-exporter/capacity-exporter/internal/idle"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/object"
	"github.com/capacity-exporter/capacity-exporter/internal/resourcepool"
	"github.com/capacity-exporter/capacity-exporter/internal/terminal"
	"github.com/capacity-exporter/capacity-exporter/reservation"
)

// ErrNoNodes is what is wrong with a source that never listed nodes.
var ErrNoNodes = errors.New("holds no nodes: make a dump with kubectl get nodes,pods -A -o json")

// Kinds lists what the books are made of.
func Kinds() []object.Kind {
	return []object.Kind{object.Snapshot, object.Node, object.Pod, object.NodeMetrics, object.PodMetrics, object.Kubelet, object.ResourceQuota}
}

// Options says how to keep the books.
type Options struct {
	Rules        ledger.Rules
	NodeSelector labels.Selector
	MaxStaleness time.Duration
	Warn         func(message string)

	ResourcePools resourcepool.Pools
	// Policies asks for LimitRanges and PriorityClasses even with no resource pools.
	Policies bool
	// Idle is nil unless idle workloads are to be reported.
	Idle *idle.Rules
}

// Loader takes objects, then yields a Cluster. Of an object given twice the last one counts.
type Loader struct {
	options Options
	cluster Cluster

	nodesGiven, ownersGiven, isSnapshot bool
	listed                              []object.Kind
	// podsOn counts the pods given for each node name, and hasNode the names that a Node came for.
	podsOn  map[string]int
	hasNode map[string]bool

	// These wait until every node and pod is in.
	nodeReadings, podReadings []ledger.Reading
	kubelets                  map[string]*reservation.KubeletSettings
	refused                   []error
	tracker                   *idle.Tracker
	samples                   []idle.Sample
}

// Cluster is a loaded ledger, with what is known of its origin.
type Cluster struct {
	Ledger  *ledger.Ledger
	Sources []health.Status
	// Now is the time of the newest reading, or zero if there is none.
	Now time.Time
	// Example marks the example cluster, or a snapshot of it.
	Example bool

	Headroom headroom.Rules
	// Idle is nil unless it was asked for and can be told.
	Idle *idle.Report

	quotasRead bool
}

// Books takes a snapshot of the ledger.
func (c *Cluster) Books() *ledger.Books {
	return c.Ledger.Books(ledger.Known{Nodes: true, Pods: true, Quotas: c.quotasRead})
}

// New returns an empty loader.
func New(options Options) *Loader {
	if options.NodeSelector == nil {
		options.NodeSelector = labels.Everything()
	}
	loader := &Loader{
		options: options, cluster: Cluster{Ledger: ledger.New(options.Rules), Headroom: headroom.Rules{Pools: options.ResourcePools}},
		podsOn: map[string]int{}, hasNode: map[string]bool{}, kubelets: map[string]*reservation.KubeletSettings{},
	}
	if options.Idle != nil {
		loader.tracker = idle.NewTracker(options.Idle.Signals)
	}
	return loader
}

// Listed records that a kind was read in full, even if it had no objects.
func (l *Loader) Listed(kind object.Kind) { l.listed = append(l.listed, kind) }

// Add takes one object, and ignores the kinds that the books do not need.
func (l *Loader) Add(given object.Object) (err error) {
	switch o := given.(type) {
	case *object.SnapshotHeader:
		l.isSnapshot, l.cluster.Example = true, l.cluster.Example || o.Example
	case *corev1.Node:
		l.nodesGiven, l.hasNode[o.Name] = true, true
		if l.options.NodeSelector.Matches(labels.Set(o.Labels)) {
			l.cluster.Ledger.PutNode(ledger.ShrinkNode(o))
		} else {
			l.cluster.Ledger.RemoveNode(o.Name)
		}
	case *corev1.Pod:
		if o.Namespace == "" {
			o.Namespace = corev1.NamespaceDefault
		}
		pod := ledger.ShrinkPod(o)
		l.cluster.Ledger.PutPod(pod)
		if !pod.Finished {
			l.podsOn[pod.Node]++
		}
	case *metricsv1beta1.NodeMetrics:
		reading, err := ledger.NodeReading(o)
		l.hold(&l.nodeReadings, reading, err)
	case *metricsv1beta1.PodMetrics:
		reading, err := ledger.PodReading(o)
		l.hold(&l.podReadings, reading, err)
	case *object.KubeletConfigz:
		l.kubelets[o.Name], err = reservation.ParseKubeletConfig(o.Config)
	case *corev1.ResourceQuota, *corev1.LimitRange, *schedulingv1.PriorityClass:
		l.cluster.Headroom.Policies.Put(object.Trim(o))
	}
	if l.tracker != nil {
		l.addIdle(given)
	}
	return err
}

func (l *Loader) hold(readings *[]ledger.Reading, reading ledger.Reading, err error) {
	if err != nil {
		l.refused = append(l.refused, err)
		return
	}
	*readings = append(*readings, reading)
	if at := time.Unix(reading.At, 0); reading.At != 0 && at.After(l.cluster.Now) {
		l.cluster.Now = at
	}
}

// Finish completes the books. A reading is stale by the clock now, or if that is zero by the newest reading.
func (l *Loader) Finish(now time.Time) (*Cluster, error) {
	if !l.nodesGiven && !l.wasListed(object.Node) {
		return nil, ErrNoNodes
	}
	cluster := l.cluster
	if !now.IsZero() {
		cluster.Now = now
	}
	for node, settings := range l.kubelets {
		cluster.Ledger.SetKubelet(node, settings)
	}
	cluster.Ledger.ReplaceNodeReadings(l.nodeReadings)
	_ = cluster.Ledger.ReplacePodReadings(func(put func(ledger.Reading)) error {
		for _, reading := range l.podReadings {
			put(reading)
		}
		return nil
	})
	cutoff := cluster.Now.Add(-l.options.MaxStaleness)
	cluster.Ledger.ExpireReadings(cutoff)

	stale := func(reading ledger.Reading) bool { return reading.At < cutoff.Unix() }
	given := len(l.nodeReadings) + len(l.podReadings)
	l.nodeReadings, l.podReadings = slices.DeleteFunc(l.nodeReadings, stale), slices.DeleteFunc(l.podReadings, stale)
	if dropped := given - len(l.nodeReadings) - len(l.podReadings); dropped > 0 {
		l.options.Warn(fmt.Sprintf("dropped %s older than --max-staleness (%s)", terminal.Count(dropped, "usage reading"), l.options.MaxStaleness))
	}
	cluster.Sources = []health.Status{
		{Name: health.Nodes, Up: true}, {Name: health.Pods, Up: true},
		{Name: health.NodeMetrics, Up: len(l.nodeReadings) > 0}, {Name: health.PodMetrics, Up: len(l.podReadings) > 0},
	}
	l.finishPolicies(&cluster, l.isSnapshot || !now.IsZero())
	if l.tracker != nil {
		l.finishIdle(&cluster)
	}
	l.warn(cluster.Books())
	return &cluster, nil
}

func (l *Loader) warn(books *ledger.Books) {
	if len(l.refused) > 0 {
		l.options.Warn(fmt.Sprintf("dropped %s: %v", terminal.Count(len(l.refused), "usage reading"), l.refused[0]))
	}
	narrowed := !l.options.NodeSelector.Empty()
	switch {
	case len(books.Nodes) == 0 && narrowed:
		l.options.Warn(fmt.Sprintf("no node matches --node.selector=%s", l.options.NodeSelector))
	case len(books.Nodes) > 0 && len(l.podsOn) == 0:
		l.options.Warn("there are nodes but no pods at all, so every node reads as empty; a dump needs both: kubectl get nodes,pods -A -o json")
	}
	homeless := 0
	for node, pods := range l.podsOn {
		if node != "" && !l.hasNode[node] {
			homeless += pods
		}
	}
	if homeless > 0 && !narrowed {
		l.options.Warn(fmt.Sprintf("left out %s whose node is not among the nodes", terminal.Count(homeless, "pod")))
	}
}
