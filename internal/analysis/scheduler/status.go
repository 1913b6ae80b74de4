package scheduler

import "github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"

// Reason is what keeps a pod off a node or out of the cluster: a resource's name, or a constant beside its filter.
type Reason string

// NoNodes is the reason when there is no node to blame.
const NoNodes Reason = "no_nodes"

// Scope says how lasting a Status is. The values are in the order in which a reader would act on them.
type Scope uint8

// The scopes.
const (
	// OfLoad is a status that follows from the pods that run.
	OfLoad Scope = iota
	// OfSpread is one that replicas on other nodes may lift.
	OfSpread
	// LacksResource is one of a node that has none of a resource at all.
	LacksResource
	// OfNode is one of the node itself, whatever runs on it.
	OfNode
)

// Status is what every filter returns: why a node takes no more of a pod.
type Status struct {
	Reason Reason
	Scope  Scope
}

// IsWrongNode reports whether the node is not of the sort that the pod needs.
func (s Status) IsWrongNode() bool { return s.Scope >= LacksResource }

// IsUnresolvable reports whether the pod, as it is written, can never use the node. A cordon is lifted in time.
func (s Status) IsUnresolvable() bool {
	return s.IsWrongNode() && s.Reason != Cordoned || s.Reason == Volume
}

// Failure is a Status with its details.
type Failure struct {
	Status
	Detail finding.Detail
}

func failure(reason Reason, scope Scope, detail finding.Detail) []Failure {
	return []Failure{{Status{reason, scope}, detail}}
}
