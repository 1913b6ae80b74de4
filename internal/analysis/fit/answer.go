package fit

import (
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/origin"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/placement"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// Verdict says whether as many fit as are wanted.
type Verdict string

// The verdicts. CannotTell means that enough fit only by an upper bound, only in some orders of
// scheduling, only if an autoscaler adds a node, or only without the pods of what was skipped.
const (
	Enough     Verdict = "enough"
	TooFew     Verdict = "too_few"
	CannotTell Verdict = "cannot_tell"
)

// Answer is the result of Ask, in its JSON form.
type Answer struct {
	// SchedulerMessage is what the scheduler last said of a Pending pod.
	SchedulerMessage string `json:"schedulerMessage,omitempty"`
	// Fits is how many more fit or, of workloads placed together, how many of their pods found a node.
	Fits int64 `json:"fits"`
	// FitsAtLeast is how many are sure to. It is less than Fits where that is an upper bound.
	FitsAtLeast int64    `json:"fitsAtLeast"`
	Wanted      int64    `json:"wanted"`
	Verdict     Verdict  `json:"verdict"`
	LimitedBy   Reason   `json:"limitedBy"`
	UpperBound  bool     `json:"upperBound"`
	Unmodelled  []string `json:"unmodelled"`
	// Skipped lists the manifest's objects that may make pods which were not counted.
	Skipped []Skipped `json:"skipped"`
	// Together marks several workloads, or a DaemonSet, placed at their own replica counts.
	Together bool `json:"together"`
	// Upgrade marks workloads that replace those of their names.
	Upgrade bool `json:"-"`
	// GrowablePools lists the autoscaled pools whose next node would hold a pod that has no room.
	GrowablePools []string `json:"growablePools"`
	// NeedsNewNodes says that an autoscaler may make up what is short.
	NeedsNewNodes bool     `json:"-"`
	Notes         []string `json:"notes"`
	// Remedies lists ways to a yes, for an answer in which some pods have no room.
	Remedies []Remedy `json:"remedies"`
	origin.Origin
	Workloads []WorkloadAnswer `json:"workloads"`
	Nodes     []NodeAnswer     `json:"nodes"`

	// unproven marks workloads for which no placement was found, though none is ruled out.
	unproven bool
	// fitsAsModelled says that all the pods fit, if what is not modelled is not in their way.
	fitsAsModelled bool
	// work is about how many nodes were visited for the answer.
	work int64
}

func newAnswer(view *state.View, world *placement.World) *Answer {
	a := &Answer{
		Unmodelled: []string{}, Skipped: []Skipped{}, GrowablePools: []string{}, Notes: []string{},
		Remedies: []Remedy{}, Workloads: []WorkloadAnswer{}, Nodes: make([]NodeAnswer, len(world.Nodes)),
		Origin: origin.Of(view),
	}
	for i, node := range world.Nodes {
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
	Refusal string        `json:"refusal,omitempty"`
	Changes []string      `json:"changes,omitempty"`
	Quotas  []QuotaAnswer `json:"quotas"`
}

// QuotaAnswer is how many of a pod one ResourceQuota allows.
type QuotaAnswer struct {
	Name     string `json:"name"`
	Allows   int64  `json:"allows"`
	Resource string `json:"resource"`
	Detail   string `json:"detail"`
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
	// that the node does not take a pod that is left over. Details is the same in words.
	BlockedBy []Reason `json:"blockedBy"`
	Details   []string `json:"details,omitempty"`
	// RuledOutBy is set for a node that the pods can never use, which a reader has least need to see.
	RuledOutBy placement.Failure `json:"-"`
}

// workloadFailures is all that keeps one workload's pod off a node.
type workloadFailures struct {
	workload string
	failures []placement.Failure
}

// block says once what stops every workload, and names the workload with the rest.
func (n *NodeAnswer) block(workloads ...workloadFailures) {
	isForGood := placement.Failure.IsUnresolvable
	mayUseIt := func(w workloadFailures) bool { return !slices.ContainsFunc(w.failures, isForGood) }
	if len(workloads) > 0 && !slices.ContainsFunc(workloads, mayUseIt) {
		failures := workloads[0].failures
		n.RuledOutBy = failures[slices.IndexFunc(failures, isForGood)]
	}
	for _, s := range workloads {
		for _, o := range s.failures {
			lacksIt := func(other workloadFailures) bool { return !slices.Contains(other.failures, o) }
			if slices.ContainsFunc(workloads, lacksIt) {
				o.Detail += " for " + s.workload
			}
			n.BlockedBy, n.Details = appendNew(n.BlockedBy, o.Reason), appendNew(n.Details, o.Detail)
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
