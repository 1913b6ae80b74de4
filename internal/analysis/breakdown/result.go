package breakdown

import (
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/cost"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/devices"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/diagnosis"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/origin"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// Measure is an amount that is compared with the size of a node.
type Measure = ledger.Measure

// The measures.
const (
	Requested = ledger.Requested
	Limit     = ledger.Limit
	Usage     = ledger.Usage
)

// Measures lists them in the order of Line.Figures.
func Measures() [3]Measure { return [...]Measure{Requested, Limit, Usage} }

// Result is the rows and their total, with the options that produced them.
type Result struct {
	Options
	origin.Origin
	// Rows ends with those that are Virtual.
	Rows []Row
	// Selected counts the rows before Options.Over and Options.Resources dropped any.
	Selected int
	// Total covers all the selected rows, except for virtual ones and pods that wait for a node.
	Total Row
	// PodsUnreported of the PodsExpected in Total have no usage reading.
	PodsUnreported, PodsExpected int64
	// UnmatchedNamespaces lists those of Options.Namespaces that have no row, and so may be misspelt.
	UnmatchedNamespaces []string
	// UnmatchedKeys lists the keys of Options.By whose label nothing has, and so may be misspelt.
	UnmatchedKeys []Grouping
	// NamespacesUnread says that a key needs the labels of namespaces, and that the source has none.
	NamespacesUnread bool

	// Devices is what ResourceSlices publish, by node or else by pool. It is empty unless the rows are sets of nodes.
	Devices []devices.Total
	// Money is nil if there are no prices.
	Money *Money
	// Attention is of the selected nodes and pods, whatever the rows are.
	Attention Attention
}

// Money is what the selected nodes cost.
type Money struct {
	Currency string
	Nodes    cost.Total
}

// Attention is what may need someone now.
type Attention struct {
	// Unschedulable is those of the Pending pods that the scheduler has tried and failed to place.
	Pending, Unschedulable int64
	// InDanger, Close and Unknown name the nodes that are not known to be safe.
	InDanger, Close, Unknown []string
}

// These stand in for a name, so that everything has a row.
const (
	// None is the workload of a pod with no controller, and the value of a label that is missing.
	None = ledger.NoLabel
	// RestOfPod is the container that has what a pod requests or uses beyond its running containers.
	RestOfPod = "(pod)"
)

// Row is a set of nodes or of pods, or the total. A name that does not apply is empty.
type Row struct {
	// Node and Pool are also empty for a pod that waits for a node.
	Namespace, Pod, Node, Pool string
	// Kind is the Workload's.
	Kind, Workload, Container string
	// Group has the value of each key that is the zone or a label.
	Group map[Grouping]string
	// Cost is the price of the nodes, or what the pods' requests cost. CostParts is of nodes only.
	Cost      amount.Cost
	CostParts cost.Parts
	// Pods counts the pods of a set of pods.
	Pods int64
	// Nodes counts the nodes of a set of nodes, unless the row is a node.
	Nodes amount.Optional
	// Of those Nodes, the cordoned and the not Ready have nothing free, and Fargate's take no other pod.
	CordonedNodes, NotReadyNodes, FargateNodes int64
	// NodesByDanger counts those Nodes that are not known to be safe.
	NodesByDanger DangerCounts
	// Virtual marks virtual nodes, or pods on them. Their size is made up, so the row is not in the total.
	Virtual bool
	// Fargate marks a node that takes no other pod.
	Fargate bool
	// Labels has those of Options.Labels that the row's node carries.
	Labels map[string]string
	// Status is nil unless the row is a node.
	Status *NodeStatus
	// Lines has a line for each resource, in display order.
	Lines []Line
}

// DangerCounts counts nodes by their level of danger.
type DangerCounts struct{ Yes, Close, Unknown int64 }

// NodeStatus is the condition of a node.
type NodeStatus struct {
	State  diagnosis.State
	Danger diagnosis.Danger
}

// Line is one resource of a row.
type Line struct {
	Resource amount.Resource
	// The usage of a set of nodes includes the system's.
	Requested, Limit, Usage Figure
	// Unused is requests less usage, both of the pods that have a reading, and not below 0.
	// UnusedPartial says that some running pod has none.
	Unused        amount.Optional
	UnusedPartial bool
	// Claimed is what ResourceClaims supply (DRA). It is in no ratio, and not in the amounts of a set of nodes.
	Claimed int64

	// These apply only to sets of nodes. BasisSize is whichever of Capacity and Allocatable the basis names.
	Capacity, Allocatable, BasisSize amount.Optional
	Reserved, PodUsage, Free         amount.Optional
	// Over100 says why a node's figures are over allocatable.
	Over100 []Overage
}

// Figures lists the three measures in display order.
func (l *Line) Figures() [3]Figure { return [...]Figure{l.Requested, l.Limit, l.Usage} }

// Figure is one measure of a line.
type Figure struct {
	Measure Measure
	Amount  amount.Optional
	// Ratio is Amount over the basis: a set of nodes' own or, for pods, that of the nodes which match the row's keys.
	Ratio amount.Ratio
	// Fullness is what to rank and compare by. It is Ratio's value, or +Inf where nodes have none of a resource
	// that their pods ask for.
	Fullness float64
	// Partial marks a total of pods' usage that is a lower bound, because some running pod has no reading.
	Partial bool
}

// Overage is why one figure of a node is over allocatable.
type Overage struct {
	Measure Measure
	Reason  diagnosis.Reason
}

// Line is nil if the row does not have the resource.
func (r *Row) Line(resource amount.Resource) *Line {
	at := resource.Index(len(r.Lines), func(i int) amount.Resource { return r.Lines[i].Resource })
	if at < 0 {
		return nil
	}
	return &r.Lines[at]
}

func (l *Line) figure(measure Measure) Figure {
	switch measure {
	case Requested:
		return l.Requested
	case Limit:
		return l.Limit
	}
	return l.Usage
}
