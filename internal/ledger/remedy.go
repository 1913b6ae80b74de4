package ledger

import "github.com/capacity-exporter/capacity-exporter/internal/kube/amount"

// Remedy is the larger reservation that would cover what the system uses now.
type Remedy struct {
	// Increase is what to add to systemReserved, and SystemReserved the result, if today's is known.
	Increase       int64
	SystemReserved amount.Optional
	// Allocatable is what that would leave, and Shortfall by how much today's requests would exceed it.
	Allocatable, Shortfall int64
	// Evicted is by how much the pods' memory usage would exceed it, which the kubelet would evict pods for.
	Evicted int64
}

// Remedy proposes a reservation if the system uses more of a resource than is held back for it.
func (n *NodeBooks) Remedy(a *Account) (remedy Remedy, needed bool) {
	excess := a.SystemUsage.Value - a.SystemShare
	if !a.SystemUsage.Known || excess <= 0 {
		return Remedy{}, false
	}
	step := int64(1 << 20)
	if a.Resource == amount.CPU {
		step = 10
	}
	remedy.Increase = amount.Add(excess, (step-excess%step)%step)
	if reservationOf(n.Reservation, a).Exact {
		remedy.SystemReserved = amount.Some(amount.Add(a.Parts[System], remedy.Increase))
	}
	remedy.Allocatable = max(a.Allocatable-remedy.Increase, 0)
	remedy.Shortfall = max(a.Requested.Value-remedy.Allocatable, 0)
	if a.Resource == amount.Memory {
		remedy.Evicted = max(a.PodUsage.Value-remedy.Allocatable, 0)
	}
	return remedy, true
}

// OtherRequests is the part of Requested that does not belong to DaemonSets.
func (a *Account) OtherRequests() amount.Optional {
	return amount.Optional{Value: a.Requested.Value - a.DaemonSets.Value, Known: a.Requested.Known}
}
