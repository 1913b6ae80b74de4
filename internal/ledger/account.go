package ledger

import "github.com/capacity-exporter/capacity-exporter/internal/kube/amount"

// Measure is an amount that is compared with the size of a node.
type Measure string

// The measures.
const (
	Requested Measure = "requested"
	Limit     Measure = "limit"
	Usage     Measure = "usage"
)

// Measures lists them in display order.
func Measures() [3]Measure { return [...]Measure{Requested, Limit, Usage} }

// Basis is the denominator of a percentage.
type Basis string

// The bases.
const (
	OfAllocatable Basis = "allocatable"
	OfCapacity    Basis = "capacity"
)

// Bases lists them in display order.
func Bases() [2]Basis { return [...]Basis{OfAllocatable, OfCapacity} }

// Part is a piece of what a node holds back.
type Part uint8

// The parts.
const (
	Kube Part = iota
	System
	Eviction
	HugePages
	Unexplained
	partCount
)

func (p Part) String() string {
	return [...]string{"kube", "system", "eviction", "hugepages", "unexplained"}[p]
}

// Size is how much of a resource there is.
type Size struct{ Capacity, Allocatable int64 }

// On picks the size that a basis names.
func (s Size) On(basis Basis) int64 {
	if basis == OfCapacity {
		return s.Capacity
	}
	return s.Allocatable
}

func (s Size) plus(other Size) Size {
	return Size{amount.Add(s.Capacity, other.Capacity), amount.Add(s.Allocatable, other.Allocatable)}
}

// Demand is what some pods ask for and use of one resource.
type Demand struct {
	Resource                amount.Resource
	Requested, Limit, Usage amount.Optional
	// Claimed is what ResourceClaims supply (DRA). For a set of pods it is a part of Requested and of Limit.
	// A node's Account leaves it out of both, because it does not come from allocatable.
	Claimed int64
}

// Amount picks the figure that a measure names.
func (d *Demand) Amount(measure Measure) amount.Optional {
	switch measure {
	case Requested:
		return d.Requested
	case Limit:
		return d.Limit
	}
	return d.Usage
}

// Plus adds what is known of two demands on the same resource.
func (d Demand) Plus(other Demand) Demand {
	return Demand{
		Resource:  d.Resource,
		Requested: d.Requested.Plus(other.Requested),
		Limit:     d.Limit.Plus(other.Limit),
		Usage:     d.Usage.Plus(other.Usage),
		Claimed:   amount.Add(d.Claimed, other.Claimed),
	}
}

// WithoutClaimed is the demand that falls on allocatable.
func (d Demand) WithoutClaimed() Demand {
	d.Requested.Value -= d.Claimed
	d.Limit.Value = max(d.Limit.Value-d.Claimed, 0)
	return d
}

// Account is one resource of a node, or the sum over several nodes. Its Usage is the whole machine's.
type Account struct {
	Demand
	Size
	// Metered is the size of the nodes whose usage is known.
	Metered Size

	Reserved amount.Optional
	// Parts sums to Reserved.
	Parts [partCount]int64
	// Expected is Reserved under the provider's policy, and Drift the excess over it.
	Expected, Drift amount.Optional

	Free, UnlimitedPods amount.Optional
	// DaemonSets and StaticPods are parts of Requested.
	DaemonSets, StaticPods amount.Optional

	PodUsage amount.Optional
	// SystemUsage is Usage less PodUsage, and SystemShare what is held back for it where it is known.
	SystemUsage amount.Optional
	SystemShare int64
}

// Ratio is a measure over a basis. Usage is compared only with the nodes that reported it.
func (a *Account) Ratio(measure Measure, basis Basis) amount.Ratio {
	if measure == Usage {
		return a.Usage.Over(a.Metered.On(basis))
	}
	return a.Amount(measure).Over(a.On(basis))
}

// ComesWithNode is the requests of the pods that start and end with their node: DaemonSets' and static pods.
// A new node of the same pool would have them too, and they need no room elsewhere if this one is lost.
func (a *Account) ComesWithNode() int64 { return amount.Add(a.DaemonSets.Value, a.StaticPods.Value) }

// SystemRatio is the system's usage over what is held back for it.
func (a *Account) SystemRatio() amount.Ratio { return a.SystemUsage.Over(a.SystemShare) }

// Unhealthy is the devices that are in capacity but not in allocatable.
func (a *Account) Unhealthy() int64 {
	if a.Resource.IsExtended() {
		return max(a.Reserved.Value, 0)
	}
	return 0
}

// Unexplained is what is missing from allocatable for no known cause.
func (a *Account) Unexplained() int64 {
	if !a.Reserved.Known {
		return a.Capacity - a.Allocatable
	}
	return a.Parts[Unexplained] - a.Unhealthy()
}

// PastAllocatable is by how much the requests exceed allocatable.
func (a *Account) PastAllocatable() int64 { return max(a.Requested.Value-a.Allocatable, 0) }

// OutOfService is what is unrequested but not free, since its node takes no pods.
func (a *Account) OutOfService() int64 {
	if !a.Free.Known {
		return 0
	}
	return max(a.Allocatable-a.Requested.Value, 0) - a.Free.Value
}

// Taken is the share of allocatable that new pods cannot have, since it is requested or out of service.
func (a *Account) Taken() amount.Ratio {
	free := a.Free.Over(a.Allocatable)
	return amount.Ratio{Value: 1 - free.Value, Known: free.Known}
}

// Add adds the account of other nodes.
func (a *Account) Add(other *Account) {
	a.Demand = a.Plus(other.Demand)
	a.Size, a.Metered = a.plus(other.Size), a.Metered.plus(other.Metered)
	a.Reserved = a.Reserved.Plus(other.Reserved)
	for part, value := range other.Parts {
		a.Parts[part] = amount.Add(a.Parts[part], value)
	}
	a.Expected, a.Drift = a.Expected.Plus(other.Expected), a.Drift.Plus(other.Drift)
	a.Free, a.DaemonSets = a.Free.Plus(other.Free), a.DaemonSets.Plus(other.DaemonSets)
	a.StaticPods = a.StaticPods.Plus(other.StaticPods)
	a.UnlimitedPods, a.PodUsage = a.UnlimitedPods.Plus(other.UnlimitedPods), a.PodUsage.Plus(other.PodUsage)
	a.SystemUsage, a.SystemShare = a.SystemUsage.Plus(other.SystemUsage), amount.Add(a.SystemShare, other.SystemShare)
}

// Accounts holds an Account for each resource that is offered or asked for, in display order.
type Accounts []Account

// Of finds a resource's account, or nil.
func (a Accounts) Of(resource amount.Resource) *Account {
	at := a.index(resource)
	if at < 0 {
		return nil
	}
	return &a[at]
}

func (a Accounts) index(resource amount.Resource) int {
	return resource.Index(len(a), func(i int) amount.Resource { return a[i].Resource })
}
