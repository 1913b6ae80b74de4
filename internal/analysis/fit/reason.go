package fit

import (
	"cmp"
	"math"
	"strings"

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
	Quota           Reason = "quota"
	NoNodes         Reason = "no_nodes"
)

// lacking opens the limit of a node that has none of a resource. Only Room gives it, and Tally takes it off.
const lacking = "no "

// obstacle is a reason with its particulars on one node.
type obstacle struct {
	reason Reason
	detail string
}

// isOfMachine reports whether the node is of the wrong sort, so that neither freed room nor a toleration would help.
func (o obstacle) isOfMachine() bool {
	return o.reason == NodeName || o.reason == NodeSelector || o.reason == NodeAffinity || o.detail == hasNone(amount.Resource(o.reason))
}

func hasNone(resource amount.Resource) string { return "has no " + string(resource) }

// Tally adds up the nodes' room for one pod. Its zero value is ready to use.
type Tally struct {
	// Fits is the sum over the nodes.
	Fits int64
	// limits counts the nodes that the pod may use by what ends their room, and barriers those that it may not.
	// lacks has those with none of a resource: a hundred without GPUs do not tell what stops a pod on the two with.
	limits, lacks, barriers votes
}

// Add counts a node that the pod may use.
func (t *Tally) Add(fits int64, limit Reason) {
	t.Fits = amount.Add(t.Fits, fits)
	if resource, none := strings.CutPrefix(string(limit), lacking); none {
		t.lacks.add(Reason(resource))
	} else {
		t.limits.add(limit)
	}
}

// Bar counts a node that the pod may not use.
func (t *Tally) Bar(barrier Reason) { t.barriers.add(barrier) }

// Result is how many fit given a quota's room, which is math.MaxInt64 if there is none,
// and what limits that: the quota, or else whatever holds back the most nodes.
func (t *Tally) Result(quotaRoom int64) (fits int64, limitedBy Reason) {
	if quotaRoom <= t.Fits && quotaRoom != math.MaxInt64 {
		return quotaRoom, Quota
	}
	return t.Fits, cmp.Or(t.limits.winner(), t.lacks.winner(), t.barriers.winner(), NoNodes)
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
