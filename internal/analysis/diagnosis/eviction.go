package diagnosis

import (
	"cmp"
	"slices"
)

// systemCriticalPriority is the priority of system-cluster-critical, from which the kubelet never evicts a pod.
const systemCriticalPriority = 2_000_000_000

// evictionGroup is the first key of the order of eviction.
type evictionGroup int

const (
	overRequest evictionGroup = iota
	// The kubelet starts with the pods of which it has no statistics, but it usually has those that metrics-server
	// drops. Such a pod may be in either neighbouring group.
	noReading
	withinRequest
	neverEvicted
)

func (p *Pod) evictionGroup() evictionGroup {
	switch {
	case p.Critical:
		return neverEvicted
	case !p.MemoryOverRequest.Known:
		return noReading
	case p.MemoryOverRequest.Value > 0:
		return overRequest
	}
	return withinRequest
}

// sortForEviction orders pods as the kubelet does under memory pressure (rankMemoryPressure), and numbers them.
func sortForEviction(pods []Pod) {
	slices.SortStableFunc(pods, func(a, b Pod) int {
		return cmp.Or(
			cmp.Compare(a.evictionGroup(), b.evictionGroup()),
			cmp.Compare(a.Priority, b.Priority),
			furthestOverRequestFirst(a, b),
		)
	})
	for i := range pods {
		pods[i].Rank = i + 1
	}
}

func furthestOverRequestFirst(a, b Pod) int {
	return cmp.Compare(b.MemoryOverRequest.Value, a.MemoryOverRequest.Value)
}

// evictionShortlist keeps the first pods to go, and also those furthest over their requests:
// a high priority can put the pod that causes the shortage at the end of the order.
func evictionShortlist(ranked []Pod) []Pod {
	const firstToGo, furthestOver = 5, 3
	shortlist := slices.Clone(ranked[:min(len(ranked), firstToGo)])
	byExcess := slices.SortedStableFunc(slices.Values(ranked), furthestOverRequestFirst)
	for _, pod := range byExcess[:min(len(byExcess), furthestOver)] {
		if pod.Rank > firstToGo && pod.MemoryOverRequest.Value > 0 {
			shortlist = append(shortlist, pod)
		}
	}
	slices.SortFunc(shortlist, func(a, b Pod) int { return cmp.Compare(a.Rank, b.Rank) })
	return shortlist
}
