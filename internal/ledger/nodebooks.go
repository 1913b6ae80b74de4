package ledger

import (
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/reservation"
)

// NodeBooks is one node's figures. It never changes, and snapshots share it while the node does not.
type NodeBooks struct {
	*Node
	Pool        string
	Accounts    Accounts
	Overages    []Overage
	Reservation *reservation.Explanation
	// Price is nil for a node that has none, which is not the same as free.
	Price *NodePrice
	// Nominated lists the pods for which the scheduler is making room here. Accounts leaves them out.
	Nominated []Nomination
	// CopyOf is empty for a real node. A simulated one names the node whose CSI drivers it is taken to have.
	CopyOf string
	// LowestPriority is that of the pod which preemption would evict first, or MaxInt32 with no pods.
	LowestPriority int32

	Danger Danger
	// PodsReported of the PodsExpected that run here have a reading.
	PodsReported, PodsExpected int64

	autoscaled Autoscaled
	readings   PodReadings
}

var meteredResources = [...]amount.Resource{amount.CPU, amount.Memory}

// podKnowledge says whether the cluster's pods are listed, and whether any of them has a reading.
type podKnowledge struct{ listed, metered bool }

func (l *Ledger) nodeBooks(n *nodeEntry, pods podKnowledge) *NodeBooks {
	if n.books != nil && n.booksKnowledge == pods {
		return n.books
	}
	if n.explanation == nil {
		n.explanation = new(reservation.Explain(n.node.reservationInput(),
			reservation.Options{Provider: l.rules.Provider, Policy: l.rules.Pools[n.pool].Policy, Kubelet: n.kubelet}))
	}
	l.reprice(n)
	books := &NodeBooks{
		Node:        n.node,
		Pool:        n.pool,
		Reservation: n.explanation,
		Price:       n.price,
		autoscaled:  n.autoscaled,
	}
	books.LowestPriority = n.lowestPriority()
	totals := &tally{}
	if pods.listed {
		totals, books.Nominated = &n.tally, l.nominations(n.name)
	}
	offered := make([]amount.Resource, 0, 16)
	for _, size := range n.node.resources {
		offered = append(offered, size.resource)
	}
	resources := totals.resources(offered...)
	books.Accounts = make(Accounts, len(resources))
	for i, resource := range resources {
		account := &books.Accounts[i]
		account.Resource = resource
		n.fillSize(account)
		if pods.listed {
			n.fillDemand(account)
		}
		n.fillUsage(account, pods)
	}
	books.Overages = overagesOf(books.Accounts)
	books.PodsReported, books.PodsExpected = totals.reported, totals.expected
	books.readings = totals.readings()
	books.Danger = n.dangerOf(books)
	n.books, n.booksKnowledge = books, pods
	return books
}

// reservationOf is the reservation package's account of a resource. It has none for devices.
func reservationOf(explanation *reservation.Explanation, a *Account) reservation.Account {
	switch a.Resource {
	case amount.CPU:
		return explanation.CPU
	case amount.Memory:
		return explanation.Memory
	case amount.EphemeralStorage:
		return explanation.Storage
	}
	return reservation.Account{Unexplained: a.Reserved.Value}
}

func (n *nodeEntry) fillSize(a *Account) {
	a.Size = n.node.sizeOf(a.Resource)
	if a.Resource == amount.Pods {
		return
	}
	a.Reserved = amount.Some(a.Capacity - a.Allocatable)
	parts := reservationOf(n.explanation, a)
	a.Parts = [...]int64{
		Kube:        parts.Kube,
		System:      parts.System,
		Eviction:    parts.Eviction,
		HugePages:   parts.HugePages,
		Unexplained: parts.Unexplained,
	}
	if parts.ExpectedKnown && a.Resource.IsMetered() {
		a.Expected, a.Drift = amount.Some(parts.Expected), amount.Some(parts.Drift())
	}
}

func (n *nodeEntry) fillDemand(a *Account) {
	n.fillRequests(a)
	a.Free = amount.Some(0)
	if n.node.State() == Schedulable {
		a.Free.Value = max(a.Allocatable-a.Requested.Value, 0)
	}
	switch a.Resource {
	case amount.CPU:
		a.UnlimitedPods = amount.Some(n.unlimitedCPU)
	case amount.Memory:
		a.UnlimitedPods = amount.Some(n.unlimitedMemory)
	}
}

func (n *nodeEntry) fillUsage(a *Account, pods podKnowledge) {
	a.Usage = n.sample.usage(a.Resource, n.metered)
	if pods.listed {
		a.PodUsage = n.usage(a.Resource)
	}
	if !a.Usage.Known {
		return
	}
	a.Metered = a.Size
	if pods.listed && pods.metered && n.expected == 0 {
		a.PodUsage = amount.Some(0)
	}
	if !a.PodUsage.Known {
		return
	}
	share := max(amount.Add(a.Reserved.Value, -a.Parts[HugePages]), 0)
	if reservationOf(n.explanation, a).Exact {
		share = amount.Add(a.Parts[Kube], a.Parts[System])
	}
	if a.Resource == amount.Memory && !n.settleHiddenMemory(a, share) {
		return
	}
	// The two are sampled at different moments, so the pods can seem to use more than the node.
	a.SystemUsage, a.SystemShare = amount.Some(max(a.Usage.Value-a.PodUsage.Value, 0)), share
}

// settleHiddenMemory gives the pods what the kubelet saw of them and PodMetrics did not. It reports whether the rest
// of the node's usage can be put down to the system.
func (n *nodeEntry) settleHiddenMemory(a *Account, systemShare int64) bool {
	hidden := n.hiddenMemory.Value()
	if hidden > 0 && n.stats != nil && n.stats.podsMemory.Known {
		a.PodUsage.Value, hidden = max(a.PodUsage.Value, n.stats.podsMemory.Value), 0
	}
	if n.fromAdapter {
		hidden = amount.Add(hidden, a.Parts[HugePages])
	}
	excess := amount.Add(a.Usage.Value-a.PodUsage.Value, -systemShare)
	// The system is blamed only where at least nine tenths of the excess must be its own.
	return excess <= 0 || hidden <= excess/10
}
