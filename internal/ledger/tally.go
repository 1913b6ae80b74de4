package ledger

import (
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// tally is the running total of a set of pods, so that reading it costs nothing per pod.
type tally struct {
	lines []tallyLine

	pods, daemonSetPods           int64
	unlimitedCPU, unlimitedMemory int64
	// expected counts the pods that should have a reading, and reported those that do.
	expected, reported int64
	cpuNanos, memory   amount.Total
}

type tallyLine struct {
	resource                     amount.Resource
	requested, limit, daemonSets amount.Total
	// reportedRequests is the part of requested that belongs to pods with a reading.
	reportedRequests amount.Total
}

// The signs with which a pod is booked.
const (
	in  int64 = 1
	out int64 = -1
)

func (t *tally) book(pod *podEntry, sign int64) {
	only := func(condition bool) int64 {
		if condition {
			return sign
		}
		return 0
	}
	t.pods += sign
	t.daemonSetPods += only(pod.DaemonSet)
	t.unlimitedCPU += only(pod.UnlimitedCPU)
	t.unlimitedMemory += only(pod.UnlimitedMemory)
	t.expected += only(pod.Running || pod.reported)
	t.reported += only(pod.reported)
	t.cpuNanos.Add(only(pod.reported) * pod.sample.cpuNanos)
	t.memory.Add(only(pod.reported) * pod.sample.memory)
	for _, requirement := range pod.Requirements {
		at := t.find(requirement.Resource)
		if at < 0 {
			at, t.lines = len(t.lines), append(t.lines, tallyLine{resource: requirement.Resource})
		}
		line := &t.lines[at]
		line.requested.Add(sign * requirement.Requested)
		line.limit.Add(sign * requirement.Limit)
		line.daemonSets.Add(only(pod.DaemonSet) * requirement.Requested)
		line.reportedRequests.Add(only(pod.reported) * requirement.Requested)
		if *line == (tallyLine{resource: requirement.Resource}) {
			t.lines = slices.Delete(t.lines, at, at+1)
		}
	}
}

func (t *tally) find(resource amount.Resource) int {
	for i := range t.lines {
		if t.lines[i].resource == resource {
			return i
		}
	}
	return -1
}

// line gives a resource's totals. Each pod requests one of "pods".
func (t *tally) line(resource amount.Resource) tallyLine {
	if at := t.find(resource); at >= 0 {
		return t.lines[at]
	}
	line := tallyLine{resource: resource}
	if resource == amount.Pods {
		line.requested.Add(t.pods)
		line.daemonSets.Add(t.daemonSetPods)
	}
	return line
}

// resources lists what the pods ask for, and these too, in display order.
func (t *tally) resources(also ...amount.Resource) []amount.Resource {
	for i := range t.lines {
		also = append(also, t.lines[i].resource)
	}
	if t.pods > 0 {
		also = append(also, amount.Pods)
	}
	slices.SortFunc(also, amount.Resource.Compare)
	return slices.Compact(also)
}

// reportedUsage sums the readings that there are. CPU is rounded once, after adding.
func (t *tally) reportedUsage(resource amount.Resource) amount.Optional {
	return sample{cpuNanos: t.cpuNanos.Value(), memory: t.memory.Value()}.usage(resource, t.reported > 0)
}

// usage is unknown unless four in five running pods reported: metrics-server drops pods silently.
func (t *tally) usage(resource amount.Resource) amount.Optional {
	if 5*t.reported < 4*t.expected {
		return amount.Optional{}
	}
	return t.reportedUsage(resource)
}
