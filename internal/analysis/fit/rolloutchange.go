package fit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// requestChange is how much more of each resource is requested than now.
type requestChange map[amount.Resource]int64

func (c requestChange) add(pod *kube.PodFacts, count int64) {
	for _, r := range pod.Requirements {
		c[r.Resource] += count * r.Requested
	}
}

func (c requestChange) String() string {
	var parts []string
	for _, resource := range slices.SortedFunc(maps.Keys(c), amount.Resource.Compare) {
		if change := c[resource]; change > 0 {
			parts = append(parts, fmt.Sprintf("%s +%s", resource, resource.Human(change)))
		} else if change < 0 {
			parts = append(parts, fmt.Sprintf("%s -%s", resource, resource.Human(-change)))
		}
	}
	if len(parts) == 0 {
		return "none"
	}
	return strings.Join(parts, ", ")
}

// describe gives the net change and the peak, in pods and in requests.
func (r *rollout) describe() []string {
	if r.adds+r.removals == 0 {
		return []string{fmt.Sprintf("%s needs nothing: no pod is added or replaced.", r)}
	}
	running := int64(len(r.old))
	after := running + r.adds - r.removals
	net, peak := r.requestChanges(after + r.surge - running)
	return []string{
		fmt.Sprintf("%s goes from %d to %d pods (%+d), %d of them new, with %d at the peak.",
			r, running, after, after-running, r.adds, max(running, after+r.surge)),
		fmt.Sprintf("Its net change in requests: %s. At the peak: %s.", net, peak),
	}
}

// requestChanges takes how many pods may be added before any goes. The peak is either
// then, or when all the new pods run beside the last of the old.
func (r *rollout) requestChanges(addedFirst int64) (net, peak requestChange) {
	removed := r.old[:r.removals]
	if r.script != nil {
		removed = nil
		for _, s := range r.script {
			if s.remove != nil {
				removed = append(removed, s.remove)
			}
		}
	}
	net, early := requestChange{}, requestChange{}
	early.add(r.replica.Facts, min(max(addedFirst, 0), r.adds))
	net.add(r.replica.Facts, r.adds)
	peak = maps.Clone(net)
	for i, pod := range removed {
		net.add(pod, -1)
		if int64(i) >= r.surge {
			peak.add(pod, -1)
		}
	}
	for resource := range peak {
		peak[resource] = max(peak[resource], early[resource])
	}
	return net, peak
}
