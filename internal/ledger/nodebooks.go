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
	// Nominated lists the pods for which the scheduler is making room here. Accounts leaves them out.
	Nominated []Nomination
	// LowestPriority is that of the pod which preemption would evict first, or MaxInt32 with no pods.
	LowestPriority int32

	// EvictionHeadroom is the memory left before the kubelet evicts pods. It
	// needs both the node's usage and its threshold, and may be negative.
	EvictionHeadroom amount.Optional
	// PodsReported of the PodsExpected that run here have a reading.
	PodsReported, PodsExpected int64

	autoscaled Autoscaled
	// The pods that reported: their usage and their requests, for cpu and memory.
	reportedUsage    [2]amount.Optional
	reportedRequests [2]int64
}

var meteredResources = [...]amount.Resource{amount.CPU, amount.Memory}

// podKnowledge is how much can be said of the pods on every node.
type podKnowledge struct{ listed, metered bool }

func (l *Ledger) nodeBooks(s *slot, pods podKnowledge) *NodeBooks {
	if s.books != nil && s.booksKnowledge == pods {
		return s.books
	}
	if s.explanation == nil {
		s.explanation = new(reservation.Explain(s.node.reservationInput(),
			reservation.Options{Provider: l.rules.Provider, Policy: l.rules.Pools[s.pool].Policy, Kubelet: s.kubelet}))
	}
	books := &NodeBooks{Node: s.node, Pool: s.pool, Reservation: s.explanation, autoscaled: autoscaledByLabels(s.node.Labels)}
	books.LowestPriority = s.lowestPriority()
	totals := &tally{}
	if pods.listed {
		totals, books.Nominated = &s.tally, l.nominations(s.name)
	}
	offered := make([]amount.Resource, 0, 16)
	for _, supply := range s.node.supplies {
		offered = append(offered, supply.resource)
	}
	resources := totals.resources(offered...)
	books.Accounts = make(Accounts, len(resources))
	for i, resource := range resources {
		account := &books.Accounts[i]
		account.Resource = resource
		s.fillSupply(account)
		if pods.listed {
			s.fillDemand(account)
		}
		s.fillUsage(account, pods)
	}
	books.Overages = overagesOf(books.Accounts)
	books.PodsReported, books.PodsExpected = totals.reported, totals.expected
	for i, resource := range meteredResources {
		books.reportedUsage[i], books.reportedRequests[i] = totals.reportedUsage(resource), totals.line(resource).reportedRequests.Value()
	}
	if memory := books.Accounts.Of(amount.Memory); memory != nil && memory.Usage.Known && s.explanation.Memory.Exact {
		books.EvictionHeadroom = amount.Some(amount.Add(memory.Capacity-memory.Usage.Value, -memory.Parts[Eviction]))
	}
	s.books, s.booksKnowledge = books, pods
	return books
}

// split is the reservation package's account of a resource. It has none for devices.
func split(explanation *reservation.Explanation, a *Account) reservation.Account {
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

func (s *slot) fillSupply(a *Account) {
	for _, supply := range s.node.supplies {
		if supply.resource == a.Resource {
			a.Size = Size{supply.capacity, supply.allocatable}
		}
	}
	if a.Resource == amount.Pods {
		return
	}
	a.Reserved = amount.Some(a.Capacity - a.Allocatable)
	parts := split(s.explanation, a)
	a.Parts = [...]int64{Kube: parts.Kube, System: parts.System, Eviction: parts.Eviction, HugePages: parts.HugePages, Unexplained: parts.Unexplained}
	if parts.ExpectedKnown && a.Resource.IsMetered() {
		a.Expected, a.Drift = amount.Some(parts.Expected), amount.Some(parts.Drift())
	}
}

func (s *slot) fillDemand(a *Account) {
	a.Demand = s.demand(a.Resource)
	a.DaemonSets = amount.Some(s.line(a.Resource).daemonSets.Value())
	a.Free = amount.Some(0)
	if s.node.State() == Schedulable {
		a.Free.Value = max(a.Allocatable-a.Requested.Value, 0)
	}
	switch a.Resource {
	case amount.CPU:
		a.UnlimitedPods = amount.Some(s.unlimitedCPU)
	case amount.Memory:
		a.UnlimitedPods = amount.Some(s.unlimitedMemory)
	}
}

func (s *slot) fillUsage(a *Account, pods podKnowledge) {
	a.Usage = s.sample.usage(a.Resource, s.metered)
	if pods.listed {
		a.PodUsage = s.usage(a.Resource)
	}
	if !a.Usage.Known {
		return
	}
	a.Metered = a.Size
	if pods.listed && pods.metered && s.expected == 0 {
		a.PodUsage = amount.Some(0)
	}
	if !a.PodUsage.Known {
		return
	}
	// The two are sampled at different moments, so the pods can seem to use more than the node.
	a.SystemUsage = amount.Some(max(a.Usage.Value-a.PodUsage.Value, 0))
	a.SystemShare = max(amount.Add(a.Reserved.Value, -a.Parts[HugePages]), 0)
	if split(s.explanation, a).Exact {
		a.SystemShare = amount.Add(a.Parts[Kube], a.Parts[System])
	}
}
