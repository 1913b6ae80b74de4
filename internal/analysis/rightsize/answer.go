// Package rightsize recommends each container's requests from its history, checks that the cluster could hold them,
// and says what they would free.
package rightsize

import (
	"slices"
	"time"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/origin"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// Answer is the advice for every workload that was asked about.
type Answer struct {
	origin.Origin
	// Window is how much history was asked for, and Longest the most that any container has.
	Window, Longest time.Duration
	// Workloads is in order of namespace, name and kind.
	Workloads []*Workload
	Savings   Savings
	Caveats   []Caveat
}

// Caveat is something that the advice could not take into account.
type Caveat string

// The caveats.
const (
	// HistoryUnread means that some workloads have an Err.
	HistoryUnread Caveat = "history_unread"
	// NothingFound means that no container has a day of history.
	NothingFound Caveat = "no_history"
	// ShortRetention means that even the longest history is shorter than the window.
	ShortRetention Caveat = "short_retention"
	// AutoscalersUnread means that they could not be listed, and AutoscalersAbsent that a plain dump has none.
	AutoscalersUnread Caveat = "hpas_unread"
	AutoscalersAbsent Caveat = "hpas_absent"
	// PoliciesUnread means that ResourceQuotas or LimitRanges could not be listed.
	PoliciesUnread Caveat = "policies_unread"
	// KillsUnread means that an older snapshot does not say how containers last ended.
	KillsUnread Caveat = "oom_kills_unread"
	// OwnersUnread means that some workloads could not be listed, and OwnersAbsent that a plain dump or an older
	// snapshot does not say who owns them. A patch may then be aimed at what an operator owns.
	OwnersUnread Caveat = "owners_unread"
	OwnersAbsent Caveat = "owners_absent"
	// MovesUnchecked means that something which could keep a node was not read, so that fewer may go.
	MovesUnchecked Caveat = "moves_unchecked"
)

// IsWhole reports whether all that the advice should rest on could be read.
func (a *Answer) IsWhole() bool {
	return !slices.ContainsFunc(a.Caveats, func(c Caveat) bool {
		return c != ShortRetention && c != AutoscalersAbsent && c != OwnersAbsent
	})
}

// Workload is the advice for one owner of pods. A pod with no controller is its own, of the kind Pod.
type Workload struct {
	Namespace string
	kube.Owner
	// Pods counts those that have not finished.
	Pods int
	// Containers is those of the newest pod, without the init containers that end.
	Containers []Container
	// Template is those that its template has, in order, with every init container.
	Template Template
	// BlockedBy says what could not hold the advice. It is then left out of the savings and the patches.
	BlockedBy []Block
	// OwnedBy is what made the workload, such as an operator's resource, and would undo a patch. It is mostly zero.
	OwnedBy kube.Owner
	// BestEffort marks pods that any request would move to another QoS class.
	BestEffort bool
	// Err says why the history could not be read.
	Err error
}

// Template names the containers of a pod template.
type Template struct{ InitContainers, Containers []string }

// Block is one thing that could not hold a workload with the recommended requests.
type Block struct {
	Reason BlockReason
	Detail finding.Detail
}

// BlockReason is the kind of a Block.
type BlockReason string

// The reasons.
const (
	ByNodeSize   BlockReason = "node_size"
	ByQuota      BlockReason = "quota"
	ByLimitRange BlockReason = "limit_range"
)

// Changes reports whether any request should change.
func (w *Workload) Changes() bool { return slices.ContainsFunc(w.Containers, Container.Changes) }

// Container is the advice for the containers of one name.
type Container struct {
	Name string
	// Sidecar marks one that is listed among the init containers.
	Sidecar bool
	// Injected marks one that a webhook adds to each pod, so that a patch of the workload cannot reach it.
	Injected    bool
	CPU, Memory Advice
}

// Advice lists the advice for each resource.
func (c Container) Advice() [2]Advice { return [...]Advice{c.CPU, c.Memory} }

// Changes reports whether either request should change.
func (c Container) Changes() bool { return c.CPU.Changes() || c.Memory.Changes() }

// Advice is what one container should request of one resource.
type Advice struct {
	Resource amount.Resource
	// Requested and Limit are 0 for none.
	Requested, Limit int64
	// Usage is the level that was found (see history.Container), and History what it rests on.
	Usage   amount.Optional
	History time.Duration
	// PodMemory is the part of Usage that the pod's own cgroup held beyond its containers.
	PodMemory int64
	// Recommended is unknown if there is no advice. RecommendedLimit goes with it, and is mostly Limit.
	Recommended      amount.Optional
	RecommendedLimit int64
	Reason           Reason
	// Autoscaler names the HorizontalPodAutoscaler that scales on usage as a share of this request, if one does.
	Autoscaler string
	// OOMKilled is set whatever the Reason, so that a kill shows even where there is no advice.
	OOMKilled bool
}

// Changes reports whether the request should change.
func (a Advice) Changes() bool { return a.Recommended.Known && a.Recommended.Value != a.Requested }

// Raises reports whether the request should go up.
func (a Advice) Raises() bool { return a.Changes() && a.Recommended.Value > a.Requested }

// RaisesLimit reports whether the limit must go up, for the request would reach it.
func (a Advice) RaisesLimit() bool { return a.RecommendedLimit > a.Limit }

// LowersLimit reports whether the limit must go down with the request, for the pod to stay Guaranteed.
func (a Advice) LowersLimit() bool { return a.RecommendedLimit < a.Limit }

// Reason says why the advice is what it is, or why there is none.
type Reason string

// The reasons that come with advice.
const (
	OverRequested  Reason = "over_requested"
	UnderRequested Reason = "under_requested"
	AboutRight     Reason = "about_right"
	// OOMKilled keeps or raises memory, whose history stops short of the need.
	OOMKilled Reason = "oom_killed"
	// Restarted keeps memory that would be lowered. The container started again, perhaps after a kill that left no
	// trace.
	Restarted Reason = "restarted"
	// PodUnmeasured keeps memory that would be lowered. A memory-backed emptyDir may hold more than the containers
	// show, and the history lacks the pod's own cgroup.
	PodUnmeasured Reason = "pod_unmeasured"
	// CoversPeak keeps CPU, or lowers it less, because the limit would go down with the request.
	CoversPeak Reason = "covers_peak"
	// WholeCores keeps the CPU of a Guaranteed pod, which could go down only by a part of a core.
	WholeCores Reason = "whole_cores"
	// ScaledByHPA keeps a request that would be lowered. A lower one would add replicas, and save nothing.
	ScaledByHPA Reason = "scaled_by_hpa"
)

// The reasons for no advice.
const (
	NoHistory    Reason = "no_history"
	ShortHistory Reason = "short_history"
	Unread       Reason = "history_unread"
	// PodLevel means that the pod's own resources count in place of its containers' requests.
	PodLevel Reason = "pod_level_resources"
)
