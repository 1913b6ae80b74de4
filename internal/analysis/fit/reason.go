package fit

import (
	"cmp"
	"math"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// Reason is what keeps a pod off a node or out of the cluster: a resource's
// name, an admission.Step, or one of the constants.
type Reason string

// The reasons that are not resources.
const (
	Cordoned        Reason = "cordoned"
	Taint           Reason = "taint"
	NodeName        Reason = "node_name"
	NodeSelector    Reason = "node_selector"
	NodeAffinity    Reason = "node_affinity"
	HostPort        Reason = "host_port"
	PodAntiAffinity Reason = "pod_anti_affinity"
	VirtualNode     Reason = "virtual_node"
	Quota           Reason = "quota"
	NoNodes         Reason = "no_nodes"
)

// roomLimit is what stops one more pod on a node.
type roomLimit struct {
	reason Reason
	// absent marks a resource of which the node has none at all.
	absent bool
}

// filterFailure is one reason that a node does not take a pod, with the details.
type filterFailure struct {
	reason Reason
	detail string
	// absent marks a resource of which the node has none at all.
	absent bool
}

// isUnresolvable reports whether the node is of the wrong sort, so that neither freed room nor a toleration would help.
func (o filterFailure) isUnresolvable() bool {
	return o.reason == NodeName || o.reason == NodeSelector || o.reason == NodeAffinity || o.absent
}

// roomTally adds up the nodes' room for one pod. Its zero value is ready to use.
type roomTally struct {
	// fits is the sum over the nodes.
	fits int64
	// limits counts the nodes that the pod may use by what ends their room, and filtered those that it may not.
	// absent counts those with none of a resource apart, so that nodes without GPUs do not outvote those with.
	limits, absent, filtered votes
}

// add counts a node that the pod may use.
func (t *roomTally) add(fits int64, limit roomLimit) {
	t.fits = amount.Add(t.fits, fits)
	if limit.absent {
		t.absent.add(limit.reason)
	} else {
		t.limits.add(limit.reason)
	}
}

// addFiltered counts a node that the pod may not use.
func (t *roomTally) addFiltered(reason Reason) { t.filtered.add(reason) }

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
