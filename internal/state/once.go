package state

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/state/activity"
	"github.com/capacity-exporter/capacity-exporter/reservation"
)

// ErrNoNodes is what is wrong with a source that never listed nodes.
var ErrNoNodes = errors.New("holds no nodes: make a dump with kubectl get nodes,pods -A -o json")

// onceState is what a cluster that is read once has beyond its objects.
type onceState struct {
	isSnapshot, example bool
	// lacking lists the fields that any of the snapshots lacks.
	lacking []kube.Fields
	// takenAt is when the cluster was read, if a header says so.
	takenAt time.Time
	// now is the time by which readings are judged. It is zero if nothing tells the time.
	now time.Time
	// heartbeat is the newest of the nodes', which dates a dump that has no readings.
	heartbeat time.Time
	// finished is as View.FinishedPods.
	finished []*kube.PodFacts

	// A dump's objects come in any order, so these wait until every node and pod is in.
	nodeReadings, podReadings []ledger.Reading
	nodeBatch, podBatch       readingBatch
	kubelets                  map[string]*reservation.KubeletSettings
	stats                     []*kube.KubeletStats
	samples                   []activity.Sample
	// containers holds the pods' readings by container, if containers are kept.
	containers map[types.NamespacedName][]kube.ContainerUsage
}

// narrow makes a snapshot's selector the state's own. The nodes that came before its header are held to it too.
func (s *State) narrow(selector labels.Selector) {
	s.options.NodeSelector = selector
	for _, node := range s.ledger.Books(ledger.Known{Nodes: true}).Nodes {
		if !selector.Matches(node.Labels) {
			s.ledger.RemoveNode(node.Name)
		}
	}
}

func (o *onceState) putHeader(header *kube.SnapshotHeader) {
	o.isSnapshot = o.isSnapshot || !header.FromDump
	o.lacking = append(o.lacking, header.Lacks()...)
	o.example = o.example || header.Example
	o.takenAt = activity.Later(o.takenAt, header.CreationTimestamp.Time)
}

func (s *State) holdReading(metrics kube.Object) {
	batch, readings := &s.once.nodeBatch, &s.once.nodeReadings
	_, isOfPod := metrics.(*metricsv1beta1.PodMetrics)
	if isOfPod {
		batch, readings = &s.once.podBatch, &s.once.podReadings
	}
	reduced, sound := batch.read(metrics)
	if isOfPod && (s.timesIdleness() || s.keepsForReload()) {
		s.once.samples = append(s.once.samples, activity.SampleOf(reduced))
	}
	if sound {
		reading := ledger.ReadingOf(reduced)
		if isOfPod && s.keepsContainers() {
			reading.Containers = reduced.Containers
		}
		*readings = append(*readings, reading)
	}
}

func (s *State) putKubelet(node string, settings *reservation.KubeletSettings) {
	if s.isWatched() {
		s.ledger.SetKubelet(node, settings)
		return
	}
	if s.once.kubelets == nil {
		s.once.kubelets = map[string]*reservation.KubeletSettings{}
	}
	s.once.kubelets[node] = settings
}

func (s *State) putStats(stats *kube.KubeletStats) {
	if s.isWatched() {
		s.bookStats(stats, time.Now())
	} else {
		s.once.stats = append(s.once.stats, stats)
	}
}

// bookStats drops stats that are stale, as those of a kubelet whose cAdvisor is stuck. now is zero if it is unknown.
func (s *State) bookStats(stats *kube.KubeletStats, now time.Time) {
	at := cmp.Or(kube.UnixSeconds(stats.Node.Memory.Time), now.Unix())
	if now.IsZero() {
		s.ledger.SetStats(stats.Name, stats, max(at, 0))
	} else if at >= s.newBatch(now).cutoff {
		s.ledger.SetStats(stats.Name, stats, min(at, now.Unix()))
	}
}

// Omissions is what Finish left out of the figures.
type Omissions struct {
	// LacksPods marks a file that was taken without them. One whose pods have all finished has them.
	LacksPods                      bool
	StaleReadings, RefusedReadings int
	// Refusal is why one of the refused readings was.
	Refusal error
	// Nodes counts those that NodeSelector, which is as in View, selects.
	Nodes        int
	NodeSelector labels.Selector
	// Pods counts all that have not finished, and PodsWithoutNode those bound to a node that is not among the nodes.
	Pods, PodsWithoutNode int
	// AutoscalerStatus is why cluster-autoscaler's could not be read, if it is there.
	AutoscalerStatus error
}

// Finish ends the reading of a cluster that is read once.
func (s *State) Finish() (Omissions, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if nodes := s.find(kube.Node); !nodes.given && !nodes.synced {
		return Omissions{}, ErrNoNodes
	}
	once := &s.once
	for node, settings := range once.kubelets {
		s.ledger.SetKubelet(node, settings)
	}
	once.now = cmp.Or(once.takenAt, medianTime(once.nodeReadings), medianTime(once.podReadings))
	s.ledger.ReplaceNodeReadings(s.freshReadings(kube.NodeMetrics, &once.nodeBatch, once.nodeReadings))
	once.containers = map[types.NamespacedName][]kube.ContainerUsage{}
	for _, reading := range s.freshReadings(kube.PodMetrics, &once.podBatch, once.podReadings) {
		s.ledger.PutPodReading(reading)
		if reading.Containers != nil {
			once.containers[types.NamespacedName{Namespace: reading.Namespace, Name: reading.Name}] = reading.Containers
		}
	}
	for _, stats := range once.stats {
		s.bookStats(stats, once.now)
	}
	once.nodeReadings, once.podReadings, once.kubelets, once.stats = nil, nil, nil, nil
	s.observeIdleOnce()

	s.bookAutoscalers(once.now)
	omissions := Omissions{
		AutoscalerStatus: s.autoscalerStatus.err,
		StaleReadings:    once.nodeBatch.stale + once.podBatch.stale,
		RefusedReadings:  once.nodeBatch.refused + once.podBatch.refused,
		Refusal:          cmp.Or(once.nodeBatch.refusal, once.podBatch.refusal),
		NodeSelector:     s.options.NodeSelector,
	}
	omissions.Nodes = len(s.ledger.Books(s.known(once.now)).Nodes)
	omissions.Pods, omissions.PodsWithoutNode = s.ledger.CountPods()
	omissions.LacksPods = !s.coverage(s.find(kube.Pod), once.now).HasObjects()
	return omissions, nil
}

// freshReadings drops the stale ones, and sets the source's health as a poll would.
func (s *State) freshReadings(kind kube.Kind, batch *readingBatch, readings []ledger.Reading) []ledger.Reading {
	batch.cutoff = s.newBatch(s.once.now).cutoff
	readings = slices.DeleteFunc(readings, func(reading ledger.Reading) bool { return !batch.countIfFresh(reading) })
	if k := s.find(kind); k != nil {
		k.status.Up = (k.given || k.synced) && s.emptyFault(k, batch) == nil
	}
	return readings
}

// medianTime tells the time of a dump that does not record it. The newest reading would not do: each
// has its kubelet's clock, and one that runs ahead would make all the others look stale.
func medianTime(readings []ledger.Reading) time.Time {
	var times []int64
	for _, reading := range readings {
		if reading.At != 0 {
			times = append(times, reading.At)
		}
	}
	if len(times) == 0 {
		return time.Time{}
	}
	slices.Sort(times)
	return time.Unix(times[len(times)/2], 0)
}
