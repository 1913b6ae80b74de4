package simulate

import (
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/origin"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/placement"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// Disruptions is the result of DisruptEach, in its JSON form.
type Disruptions struct {
	// Verdict is the worst, and the Scenarios have the worst first.
	Verdict   fit.Verdict   `json:"verdict"`
	Event     Event         `json:"event"`
	Label     string        `json:"label"`
	Scenarios []*Disruption `json:"scenarios"`
	Notes     []string      `json:"notes"`
	origin.Origin
}

// Disruption is the result of Disrupt, in its JSON form. If the scheduler's
// choices matter, its pods are those of a run that leaves some over.
type Disruption struct {
	// Value is set in a scenario of Disruptions.
	Value   *string     `json:"value,omitempty"`
	Verdict fit.Verdict `json:"verdict"`
	// Doubt says why pods that are left over may yet run, or why those that are placed may not.
	Doubt Doubt    `json:"doubt,omitempty"`
	Event Event    `json:"event"`
	Nodes []string `json:"nodes"`
	// Displaced counts the pods that a controller replaces. Each is Placed or Unplaced.
	Displaced int           `json:"displaced"`
	Placed    int           `json:"placed"`
	Unplaced  []UnplacedPod `json:"unplaced"`
	// Workloads is the Unplaced by workload, those with the most first.
	Workloads []UnplacedWorkload `json:"workloads"`
	// Moves pass the scheduler's filters in this order. It may choose other nodes.
	Moves []Move `json:"moves"`
	// Budgets stop the drain, or may. PacingBudgets only slow it.
	Budgets       []Budget `json:"budgets"`
	PacingBudgets []Budget `json:"pacingBudgets"`
	// Lost is what does not come back.
	Lost []PodWithCause `json:"lost"`
	// AwaitingDeletion has the pods that run again only once the lost Node objects are deleted.
	AwaitingDeletion []PodWithCause `json:"awaitingDeletion"`
	// NodesNeeded, on top of the Added, makes room for each of the Workloads that is CuredByNodes.
	NodesNeeded []NewNodes `json:"nodesNeeded"`
	Added       []NewNodes `json:"added"`
	// GrowablePools are the autoscaled pools whose new nodes would take some of the Unplaced.
	GrowablePools []string `json:"growablePools"`
	Unmodelled    []string `json:"unmodelled"`
	Notes         []string `json:"notes"`
	origin.Origin
}

// Doubt is why placement alone gives neither a yes nor a no.
type Doubt string

// The doubts.
const (
	// DependsOnOrder is for pods that fit only if the scheduler packs them, or meets them in a lucky order.
	DependsOnOrder Doubt = "depends_on_order"
	// NotRuledOut is for pods for which no placement was found, though one may exist.
	NotRuledOut Doubt = "not_ruled_out"
	// NeedsAutoscaler is for pods that fit once an autoscaler adds nodes.
	NeedsAutoscaler Doubt = "autoscaler"
	// NeedsPreemption is for pods that fit by pushing others out.
	NeedsPreemption Doubt = "preemption"
)

// UnplacedPod is a pod whose replacement finds no node.
type UnplacedPod struct {
	Namespace string             `json:"namespace"`
	Pod       string             `json:"pod"`
	BlockedBy []placement.Reason `json:"blockedBy"`
}

// UnplacedWorkload is the unplaced pods of one workload.
type UnplacedWorkload struct {
	Namespace string `json:"namespace"`
	Kind      string `json:"kind"`
	Name      string `json:"name"`
	Pods      int    `json:"pods"`
	// Obstacles is what keeps the first of the pods off the nodes that stay.
	Obstacles []Obstacle `json:"obstacles"`
	// CuredByNodes says whether NodesNeeded makes room for them. It is nil if that was not worked out.
	CuredByNodes *bool `json:"curedByNodes,omitempty"`
	// PreemptsOn is a node from which the first could push out pods of lower priority, or empty.
	PreemptsOn string `json:"preemptsOn,omitempty"`
}

// Obstacle is one reason that some nodes do not take a pod, with the details on one of them.
type Obstacle struct {
	Reason placement.Reason `json:"reason"`
	Nodes  int              `json:"nodes"`
	Node   string           `json:"node,omitempty"`
	Detail string           `json:"detail,omitempty"`
}

// PodWithCause is a pod that is Lost or AwaitingDeletion.
type PodWithCause struct {
	Namespace string   `json:"namespace"`
	Pod       string   `json:"pod"`
	Cause     PodCause `json:"cause"`
}

// PodCause is why a pod is listed.
type PodCause string

// What is lost.
const (
	NoController PodCause = "no_controller"
	EmptyDirData PodCause = "empty_dir"
	LocalVolume  PodCause = "local_volume"
)

// Why a pod waits for a lost node to be deleted.
const (
	// KeepsItsName is for a StatefulSet's pod, whose end no kubelet will confirm.
	KeepsItsName PodCause = "stateful_set"
	// NeverEvicted is for a pod that tolerates an unreachable node for ever.
	NeverEvicted PodCause = "tolerates_unreachable"
	// BlockedByLost is for an unplaced pod that the lost nodes, or their Terminating pods, keep off the others.
	BlockedByLost PodCause = "blocked_by_lost"
)

// NewNodes is some nodes like one that exists, each with its DaemonSets' and static pods.
type NewNodes struct {
	Pool  string `json:"pool"`
	Count int    `json:"count"`
	Zone  string `json:"zone,omitempty"`
	Like  string `json:"like"`
}

// IsInAPool is false for nodes whose labels name none.
func (n NewNodes) IsInAPool() bool { return n.Pool != ledger.Unpooled }
