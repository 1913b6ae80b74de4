package fit

import (
	"cmp"
	"math"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/placement"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// Reason is what keeps a pod off a node or out of the cluster: one of
// placement's, an admission.Step, or one of the constants.
type Reason = placement.Reason

// The reasons that are not about one node.
const (
	Quota   Reason = "quota"
	NoNodes Reason = "no_nodes"
)

// roomTally adds up the nodes' room for one pod. Its zero value is ready to use.
type roomTally struct {
	// fits is the sum over the nodes.
	fits int64
	// limits counts the nodes that the pod may use by what ends their room, and filtered those that it may not.
	// absent counts those with none of a resource apart, so that nodes without GPUs do not outvote those with.
	limits, absent, filtered votes
}

// add counts a node.
func (t *roomTally) add(fits int64, limit placement.Limit) {
	t.fits = amount.Add(t.fits, fits)
	switch {
	case limit.OfNode:
		t.filtered.add(limit.Reason)
	case limit.Absent:
		t.absent.add(limit.Reason)
	default:
		t.limits.add(limit.Reason)
	}
}

// result is how many fit given a quota's room, which is math.MaxInt64 if there is none,
// and what limits that: the quota, or else whatever holds back the most nodes.
func (t *roomTally) result(quotaRoom int64) (fits int64, limitedBy Reason) {
	if quotaRoom <= t.fits && quotaRoom != math.MaxInt64 {
		return quotaRoom, Quota
	}
	return t.fits, cmp.Or(t.limits.winner(), t.absent.winner(), t.filtered.winner(), NoNodes)
}

type votes []vote

type vote struct {
	reason Reason
	nodes  int
}

func (v *votes) add(reason Reason) {
	for i := range *v {
		if (*v)[i].reason == reason {
			(*v)[i].nodes++
			return
		}
	}
	*v = append(*v, vote{reason, 1})
}

func (v votes) winner() Reason {
	var best vote
	for _, other := range v {
		if cmp.Or(best.nodes-other.nodes, amount.Resource(other.reason).Compare(amount.Resource(best.reason))) < 0 {
			best = other
		}
	}
	return best.reason
}
