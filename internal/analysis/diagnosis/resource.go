package diagnosis

import (
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// Measure is requested, limit or usage.
type Measure = ledger.Measure

// Usage is the Measure that metrics-server gives.
const Usage = ledger.Usage

// Resource is one resource of the node, from its capacity down to what is free.
type Resource struct {
	Name                  amount.Resource
	Capacity, Allocatable int64
	// Reserved is Capacity less Allocatable, and ReservedParts adds up to it. It does not apply to "pods".
	Reserved      amount.Optional
	ReservedParts ReservedParts

	// Usage is the whole node's, so it includes the system's.
	Requested, Limit, Usage Figure
	// DaemonSets and OtherRequests add up to Requested.
	DaemonSets, OtherRequests amount.Optional
	// Free is 0 on a node that takes no new pods.
	Free amount.Optional
	// UnlimitedPods counts the pods that Limit leaves out because they have none.
	UnlimitedPods int64
	// UnhealthyDevices says that Reserved counts devices that are in capacity but not in allocatable.
	UnhealthyDevices bool

	// PodUsage and SystemUsage add up to Usage.
	PodUsage, SystemUsage amount.Optional
	// SystemReserved is what is held back for the system, and SystemRatio is SystemUsage over it.
	SystemReserved int64
	SystemRatio    amount.Ratio
	// Remedy is nil unless the system uses more than is held back for it.
	Remedy *Remedy
}

// Unhealthy is the devices that are in capacity but not in allocatable.
func (r Resource) Unhealthy() int64 {
	if r.UnhealthyDevices {
		return r.Reserved.Value
	}
	return 0
}

// Unexplained is what is missing from allocatable for no known cause.
func (r Resource) Unexplained() int64 {
	if !r.Reserved.Known {
		return r.Capacity - r.Allocatable
	}
	return r.ReservedParts.Unexplained - r.Unhealthy()
}

// PastAllocatable is by how much the requests exceed allocatable.
func (r Resource) PastAllocatable() int64 { return max(r.Requested.Amount.Value-r.Allocatable, 0) }

// OutOfService is what is unrequested but not free, since its node takes no pods.
func (r Resource) OutOfService() int64 {
	if !r.Free.Known {
		return 0
	}
	return max(r.Allocatable-r.Requested.Amount.Value, 0) - r.Free.Value
}

// Figures lists the three measures in display order.
func (r *Resource) Figures() [3]Figure { return [...]Figure{r.Requested, r.Limit, r.Usage} }

// Figure is one measure of a resource, and its share of the node.
type Figure struct {
	Measure                   Measure
	Amount                    amount.Optional
	OfAllocatable, OfCapacity amount.Ratio
	// Over100 says that Amount is more than allocatable.
	Over100 bool
}

// Of picks the share that a basis names.
func (f Figure) Of(basis ledger.Basis) amount.Ratio {
	if basis == ledger.OfCapacity {
		return f.OfCapacity
	}
	return f.OfAllocatable
}

// ReservedParts splits the difference between capacity and allocatable.
type ReservedParts struct{ Kube, System, Eviction, HugePages, Unexplained int64 }

// Remedy is the larger reservation that would cover what the system uses now.
type Remedy struct {
	// Increase is what to add to the kubelet's systemReserved. Setting is the result, if today's value is known.
	Increase int64
	Setting  amount.Optional
	// Allocatable is what that would leave, and Shortfall is by how much today's requests would exceed it.
	Allocatable, Shortfall int64
	// Evicted is by how much the pods' memory usage would exceed it.
	Evicted int64
}

// ResourceOf gives the figures of a node, or of a sum of nodes, which has no overages. It works out no Remedy.
func ResourceOf(account *ledger.Account, overages []ledger.Overage) Resource {
	return Resource{
		Name:        account.Resource,
		Capacity:    account.Capacity,
		Allocatable: account.Allocatable,
		Reserved:    account.Reserved,
		ReservedParts: ReservedParts{
			Kube:        account.Parts[ledger.Kube],
			System:      account.Parts[ledger.System],
			Eviction:    account.Parts[ledger.Eviction],
			HugePages:   account.Parts[ledger.HugePages],
			Unexplained: account.Parts[ledger.Unexplained],
		},
		Requested:        figureOf(overages, account, ledger.Requested),
		Limit:            figureOf(overages, account, ledger.Limit),
		Usage:            figureOf(overages, account, ledger.Usage),
		DaemonSets:       account.DaemonSets,
		OtherRequests:    account.OtherRequests(),
		Free:             account.Free,
		UnlimitedPods:    account.UnlimitedPods.Value,
		UnhealthyDevices: account.Resource.IsExtended() && account.Reserved.Value > 0,
		PodUsage:         account.PodUsage,
		SystemUsage:      account.SystemUsage,
		SystemReserved:   account.SystemShare,
		SystemRatio:      account.SystemRatio(),
	}
}

func resourceOf(node *ledger.NodeBooks, account *ledger.Account) Resource {
	resource := ResourceOf(account, node.Overages)
	if remedy, needed := node.Remedy(account); needed {
		resource.Remedy = &Remedy{
			Increase:    remedy.Increase,
			Setting:     remedy.SystemReserved,
			Allocatable: remedy.Allocatable,
			Shortfall:   remedy.Shortfall,
			Evicted:     remedy.Evicted,
		}
	}
	return resource
}

func figureOf(overages []ledger.Overage, account *ledger.Account, measure Measure) Figure {
	return Figure{
		Measure:       measure,
		Amount:        account.Amount(measure),
		OfAllocatable: account.Ratio(measure, ledger.OfAllocatable),
		OfCapacity:    account.Ratio(measure, ledger.OfCapacity),
		Over100: slices.ContainsFunc(overages, func(overage ledger.Overage) bool {
			return overage.Resource == account.Resource && overage.Measure == measure
		}),
	}
}
