package config

import (
	"cmp"
	"time"

	"github.com/capacity-exporter/capacity-exporter/internal/config/resourcepool"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// IdleRules is what the user decides about idleness.
type IdleRules struct {
	IdleSignals
	// InactiveFor is how old the last activity, where it is known, must be.
	InactiveFor time.Duration
	// HibernateAfter and DeleteAfter hold where a resource pool does not say; 0 is never.
	HibernateAfter, DeleteAfter time.Duration
	// MaxWorkloads caps the workloads that are reported one by one.
	MaxWorkloads int
	Pools        resourcepool.Pools
}

// IdleSignals says what to observe. Timers outlive any change of the rules that leaves these equal.
type IdleSignals struct {
	// Selector is a valid label selector of pods.
	Selector string
	// Container names the main container; if it is empty, that is the first.
	Container string
	// CPUThreshold is the usage in millicores from which it is active.
	CPUThreshold int64
	// Owner is zero if workloads have none to read.
	Owner OwnerRules
}

// OwnerRules says which objects own workloads, and where they keep what a pod does not know.
type OwnerRules struct {
	APIVersion, Kind, Resource string
	// NameLabel is the label of a pod that holds its owner's name.
	NameLabel                                   string
	LastActivity, HibernatedSince, ResourcePool kube.Field
}

// OwnerKind is the kind of the workloads' owners, if the rules name one. The rules may be nil.
func (r *IdleRules) OwnerKind() (kind kube.Kind, configured bool) {
	if r == nil || r.Owner.Kind == "" {
		return kube.Kind{}, false
	}
	owner := r.Owner
	kind = kube.Kind{
		APIVersion: owner.APIVersion, Name: owner.Kind, Resource: owner.Resource, Namespaced: true,
		Source: "idle_owners", Purpose: kube.ForUsage,
	}
	return kube.CustomKind(kind, owner.LastActivity, owner.HibernatedSince, owner.ResourcePool), true
}

// Deadlines gives the times after which a workload of a pool, which may be nil, is due.
func (r *IdleRules) Deadlines(pool *resourcepool.Pool) (hibernateAfter, deleteAfter time.Duration) {
	if pool == nil {
		return r.HibernateAfter, r.DeleteAfter
	}
	return *cmp.Or(pool.HibernateAfter, &r.HibernateAfter), *cmp.Or(pool.DeleteAfter, &r.DeleteAfter)
}
