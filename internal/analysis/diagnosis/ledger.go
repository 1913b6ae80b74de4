package diagnosis

import "github.com/capacity-exporter/capacity-exporter/internal/ledger"

// A diagnosis is made of the ledger's own figures. A view does not import the ledger, so it finds their names here.
type (
	// Node is one node's figures.
	Node = ledger.NodeBooks
	// Account is one resource of a node, or of a sum of nodes, from its capacity down to what is free.
	Account = ledger.Account
	// Demand is what a pod asks for and uses of one resource. A Limit of 0 means that it has none.
	Demand = ledger.Demand
	// Measure is requested, limit or usage.
	Measure = ledger.Measure
	// Reason is why a figure is over allocatable.
	Reason = ledger.Reason
	// Remedy is the larger reservation that would cover what the system uses now.
	Remedy = ledger.Remedy
	// Danger is the verdict on a node.
	Danger = ledger.Danger
	// Margin is the memory left before the kubelet evicts pods, or a bound on it.
	Margin = ledger.Margin
	// SignalMargin is the same for disk space, inodes or PIDs.
	SignalMargin = ledger.SignalMargin
)

// The measures, and what they are a share of.
const (
	Requested     = ledger.Requested
	Limit         = ledger.Limit
	Usage         = ledger.Usage
	OfAllocatable = ledger.OfAllocatable
	OfCapacity    = ledger.OfCapacity
)

// The parts of what a node holds back.
const (
	Kube        = ledger.Kube
	System      = ledger.System
	Eviction    = ledger.Eviction
	HugePages   = ledger.HugePages
	Unexplained = ledger.Unexplained
)

// The reasons.
const (
	OverCapacity            = ledger.OverCapacity
	UsageInReserved         = ledger.UsageInReserved
	PodsOverAllocatable     = ledger.PodsOverAllocatable
	SystemOverReservation   = ledger.SystemOverReservation
	SystemUsageCounted      = ledger.SystemUsageCounted
	LimitsOvercommitted     = ledger.LimitsOvercommitted
	RequestsOverAllocatable = ledger.RequestsOverAllocatable
)

// The levels of danger.
const (
	LevelYes     = ledger.DangerYes
	LevelClose   = ledger.DangerClose
	LevelNo      = ledger.DangerNo
	LevelUnknown = ledger.DangerUnknown
)

// The causes of danger that the kubelet's stats show.
const (
	DiskSpace = ledger.DiskSpace
	Inodes    = ledger.Inodes
	PIDs      = ledger.PIDs
)

// The regimes in which the kubelet does not evict for the memory that we read.
const (
	NoMemoryThreshold    = ledger.NoMemoryThreshold
	HugePagesCountAsFree = ledger.HugePagesCountAsFree
	CommittedMemory      = ledger.CommittedMemory
)

// How a Margin relates to the true one.
const (
	Exactly = ledger.Exactly
	AtMost  = ledger.AtMost
	AtLeast = ledger.AtLeast
)

// The sources of a price, other than the default.
const (
	PriceOfPool         = ledger.PriceOfPool
	PriceOfInstanceType = ledger.PriceOfInstanceType
)

// Schedulable is the only state in which a node takes new pods.
const Schedulable = ledger.Schedulable
