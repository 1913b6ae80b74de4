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

// State says whether a node takes new pods.
type State = ledger.State

// Schedulable is the only State in which it does.
const Schedulable = ledger.Schedulable

// Result is all that is known of one node.
type Result struct {
	origin.Origin

	Node, Pool                         string
	InstanceType, Zone, KubeletVersion string
	State                              State
	Peculiarities

	Danger  Danger
	Over100 []Overage
	// Resources has each resource that the node offers or its pods ask for, in display order.
	Resources   []Resource
	Reservation Reservation
	// Cost is nil without prices.
	Cost *Cost

	// Pods is in the order in which the kubelet would evict them for memory.
	Pods []Pod
	// Shortlist is the few of Pods to look at first. It is empty unless the node is short of memory.
	// DiskShortlist is the same for disk space, and needs the kubelet's stats.
	Shortlist, DiskShortlist Order
	// PodsReported of the PodsExpected that run here have a usage reading.
	PodsReported, PodsExpected int64
}

// New examines a node, in a view of every pod. It fails only if there is no such node.
func New(view *state.View, name string) (*Result, error) {
	node, err := nearest.Node(view.Books, name)
	if err != nil {
		return nil, err
	}
	result := diagnose(node, view.PodBooks(node.Name))
	result.Origin, result.Cost = origin.Of(view), costOf(view, node)
	return result, nil
}

// HidePods drops every pod, and so every pod's name. The sums stay.
func (r *Result) HidePods() {
	r.Pods, r.Shortlist.Pods, r.DiskShortlist.Pods = nil, nil, nil
	for i := range r.Over100 {
		r.Over100[i].Heaviest = nil
	}
}

func diagnose(node *ledger.NodeBooks, pods []ledger.PodBooks) *Result {
	result := &Result{
		Node:           node.Name,
		Pool:           node.Pool,
		InstanceType:   node.InstanceType,
		Zone:           node.Zone,
		KubeletVersion: node.KubeletVersion,
		State:          node.State(),
		Danger:         DangerOf(node),
		Reservation:    reservationOf(node.Reservation),
		PodsReported:   node.PodsReported,
		PodsExpected:   node.PodsExpected,
	}
	result.Peculiarities = peculiaritiesOf(node, pods)
	for i := range node.Accounts {
		result.Resources = append(result.Resources, resourceOf(node, &node.Accounts[i]))
	}
	result.rankPods(pods)
	for _, overage := range node.Overages {
		result.Over100 = append(result.Over100, overageOf(node, overage, pods))
	}
	return result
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
