package ledger

import (
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// tally is the running total of a set of pods, so that reading it costs nothing per pod.
type tally struct {
	lines []tallyLine
	// index gives each resource's place in lines. It is nil while they are few enough to scan.
	index map[amount.Resource]int

	pods, daemonSetPods, staticPods int64
	unlimitedCPU, unlimitedMemory   int64
	// expected counts the pods that should have a reading, and reported those that do.
	expected, reported int64
	cpuNanos, memory   amount.Total

	costs costTally
}

type tallyLine struct {
	resource         amount.Resource
	requested, limit amount.Total
	// These are parts of requested.
	daemonSets, staticPods, claimed amount.Total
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
	t.staticPods += only(pod.Static)
	t.unlimitedCPU += only(pod.UnlimitedCPU)
	t.unlimitedMemory += only(pod.UnlimitedMemory)
	t.expected += only(pod.Running || pod.reported)
	t.reported += only(pod.reported)
	t.cpuNanos.Add(only(pod.reported) * pod.sample.cpuNanos)
	t.memory.Add(only(pod.reported) * pod.sample.memory)
	t.costs.book(pod.cost(), sign)
	for _, requirement := range pod.Requirements {
		at := t.find(requirement.Resource)
		if at < 0 {
			at = t.addLine(requirement.Resource)
		}
		line := &t.lines[at]
		line.requested.Add(sign * requirement.Requested)
		line.limit.Add(sign * requirement.Limit)
		line.daemonSets.Add(only(pod.DaemonSet) * requirement.Requested)
		line.staticPods.Add(only(pod.Static) * requirement.Requested)
		line.claimed.Add(only(requirement.Claimed) * requirement.Requested)
		line.reportedRequests.Add(only(pod.reported) * requirement.Requested)
		if *line == (tallyLine{resource: requirement.Resource}) {
			t.removeLine(at)
		}
	}
}

func (t *tally) renewSample(old, renewed sample) {
	t.cpuNanos.Add(renewed.cpuNanos - old.cpuNanos)
	t.memory.Add(renewed.memory - old.memory)
}

func (t *tally) addLine(resource amount.Resource) (at int) {
	const maxScanned = 16
	at = len(t.lines)
	t.lines = append(t.lines, tallyLine{resource: resource})
	switch {
	case t.index != nil:
		t.index[resource] = at
	case len(t.lines) > maxScanned:
		t.index = map[amount.Resource]int{}
		for i := range t.lines {
			t.index[t.lines[i].resource] = i
		}
	}
	return at
}

// removeLine moves the last line into the gap.
func (t *tally) removeLine(at int) {
	last := len(t.lines) - 1
	if t.index != nil {
		t.index[t.lines[last].resource] = at
		delete(t.index, t.lines[at].resource)
	}
	t.lines[at] = t.lines[last]
	t.lines = t.lines[:last]
}

func (t *tally) find(resource amount.Resource) int {
	if t.index != nil {
		if at, found := t.index[resource]; found {
			return at
		}
		return -1
	}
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
		line.staticPods.Add(t.staticPods)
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

// usage is unknown unless enough pods reported.
func (t *tally) usage(resource amount.Resource) amount.Optional {
	if !(PodReadings{Reported: t.reported, Expected: t.expected}).AreEnough() {
		return amount.Optional{}
	}
	return t.reportedUsage(resource)
}

// fillRequests books the pods in the account of their node, whose size must be set already.
func (t *tally) fillRequests(a *Account) {
	line := t.line(a.Resource)
	a.Demand = t.demand(a.Resource)
	if a.Allocatable > 0 {
		a.Claimed = 0 // where the node has some of its own, the scheduler counts every request against that
	}
	a.Demand = a.WithoutClaimed()
	a.DaemonSets = amount.Some(min(line.daemonSets.Value(), a.Requested.Value))
	a.StaticPods = amount.Some(line.staticPods.Value())
}
