// Package finding has the one table of codes, and the rule that makes a verdict of a list of findings.
// A finding is a code with arguments. Its words are in view/words.
package finding

import (
	"maps"
	"slices"
)

// Code names a kind of finding. Codes are a public interface: people accept them by name.
type Code string

// The codes that can decide an answer.
const (
	NoRoom           Code = "no_room"
	DependsOnOrder   Code = "depends_on_order"
	SearchIncomplete Code = "search_incomplete"
	NeedsNewNodes    Code = "needs_new_nodes"
	AtCeiling        Code = "at_ceiling"
	Preempts         Code = "preempts"
	NodesHidden      Code = "nodes_hidden"
	UnreadKind       Code = "unread_kind"
	NotModelled      Code = "not_modelled"
	UncountedPods    Code = "uncounted_pods"
	NotAdmitted      Code = "not_admitted"
	QuotaExceeded    Code = "quota_exceeded"
	BudgetBlocks     Code = "budget_blocks"
	BudgetMayBlock   Code = "budget_may_block"
	NodeNotReady     Code = "node_not_ready"
	UnprovenType     Code = "unproven_type"
	LossNotSurvived  Code = "loss_not_survived"

	InjectedContainers Code = "injected_containers"
	PendingPodsCompete Code = "pending_pods_compete"
	DependsOnZone      Code = "depends_on_zone"
	PodNotReplaced     Code = "pod_not_replaced"
	EmptyDir           Code = "empty_dir"
	LocalData          Code = "local_data"
	PodReturns         Code = "pod_returns"
	PodStuck           Code = "pod_stuck"
	OperatorBudget     Code = "operator_budget"
	PinnedByVolume     Code = "pinned_by_volume"
	AwaitsNodeDeletion Code = "awaits_node_deletion"
	ControlPlaneLost   Code = "control_plane_lost"
	NothingScales      Code = "nothing_scales"
)

// The codes that only inform.
const (
	Assumption       Code = "assumption"
	AddsNodes        Code = "adds_nodes"
	RolloutChange    Code = "rollout_change"
	AdviceIncomplete Code = "advice_incomplete"
)

// The codes that only check reports. They have a severity there, and no verdict.
const (
	NodeDanger            Code = "node_danger"
	PodsPending           Code = "pods_pending"
	QuotaSpent            Code = "quota_spent"
	PoolNearlyFull        Code = "pool_nearly_full"
	NearCeiling           Code = "near_ceiling"
	CannotLoseNode        Code = "cannot_lose_node"
	CannotLoseZone        Code = "cannot_lose_zone"
	PeakDoesNotFit        Code = "peak_does_not_fit"
	SystemOverReservation Code = "system_over_reservation"
	ReservationDrift      Code = "reservation_drift"
	SpareNodes            Code = "spare_nodes"
)

// rule is what the table says of a code.
type rule struct {
	// verdict is the worst that a finding with the code gives. A finding may be milder where its facts allow.
	verdict Verdict
	// isFirm marks a code that cannot be accepted, since nobody can know better than the answer does.
	isFirm bool
}

var table = map[Code]rule{
	NoRoom:           {verdict: TooFew, isFirm: true},
	DependsOnOrder:   {verdict: CannotTell},
	SearchIncomplete: {verdict: CannotTell, isFirm: true},
	NeedsNewNodes:    {verdict: CannotTell},
	AtCeiling:        {verdict: TooFew},
	Preempts:         {verdict: CannotTell},
	NodesHidden:      {verdict: CannotTell},
	UnreadKind:       {verdict: CannotTell},
	NotModelled:      {verdict: CannotTell},
	UncountedPods:    {verdict: CannotTell},
	NotAdmitted:      {verdict: TooFew},
	QuotaExceeded:    {verdict: TooFew},
	BudgetBlocks:     {verdict: TooFew},
	BudgetMayBlock:   {verdict: CannotTell},
	NodeNotReady:     {verdict: CannotTell},
	UnprovenType:     {verdict: CannotTell},
	LossNotSurvived:  {verdict: TooFew},
	Assumption:       {},
	AddsNodes:        {},
	RolloutChange:    {},
	AdviceIncomplete: {},

	InjectedContainers: {verdict: CannotTell},
	PendingPodsCompete: {verdict: CannotTell},
	DependsOnZone:      {verdict: CannotTell},
	PodNotReplaced:     {verdict: TooFew},
	EmptyDir:           {verdict: TooFew},
	LocalData:          {verdict: CannotTell},
	PodReturns:         {verdict: CannotTell},
	PodStuck:           {verdict: CannotTell},
	OperatorBudget:     {verdict: CannotTell},
	PinnedByVolume:     {verdict: TooFew},
	AwaitsNodeDeletion: {verdict: CannotTell},
	ControlPlaneLost:   {verdict: TooFew},
	NothingScales:      {verdict: CannotTell},

	NodeDanger: {}, PodsPending: {}, QuotaSpent: {}, PoolNearlyFull: {}, NearCeiling: {}, CannotLoseNode: {},
	CannotLoseZone: {}, PeakDoesNotFit: {}, SystemOverReservation: {}, ReservationDrift: {}, SpareNodes: {},
}

// Codes lists every code, in order of name.
func Codes() []Code { return slices.Sorted(maps.Keys(table)) }

// Verdict is empty for a code that only informs.
func (c Code) Verdict() Verdict { return table[c].verdict }

// CanBeAccepted reports whether a user may waive the code.
func (c Code) CanBeAccepted() bool { return !table[c].isFirm }

// About is a finding with this code and its verdict.
func (c Code) About(detail Detail, objects ...Object) Finding {
	return Finding{Code: c, Verdict: c.Verdict(), Detail: detail, Objects: objects}
}
