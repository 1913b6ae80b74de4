package breakdown

import (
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
	// When the rows are sets of pods, PodsUnreported of the PodsExpected in Total have no usage reading.
	PodsUnreported, PodsExpected int64
	// UnmatchedNamespaces lists those of Options.Namespaces that have no row, and so may be misspelt.
	UnmatchedNamespaces []string
}

// Row is a node, a pool, a namespace, a pod or the total. A name that does not apply is empty.
type Row struct {
	// Node and Pool are also empty for a pod that waits for a node.
	Namespace, Pod, Node, Pool string
	// Nodes counts the nodes of a pool, or of a total of nodes.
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
	// Ratio is Amount over the basis: the row's own, its node's for a pod, or all selected nodes' for a namespace.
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

func (r *Row) line(resource amount.Resource) *Line {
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
