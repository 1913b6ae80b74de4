package diagnosis

import (
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// Level answers whether a node is in danger of evicting pods.
type Level = ledger.DangerLevel

// The levels.
const (
	LevelYes     = ledger.DangerYes
	LevelClose   = ledger.DangerClose
	LevelNo      = ledger.DangerNo
	LevelUnknown = ledger.DangerUnknown
)

// Cause is what puts a node at LevelYes or LevelClose.
type Cause = ledger.DangerCause

// The causes that the kubelet's stats show.
const (
	DiskSpace = ledger.DiskSpace
	Inodes    = ledger.Inodes
	PIDs      = ledger.PIDs
)

// SignalMargin is how far the node is from eviction for one of those.
type SignalMargin = ledger.SignalMargin

// The regimes in which the kubelet does not evict for the memory that we read.
const (
	NoMemoryThreshold    = ledger.NoMemoryThreshold
	HugePagesCountAsFree = ledger.HugePagesCountAsFree
	CommittedMemory      = ledger.CommittedMemory
)

// Margin is the memory left before the kubelet evicts pods, or a bound on it.
type Margin = ledger.Margin

// Bound says how a Margin relates to the true one.
type Bound = ledger.Bound

// The bounds.
const (
	Exactly = ledger.Exactly
	AtMost  = ledger.AtMost
	AtLeast = ledger.AtLeast
)

// Danger is the ledger's verdict on a node, with the facts that it rests on.
type Danger struct {
	ledger.Danger

	Ready bool
	// Pressure lists the pressure conditions that hold, as Kubernetes names them.
	Pressure []string

	// These are the node's memory. Danger.Memory has the other terms of the two margins.
	Capacity, HugePages, Allocatable int64
}

// DangerOf gathers a node's verdict and its terms.
func DangerOf(node *ledger.NodeBooks) Danger {
	danger := Danger{Danger: node.Danger, Ready: node.Ready, Pressure: node.Pressure}
	if memory := node.Accounts.Of(amount.Memory); memory != nil {
		danger.Capacity, danger.Allocatable = memory.Capacity, memory.Allocatable
		danger.HugePages = memory.Parts[ledger.HugePages]
	}
	return danger
}

// ShortOfMemory reports whether the node is evicting pods for memory, or is close to it.
func (d *Danger) ShortOfMemory() bool {
	return d.Has(ledger.MemoryPressure) || d.Has(ledger.NodeMemory) || d.Has(ledger.PodMemory)
}

// ShortOfDisk reports the same of disk space or inodes.
func (d *Danger) ShortOfDisk() bool {
	return d.Has(ledger.DiskPressure) || d.Has(DiskSpace) || d.Has(Inodes)
}

// ShortOfPIDs reports the same of PIDs.
func (d *Danger) ShortOfPIDs() bool { return d.Has(ledger.PIDPressure) || d.Has(PIDs) }
