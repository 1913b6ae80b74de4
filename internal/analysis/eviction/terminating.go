package eviction

import (
	"cmp"
	"slices"
	"time"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// Why a drain may wait for ever for a pod to end.
const (
	PastItsGrace    finding.Cause = "past_its_grace"
	KubeletIsSilent finding.Cause = "kubelet_is_silent"
)

// longPast is well beyond the time that a kubelet takes to report a pod that it has killed.
const longPast = 5 * time.Minute

func (r *Rules) findStuck(pods []*kube.PodFacts) finding.List {
	now := cmp.Or(r.view.TakenAt, r.view.AsOf)
	stuck := about(finding.PodStuck, PastItsGrace, pods, func(pod *kube.PodFacts) bool {
		// A file that does not say when it was taken cannot show that a pod still has time.
		end := pod.Details.Eviction.GraceEnd
		return end != 0 && (now.IsZero() || now.Sub(time.Unix(end, 0)) > longPast)
	})
	var silent []string
	for _, pod := range pods {
		if !r.view.Books.Node(pod.Node).Ready {
			silent = append(silent, pod.Node)
		}
	}
	stuck.Add(finding.NodeNotReady, KubeletIsSilent.With(), finding.Named(kube.Node.Name, slices.Compact(silent)...))
	return stuck
}
