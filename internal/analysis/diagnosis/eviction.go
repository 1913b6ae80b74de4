package diagnosis

import (
	"cmp"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// systemCriticalPriority is the priority of system-cluster-critical, from which the kubelet never evicts a pod.
const systemCriticalPriority = 2_000_000_000

// evictionGroup is the first key of the order of eviction.
type evictionGroup int

const (
	overRequest evictionGroup = iota
	// The kubelet starts with the pods of which it has no statistics, but it usually has those that metrics-server
	// drops. Such a pod may be in either neighbouring group, as may one whose reading is only a lower bound.
	noReading
	withinRequest
	neverEvicted
)

// Order is some or all of a node's pods, in the order in which they would go for want of one resource.
type Order struct {
	Resource amount.Resource
	// ByKernel says that the kubelet evicts nothing, and so that the order is only by usage past the request.
	ByKernel bool
	Pods     []Pod
}

// Standing is a pod's place in this order.
func (o Order) Standing(pod *Pod) *Standing {
	if o.Resource == amount.Memory {
		return &pod.Memory
	}
	return &pod.Disk
}

func (o Order) group(pod *Pod) evictionGroup {
	standing := o.Standing(pod)
	switch excess := standing.OverRequest; {
	case pod.Critical && !o.ByKernel:
		return neverEvicted
	case excess.Known && excess.Value > 0:
		return overRequest
	case !excess.Known || standing.Hidden > -excess.Value:
		return noReading
	}
	return withinRequest
}

// sort orders the pods as the kubelet does (rankMemoryPressure, rankDiskPressureFunc), and numbers them.
func (o Order) sort() {
	slices.SortStableFunc(o.Pods, func(a, b Pod) int {
		byPriority := cmp.Compare(a.Priority, b.Priority)
		if o.ByKernel {
			byPriority = 0
		}
		return cmp.Or(cmp.Compare(o.group(&a), o.group(&b)), byPriority, o.furthestOverRequestFirst(a, b))
	})
	for i := range o.Pods {
		o.Standing(&o.Pods[i]).Rank = i + 1
	}
}

func (o Order) furthestOverRequestFirst(a, b Pod) int {
	return cmp.Compare(o.Standing(&b).OverRequest.Value, o.Standing(&a).OverRequest.Value)
}

// shortlist keeps the first pods to go, and also those furthest over their requests:
// a high priority can put the pod that causes the shortage at the end of the order.
func (o Order) shortlist() Order {
	const firstToGo, furthestOver = 5, 3
	ranked := slices.SortedFunc(slices.Values(o.Pods), o.byRank)
	byExcess := slices.SortedStableFunc(slices.Values(ranked), o.furthestOverRequestFirst)
	o.Pods = ranked[:min(len(ranked), firstToGo)]
	for _, pod := range byExcess[:min(len(byExcess), furthestOver)] {
		if standing := o.Standing(&pod); standing.Rank > firstToGo && standing.OverRequest.Value > 0 {
			o.Pods = append(o.Pods, pod)
		}
	}
	slices.SortFunc(o.Pods, o.byRank)
	return o
}

func (o Order) byRank(a, b Pod) int { return cmp.Compare(o.Standing(&a).Rank, o.Standing(&b).Rank) }
