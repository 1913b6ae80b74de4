package rollout

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// The causes that describe a rollout.
const (
	NeedsNothing finding.Cause = "needs_nothing"
	ChangesPods  finding.Cause = "changes_pods"
)

// requestChange is how much more of each resource is requested than now.
type requestChange map[amount.Resource]int64

func (c requestChange) add(pod *kube.PodFacts, count int64) {
	for _, r := range pod.Requirements {
		c[r.Resource] += count * r.Requested
	}
}

// String lists the amounts that change, as in "cpu +1, memory -2Gi".
func (c requestChange) String() string {
	var parts []string
	for _, resource := range slices.SortedFunc(maps.Keys(c), amount.Resource.Compare) {
		if change := c[resource]; change > 0 {
			parts = append(parts, fmt.Sprintf("%s +%s", resource, resource.Human(change)))
		} else if change < 0 {
			parts = append(parts, fmt.Sprintf("%s -%s", resource, resource.Human(-change)))
		}
	}
	return strings.Join(parts, ", ")
}

// describe gives the net change and the peak, in pods and in requests.
func (r *Rollout) describe() finding.Finding {
	if r.adds+r.removals == 0 {
		return finding.RolloutChange.About(NeedsNothing.With(r.Kind, r.Name), r.Object)
	}
	running := int64(len(r.Old))
	after := running + r.adds - r.removals
	net, peak := r.requestChanges(after + r.Surge - running)
	detail := ChangesPods.With(r.Kind, r.Name, net.String(), peak.String(), fmt.Sprintf("%+d", after-running))
	return finding.RolloutChange.About(detail.Counting(running, after, r.adds, max(running, after+r.Surge)), r.Object)
}

// requestChanges takes how many pods may be added before any goes. The peak is either
// then, or when all the new pods run beside the last of the old.
func (r *Rollout) requestChanges(addedFirst int64) (net, peak requestChange) {
	net, early := requestChange{}, requestChange{}
	early.add(r.Pod.Facts, min(max(addedFirst, 0), r.adds))
	net.add(r.Pod.Facts, r.adds)
	peak = maps.Clone(net)
	for i, pod := range r.removed() {
		net.add(pod, -1)
		if int64(i) >= r.Surge {
			peak.add(pod, -1)
		}
	}
	for resource := range peak {
		peak[resource] = max(peak[resource], early[resource])
	}
	return net, peak
}
