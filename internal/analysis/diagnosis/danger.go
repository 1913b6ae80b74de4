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

	// These are the terms of the two margins. EvictionThreshold counts only if NodeMargin is exact.
	Capacity, HugePages, Usage, EvictionThreshold int64
	Allocatable, PodUsage                         int64
}

// DangerOf gathers a node's verdict and its terms.
func DangerOf(node *ledger.NodeBooks) Danger {
	danger := Danger{Danger: node.Danger, Ready: node.Ready, Pressure: node.Pressure}
	if memory := node.Accounts.Of(amount.Memory); memory != nil {
		danger.Capacity = memory.Capacity
		danger.HugePages = memory.Parts[ledger.HugePages]
		danger.Usage = memory.Usage.Value
		danger.EvictionThreshold = memory.Parts[ledger.Eviction]
		danger.Allocatable = memory.Allocatable
		danger.PodUsage = memory.Allocatable - node.Danger.PodMargin.Value
	}
	return danger
}

// ShortOfMemory reports whether the node is evicting pods for memory, or is close to it.
func (d *Danger) ShortOfMemory() bool {
	return d.Has(ledger.MemoryPressure) || d.Has(ledger.NodeMemory) || d.Has(ledger.PodMemory)
}

// ShortOfDisk reports whether the node has DiskPressure.
func (d *Danger) ShortOfDisk() bool { return d.Has(ledger.DiskPressure) }

// ShortOfPIDs reports whether the node has PIDPressure.
func (d *Danger) ShortOfPIDs() bool { return d.Has(ledger.PIDPressure) }
