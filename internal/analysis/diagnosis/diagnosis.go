// Package diagnosis examines one node: whether it is in danger, why a figure is over 100%, and how its capacity
// divides into reserved, requested and free. The result is plain data, which the views put into words.
package diagnosis

import (
	"cmp"
	"math"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/nearest"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/origin"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// Result is all that is known of one node.
type Result struct {
	origin.Origin

	*Node

	// Provisioned is what Fargate bills for, if it has recorded the size that it gave the node's pod.
	Provisioned []Provisioned
	// Over100 explains each of the node's Overages.
	Over100 []Overage
	// Cost is nil without prices.
	Cost *Cost

	// Pods is in the order in which the kubelet would evict them for memory.
	Pods []Pod
	// Shortlist is the few of Pods to look at first. It is empty unless the node is short of memory.
	// DiskShortlist is the same for disk space, and needs the kubelet's stats.
	Shortlist, DiskShortlist Order
}

// Provisioned is how much of a resource Fargate bills for, and the share of that which the pod requests.
type Provisioned struct {
	Resource       amount.Resource
	Amount         int64
	RequestedRatio amount.Ratio
}

// New examines a node, in a view of every pod. It fails only if there is no such node.
func New(view *state.View, name string) (*Result, error) {
	node, err := nearest.Node(view.Books, name)
	if err != nil {
		return nil, err
	}
	pods := view.PodBooks(node.Name)
	result := &Result{Origin: origin.Of(view), Node: node, Cost: costOf(view, node)}
	result.rankPods(pods)
	for _, overage := range node.Overages {
		result.Over100 = append(result.Over100, overageOf(node, overage, pods))
	}
	for _, pod := range pods {
		if node.Fargate && pod.Details != nil && pod.Details.Provisioned != nil {
			size := pod.Details.Provisioned
			result.Provisioned = []Provisioned{
				provisionedOf(pod, amount.CPU, size.CPU),
				provisionedOf(pod, amount.Memory, size.Memory),
			}
		}
	}
	return result, nil
}

func provisionedOf(pod ledger.PodBooks, resource amount.Resource, size int64) Provisioned {
	requested := amount.Some(pod.Requirements.Of(resource).Requested)
	return Provisioned{Resource: resource, Amount: size, RequestedRatio: requested.Over(size)}
}

// HidePods drops every pod, and so every pod's name. The sums stay.
func (r *Result) HidePods() {
	r.Pods, r.Shortlist.Pods, r.DiskShortlist.Pods = nil, nil, nil
	for i := range r.Over100 {
		r.Over100[i].Heaviest = nil
	}
}

// MemoryOrder is all the pods.
func (r *Result) MemoryOrder() Order {
	return Order{Resource: amount.Memory, ByKernel: r.Danger.Memory.Regime.KernelKills(), Pods: r.Pods}
}

// PodsHidingMemory lists the pods whose memory-backed volumes may hold more than their readings show, the most first.
func (r *Result) PodsHidingMemory() []Pod {
	hiding := slices.DeleteFunc(slices.Clone(r.Pods), func(pod Pod) bool { return pod.Memory.Hidden == 0 })
	slices.SortStableFunc(hiding, func(a, b Pod) int { return cmp.Compare(b.Memory.Hidden, a.Memory.Hidden) })
	return hiding
}

func (r *Result) rankPods(pods []ledger.PodBooks) {
	memory, unaccounted := &r.Danger.Memory, int64(math.MaxInt64)
	if memory.Usage.Known && !memory.UsageIsLowerBound {
		unaccounted = max(memory.Usage.Value-memory.PodUsage.Value, 0)
	}
	for _, pod := range pods {
		r.Pods = append(r.Pods, podOf(pod, unaccounted))
	}
	if slices.ContainsFunc(r.Pods, func(pod Pod) bool { return pod.Disk.Usage.Known }) {
		disk := Order{Resource: amount.EphemeralStorage, Pods: r.Pods}
		disk.sort()
		if r.Danger.Has(DiskSpace) || r.Danger.Has(ledger.DiskPressure) && !r.Danger.Has(Inodes) {
			r.DiskShortlist = disk.shortlist()
		}
	}
	r.MemoryOrder().sort()
	if r.Danger.ShortOfMemory() {
		r.Shortlist = r.MemoryOrder().shortlist()
	}
}
