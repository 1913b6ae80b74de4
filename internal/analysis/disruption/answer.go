package disruption

import (
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/eviction"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/origin"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/peak"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scaleup"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// Each is the result of AskEach. Its findings are those of its scenarios that have a verdict.
type Each struct {
	finding.Result
	Event Event  `json:"event"`
	Label string `json:"label"`
	// Scaled is set for a question with a scale.
	Scaled []peak.Scaled `json:"scaled,omitzero"`
	// Scenarios has the worst first.
	Scenarios []*Answer `json:"-"`
	origin.Origin
}

// Answer is the result of Ask. If the scheduler's
// choices matter, its pods are those of a run that leaves some over.
type Answer struct {
	// Value is set in a scenario of Each.
	Value *string `json:"value,omitempty"`
	finding.Result
	Event Event    `json:"event"`
	Nodes []string `json:"nodes"`
	// Scaled is set for a question with a scale, and NewPods counts the pods that this adds.
	Scaled  []peak.Scaled `json:"scaled,omitzero"`
	NewPods int           `json:"newPods,omitempty"`
	// Displaced counts those, and the pods that a controller replaces. Each is Placed or Unplaced.
	Displaced int           `json:"displaced"`
	Placed    int           `json:"placed"`
	Unplaced  []UnplacedPod `json:"unplaced"`
	// Workloads is the Unplaced by workload, those with the most first.
	Workloads []UnplacedWorkload `json:"-"`
	// Moves pass the scheduler's filters in this order. It may choose other nodes.
	Moves []eviction.Move `json:"moves"`
	// Budgets stop the drain, or may. PacingBudgets only slow it.
	Budgets       []eviction.Budget `json:"budgets"`
	PacingBudgets []eviction.Budget `json:"pacingBudgets"`
	// Lost is what does not come back.
	Lost []PodWithCause `json:"lost"`
	// AwaitingDeletion has the pods that run again only once the lost Node objects are deleted.
	AwaitingDeletion []PodWithCause `json:"awaitingDeletion"`
	// Hurt has each workload that a loss takes pods from, the worst first.
	Hurt []HurtWorkload `json:"hurt,omitempty"`
	// NodesNeeded, on top of the Added, makes room for each of the Workloads that FitsOnNewNodes.
	NodesNeeded []scaleup.NewNodes `json:"nodesNeeded"`
	Added       []scaleup.NewNodes `json:"added"`
	// CostOfNeeded is that of the NodesNeeded.
	CostOfNeeded amount.Cost `json:"-"`
	// ScaleUp is the nodes that autoscalers must add, and can. The rest of the answer counts on them.
	ScaleUp []scaleup.ScaleUp `json:"scaleUp"`
	// GrowablePools are the autoscaled pools whose new nodes would take some of the Unplaced.
	GrowablePools []string `json:"growablePools"`
	origin.Origin
}

// UnplacedPod is a pod whose replacement finds no node.
type UnplacedPod struct {
	Namespace string             `json:"namespace"`
	Pod       string             `json:"pod"`
	BlockedBy []scheduler.Reason `json:"blockedBy"`
}

// UnplacedWorkload is the unplaced pods of one workload.
type UnplacedWorkload struct {
	finding.Object
	Pods int `json:"pods"`
	// Obstacles is what keeps the first of the pods off the nodes that stay.
	Obstacles []scheduler.Obstacle `json:"-"`
	// FitsOnNewNodes says whether NodesNeeded makes room for them. It is nil if that was not worked out.
	FitsOnNewNodes *bool `json:"curedByNodes,omitempty"`
	// PreemptsOn is a node from which one of them could push out pods of lower priority, or empty.
	PreemptsOn string `json:"preemptsOn,omitempty"`
}

// HurtWorkload is a workload just after a loss.
type HurtWorkload struct {
	eviction.Remaining
	// Of its pods that are down, so many stay with their volumes, wait for the node's deletion, or find no node.
	Pinned   int `json:"pinned"`
	Waiting  int `json:"waiting"`
	Unplaced int `json:"unplaced"`
}

// PodWithCause is a pod that is Lost or AwaitingDeletion.
type PodWithCause struct {
	Namespace string   `json:"namespace"`
	Pod       string   `json:"pod"`
	Cause     PodCause `json:"cause"`
}

// PodCause is why a pod is listed: one of the constants, or an eviction.Wait.
type PodCause string

// What is lost.
const (
	NoController PodCause = "no_controller"
	EmptyDirData PodCause = "empty_dir"
	LocalVolume  PodCause = "local_volume"
	NotRestarted PodCause = "not_restarted"
	HostPathData PodCause = "host_path"
)
