package state

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/source"
	"github.com/capacity-exporter/capacity-exporter/internal/state/activity"
	"github.com/capacity-exporter/capacity-exporter/reservation"
)

// change applies what was read of an object. It is made outside the lock and run under it,
// so that neither decoding nor a long list holds up a scrape.
type change func(*kindState)

// Put implements source.Sink.
func (s *State) Put(kind kube.Kind, object kube.Object) error {
	kind.DefaultNamespace(object)
	apply, err := s.read(kind, object)
	if err != nil {
		return err
	}
	s.update(kind, func(k *kindState) {
		k.given = true
		apply(k)
	})
	return nil
}

func (s *State) update(kind kube.Kind, apply change) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if k := s.find(kind); k != nil {
		apply(k)
	}
}

// read shrinks an object to what is kept of it. A kind with no case here is kept as its row trims it.
func (s *State) read(kind kube.Kind, object kube.Object) (change, error) {
	switch o := object.(type) {
	case *kube.SnapshotHeader:
		selector, err := o.Narrow(s.options.NodeSelector)
		return func(*kindState) {
			s.once.putHeader(o)
			if o.NodeSelector != "" {
				s.narrow(selector)
			}
		}, err
	case *corev1.Node:
		if !s.options.NodeSelector.Matches(labels.Set(o.Labels)) {
			return func(*kindState) { s.ledger.RemoveNode(o.Name) }, nil
		}
		node := ledger.ShrinkNode(o)
		return func(*kindState) {
			s.ledger.PutNode(node)
			s.once.heartbeat = activity.Later(s.once.heartbeat, kube.LastHeartbeat(o))
		}, nil
	case *corev1.Pod, *kube.ReducedPod:
		pod := s.readPod(o)
		return func(*kindState) {
			s.ledger.PutPod(pod)
			s.pods.put(pod)
			s.simulated.put(pod)
			if pod.Finished && s.keepsFinishedPods() {
				s.once.finished = append(s.once.finished, pod)
			}
		}, nil
	case *metricsv1beta1.NodeMetrics, *metricsv1beta1.PodMetrics:
		return func(*kindState) { s.holdReading(o) }, nil
	case *kube.KubeletConfigz:
		settings, err := reservation.ParseKubeletConfig(o.Config)
		return func(*kindState) { s.putKubelet(o.Name, settings) }, err
	case *kube.KubeletStats:
		return func(*kindState) { s.putStats(o) }, nil
	case *corev1.ResourceQuota:
		quota := quotaOf(o)
		return func(*kindState) { s.ledger.PutQuota(quota) }, nil
	case *kube.CustomResource:
		if s.keepsForReload() {
			// A later configuration may name other fields.
			return func(k *kindState) { k.objects.put(o) }, nil
		}
	}
	trimmed := kind.Trim(object)
	return func(k *kindState) { k.objects.put(trimmed) }, nil
}

func (s *State) readPod(object kube.Object) *kube.PodFacts {
	if reduced, ok := object.(*kube.ReducedPod); ok {
		return reduced.Facts()
	}
	return s.FactsOf(object.(*corev1.Pod))
}

func quotaOf(object kube.Object) *ledger.Quota {
	return ledger.QuotaOf(kube.ResourceQuota.Trim(object).(*corev1.ResourceQuota))
}

// Delete implements source.WatchSink.
func (s *State) Delete(kind kube.Kind, namespace, name string) {
	s.update(kind, func(k *kindState) {
		switch {
		case kind.Is(kube.Node):
			s.ledger.RemoveNode(name)
		case kind.Is(kube.Pod):
			s.ledger.RemovePod(namespace, name)
			s.pods.remove(namespace, name)
			s.simulated.remove(namespace, name)
		case kind.Is(kube.Kubelet):
			s.ledger.SetKubelet(name, nil)
		case kind.Is(kube.Stats):
			s.ledger.SetStats(name, nil, 0)
		case kind.Is(kube.ResourceQuota):
			s.ledger.RemoveQuota(namespace, name)
		default:
			k.objects.remove(namespace, name)
		}
	})
}

// Replace implements source.WatchSink.
func (s *State) Replace(kind kube.Kind, list source.List) error {
	if kind.Polled {
		return s.replaceReadings(kind, list)
	}
	replace, err := s.readList(kind, list)
	if err != nil {
		return err
	}
	s.update(kind, func(k *kindState) {
		replace(k)
		s.markSynced(k)
		s.publishIdle(time.Now())
	})
	return nil
}

func (s *State) readList(kind kube.Kind, list source.List) (change, error) {
	switch {
	case kind.Is(kube.Node):
		nodes, err := collect(list, func(o kube.Object) *ledger.Node { return ledger.ShrinkNode(o.(*corev1.Node)) })
		nodes = slices.DeleteFunc(nodes, func(n *ledger.Node) bool { return !s.options.NodeSelector.Matches(n.Labels) })
		return func(*kindState) { s.ledger.ReplaceNodes(nodes) }, err
	case kind.Is(kube.Pod):
		return s.readPods(list)
	case kind.Is(kube.ResourceQuota):
		quotas, err := collect(list, quotaOf)
		return func(*kindState) { s.ledger.ReplaceQuotas(slices.Values(quotas)) }, err
	}
	objects, err := collect(list, kind.Trim)
	return func(k *kindState) { k.objects.replace(objects) }, err
}

func (s *State) readPods(list source.List) (change, error) {
	s.mu.Lock()
	filter := s.pods.wanted
	s.mu.Unlock()
	// The whole list is held until it ends, and sets our peak memory, so its pods share what they can.
	names := map[string]string{}
	share := func(name string) string {
		if shared, known := names[name]; known {
			return shared
		}
		names[name] = name
		return name
	}
	var previous kube.Requirements
	pods, err := collect(list, func(o kube.Object) *kube.PodFacts {
		pod := s.readPod(o)
		if !filter.keeps(pod) && !s.options.Simulates {
			pod.Details = nil
		}
		pod.Namespace, pod.Node = share(pod.Namespace), share(pod.Node)
		// A list is in order of name, so replicas are neighbours.
		if slices.Equal(pod.Requirements, previous) {
			pod.Requirements = previous
		}
		previous = pod.Requirements
		return pod
	})
	return func(*kindState) {
		s.ledger.ReplacePods(slices.Values(pods))
		s.pods.replace(pods, filter)
		s.simulated.replace(pods, s.simulated.wanted)
	}, err
}

// collect shrinks each object as it arrives, so that a list is never held whole.
func collect[T any](list source.List, shrink func(kube.Object) T) ([]T, error) {
	var all []T
	err := list(func(object kube.Object) error {
		all = append(all, shrink(object))
		return nil
	})
	return all, err
}

// MarkSynced implements source.Sink.
func (s *State) MarkSynced(kind kube.Kind) { s.update(kind, s.markSynced) }

// MarkFailed implements source.WatchSink.
func (s *State) MarkFailed(kind kube.Kind, cause error) {
	s.update(kind, func(k *kindState) {
		s.markFailed(k, cause)
		if kind.Is(kube.PodMetrics) {
			s.missIdlePoll(cause)
		}
	})
}
