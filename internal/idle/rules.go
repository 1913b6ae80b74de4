// Package idle times how long workloads have been idle or hibernated. When in
// doubt it errs towards active. It is pure: the caller gives it the time. Of
// the product it imports only amount, ledger, object and resourcepool.
package idle

import (
	"cmp"
	"time"

	"github.com/capacity-exporter/capacity-exporter/internal/resourcepool"
)

// Rules is what the user decides about idleness.
type Rules struct {
	Signals
	// InactiveFor is how old the last activity, where it is known, must be.
	InactiveFor time.Duration
	// HibernateAfter and DeleteAfter hold where a resource pool does not say; 0 is never.
	HibernateAfter, DeleteAfter time.Duration
	// MaxWorkloads caps the workloads that are reported one by one.
	MaxWorkloads int
	Pools        resourcepool.Pools
}

// Signals says what to observe. Timers outlive any change of the rules that leaves these equal.
type Signals struct {
	// Selector is a valid label selector of pods.
	Selector string
	// Container names the main container; if it is empty, that is the first.
	Container string
	// CPUThreshold is the usage in millicores from which it is active.
	CPUThreshold int64
	// Owner is zero if workloads have none to read.
	Owner OwnerRules
}

// deadlines gives the times after which a workload of a pool, which may be nil, is due.
func (r *Rules) deadlines(pool *resourcepool.Pool) (hibernateAfter, deleteAfter time.Duration) {
	if pool == nil {
		return r.HibernateAfter, r.DeleteAfter
	}
	return *cmp.Or(pool.HibernateAfter, &r.HibernateAfter), *cmp.Or(pool.DeleteAfter, &r.DeleteAfter)
}
