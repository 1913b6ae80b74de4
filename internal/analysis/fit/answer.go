package fit

import (
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/origin"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scaleup"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// Answer is the result of Ask.
type Answer struct {
	finding.Result
	// SchedulerMessage is what the scheduler last said of a Pending pod.
	SchedulerMessage string `json:"schedulerMessage,omitempty"`
	// Fits is how many more fit or, of workloads placed together, how many of their pods found a node.
	Fits int64 `json:"fits"`
	// FitsAtLeast is how many are sure to. It is less than Fits where that is an upper bound.
	FitsAtLeast int64  `json:"fitsAtLeast"`
	Wanted      int64  `json:"wanted"`
	LimitedBy   Reason `json:"limitedBy"`
	UpperBound  bool   `json:"upperBound"`
	// Skipped lists the manifest's objects that may make pods which were not counted.
	Skipped []finding.Object `json:"skipped"`
	// Together marks several workloads, or a DaemonSet, placed at their own replica counts.
	Together bool `json:"together"`
	// Upgrade marks workloads that replace those of their names.
	Upgrade bool `json:"-"`
	// GrowablePools lists the autoscaled pools whose next node would hold a pod that has no room.
	GrowablePools []string `json:"growablePools"`
	// ScaleUp is the nodes that an autoscaler must add, and can, for all the pods to fit.
	ScaleUp []scaleup.ScaleUp `json:"scaleUp"`
	// Remedies lists ways to a yes, for an answer in which some pods have no room.
	Remedies []Remedy `json:"-"`
	origin.Origin
	Workloads []WorkloadAnswer `json:"-"`
	Nodes     []NodeAnswer     `json:"-"`

	// left is the pods that some run leaves over. Each one's demand is the index of its candidate.
	left []scheduler.Unscheduled
	// guesses is those of every candidate.
	guesses finding.List
}

func (s *solver) newAnswer() *Answer {
	a := &Answer{
		Skipped: []finding.Object{}, GrowablePools: []string{}, Nodes: make([]NodeAnswer, len(s.snapshot.Nodes)),
		ScaleUp: []scaleup.ScaleUp{}, Origin: origin.Of(s.snapshot.View),
	}
	for i, node := range s.snapshot.Nodes {
		a.Nodes[i] = NodeAnswer{Name: node.Name, Pool: node.Pool, BlockedBy: []Reason{}}
	}
	return a
}

// WorkloadAnswer is the part of an answer about one workload.
type WorkloadAnswer struct {
	Kind      string `json:"kind,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
	// Requests is what one pod asks for after admission, as exact quantities.
	Requests  map[amount.Resource]string `json:"requests"`
	Fits      int64                      `json:"fits"`
	Wanted    int64                      `json:"wanted"`
	LimitedBy Reason                     `json:"limitedBy"`
	// Running is how many pods an upgrade finds, and Surge how many more than Wanted it may have at once.
	Running *int64 `json:"running,omitempty"`
	Surge   *int64 `json:"surge,omitempty"`
	// Refusal says why the API server would not create the pod, and Changes what it would add to it.
	Refusal finding.Detail   `json:"-"`
	Changes []finding.Detail `json:"-"`
	Quotas  []QuotaAnswer    `json:"-"`
}

// QuotaAnswer is how many of a pod one ResourceQuota allows.
type QuotaAnswer struct {
	Name     string         `json:"name"`
	Allows   int64          `json:"allows"`
	Resource string         `json:"resource"`
	Detail   finding.Detail `json:"-"`
}

// NodeAnswer is one node's part. For a single workload it is the node's room, whatever a quota
// allows. Where replicas depend on one another across nodes, that is its share of one way to fill the cluster.
type NodeAnswer struct {
	Name string `json:"name"`
	Pool string `json:"pool"`
	Fits int64  `json:"fits"`
	// Placed is how many of the wanted pods go here, in one placement that the scheduler tends to.
	Placed int64 `json:"placed"`
	// LimitedBy is what stops one more on a node where some fit.
	LimitedBy Reason `json:"limitedBy,omitempty"`
	// BlockedBy is every reason that none fits or, of workloads placed together,
	// that the node does not take a pod that is left over. Failures is the same in detail.
	BlockedBy []Reason      `json:"blockedBy"`
	Failures  []NodeFailure `json:"-"`
	// RuledOutBy is set for a node that the pods can never use, which a reader has least need to see.
	RuledOutBy scheduler.Failure `json:"-"`
}

// NodeFailure is one thing that keeps a pod off a node.
type NodeFailure struct {
	scheduler.Failure
	// Workload is empty if it stops every workload that is left over.
	Workload string
}

// workloadFailures is all that keeps one workload's pod off a node.
type workloadFailures struct {
	workload string
	failures []scheduler.Failure
}

// block says once what stops every workload, and names the workload with the rest.
func (n *NodeAnswer) block(workloads ...workloadFailures) {
	isForGood := scheduler.Failure.IsUnresolvable
	mayUseIt := func(w workloadFailures) bool { return !slices.ContainsFunc(w.failures, isForGood) }
	if len(workloads) > 0 && !slices.ContainsFunc(workloads, mayUseIt) {
		failures := workloads[0].failures
		n.RuledOutBy = failures[slices.IndexFunc(failures, isForGood)]
	}
	for _, s := range workloads {
		for _, o := range s.failures {
			lacksIt := func(other workloadFailures) bool { return !slices.Contains(other.failures, o) }
			failure := NodeFailure{Failure: o}
			if slices.ContainsFunc(workloads, lacksIt) {
				failure.Workload = s.workload
			}
			n.BlockedBy, n.Failures = appendNew(n.BlockedBy, o.Reason), appendNew(n.Failures, failure)
		}
	}
}

// appendNew adds the items that a list lacks.
func appendNew[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
