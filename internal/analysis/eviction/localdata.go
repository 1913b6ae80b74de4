package eviction

import (
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// The causes of data that does not move with its pod.
const (
	HasEmptyDir      finding.Cause = "has_empty_dir"
	WritesHostPath   finding.Cause = "writes_host_path"
	MayWriteHostPath finding.Cause = "may_write_host_path"
)

func (r *Rules) findLocalData(pods []*kube.PodFacts) finding.List {
	cause, writes := WritesHostPath, func(pod *kube.PodFacts) bool { return pod.Details.Eviction.WritesHostPath }
	if !r.view.Holds(kube.EvictionFields) {
		cause, writes = MayWriteHostPath, func(pod *kube.PodFacts) bool { return pod.Details.Eviction.HostPath }
	}
	return slices.Concat(
		// kubectl refuses any emptyDir, in memory too, and even that of a terminating pod.
		about(finding.EmptyDir, HasEmptyDir, pods, func(pod *kube.PodFacts) bool {
			return pod.Details.Eviction.EmptyDir
		}),
		about(finding.LocalData, cause, PodsThat(pods, Moves), writes),
	)
}
