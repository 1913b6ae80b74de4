package state

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// autoscalerStatus is cluster-autoscaler's ConfigMap, with what was read of it.
type autoscalerStatus struct {
	configMap *corev1.ConfigMap
	parsed    *kube.AutoscalerStatus
	err       error
}

// bookAutoscalers gives the ledger what can be believed of the autoscalers' limits.
func (s *State) bookAutoscalers(now time.Time) {
	current := func(kind kube.Kind) []kube.Object {
		if k := s.find(kind); s.coverage(k, now).HasObjects() {
			return k.objects.list()
		}
		return nil
	}
	status := &s.autoscalerStatus
	switch configMaps := typed[*corev1.ConfigMap](current(kube.ClusterAutoscaler)); {
	case len(configMaps) == 0:
		*status = autoscalerStatus{}
	case configMaps[0] != status.configMap:
		parsed, err := kube.ParseAutoscalerStatus(configMaps[0])
		if err != nil && status.err == nil && s.isWatched() {
			s.options.Watch.Log.Warn("Cannot read cluster-autoscaler's status", "err", err)
		}
		*status = autoscalerStatus{configMaps[0], parsed, err}
	}
	nodePools := typed[*kube.NodePool](current(kube.Karpenter))
	s.ledger.SetAutoscalers(nodePools, status.parsed, !s.options.NodeSelector.Empty())
}

// isSource says whether the kind's health is shown. Most clusters have one autoscaler or none, so that of an
// autoscaler's kind is only if there is a sign of it: its objects so far, or Karpenter's nodes.
func (k *kindState) isSource(books *ledger.Books) bool {
	return !k.IsOfAutoscaler() || len(k.objects.list()) > 0 || k.Is(kube.Karpenter) && books.HasKarpenterNodes
}
