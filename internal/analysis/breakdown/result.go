package breakdown

import (
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/cost"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/devices"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// Result is the rows and their total, with the options that produced them.
type Result struct {
	Options
	Provenance
	// Rows ends with those that are Virtual.
	Rows []Row
	// Selected counts the rows before Options.Over and Options.Resources dropped any.
	Selected int
	// Total covers all the selected rows, except for virtual ones and pods that wait for a node.
	Total Row
	// Readings says how many of the running pods in Total have a usage reading.
	Readings ledger.PodReadings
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
	// Since is nil unless the rows are compared with earlier ones.
	Since *Provenance
	Attention
}

// Money is what the selected nodes cost.
type Money struct {
	Currency string
	cost.Total
}

// Attention is what may need someone now. It is of the selected nodes and pods, whatever the rows are.
type Attention struct {
	Counts
	// Urgent is the nodes that are in danger, and then those that are close to it.
	Urgent []*ledger.NodeBooks
	// Unschedulable is those of the Pending pods that the scheduler has tried and failed to place.
	Pending, Unschedulable int64
	// Queues is the Pending pods, the unschedulable first. It is empty unless the rows are sets of nodes.
	Queues []ledger.Queue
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
	// Group has the value of each key that has no field.
	Group map[Grouping]string
	// Labels has those of Options.Labels that the row's node carries.
	Labels map[string]string
	// Virtual marks virtual nodes, or pods on them. Their size is made up, so the row is not in the total.
	Virtual bool

	// Status is nil unless the row is a node, and Counts unless it is any other set of nodes.
	Status *ledger.NodeBooks
	Counts *Counts
	// Scaling is nil unless the row is a pool whose autoscaler's limits were read.
	Scaling *Scaling
	// Pods counts the pods of a set of pods. On a Page, Waiting counts a namespace's that have no node.
	Pods, Waiting int64
	// Cost is the price of the nodes, or what the pods' requests cost.
	Cost amount.Cost
	// Lines has a line for each resource, in display order.
	Lines []Line
	// Change is set in a comparison, and so is Before unless the row is new. A row that is gone has lines of nothing.
	Change Change
	Before *Row

	// moved is the largest share of a total by which one of its figures has changed.
	moved float64
	nodes []*ledger.NodeBooks
}

// CostParts says where the price of a set of nodes goes.
func (r *Row) CostParts() cost.Parts { return cost.OfNodes(r.nodes...).Parts }

// Line has nothing known for a resource that the row lacks.
func (r *Row) Line(resource amount.Resource) *Line {
	at := resource.Index(len(r.Lines), func(i int) amount.Resource { return r.Lines[i].Resource })
	if at < 0 {
		return &Line{Account: ledger.Account{Demand: ledger.Demand{Resource: resource}}}
	}
	return &r.Lines[at]
}
