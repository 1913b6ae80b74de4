package fit

import (
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/admission"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/placement"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// candidate is a workload that has been through admission.
type candidate struct {
	Workload
	admitted admission.Result
	// pod is the admitted pod, and replica the same for placement.
	pod     *corev1.Pod
	replica *placement.Pod
	// unmodelled names what was left out before placement, which adds its own.
	unmodelled []string

	// template is a DaemonSet's pod before admission, and targets the nodes that its controller picks by that.
	template *placement.Pod
	targets  []int
	// allowed is how many may be created, and quotas why.
	allowed int64
	quotas  []admission.Allowance
}

func newCandidate(workload Workload, policies *admission.Policies) (c *candidate, err error) {
	c = &candidate{Workload: workload, admitted: admission.Result{Pod: workload.Pod}}
	if !workload.Pending {
		c.admitted, err = policies.Admit(workload.Pod)
		if err != nil {
			return nil, err
		}
	}
	c.pod = c.admitted.Pod
	c.replica, err = placement.NewPod(c.pod)
	if err != nil {
		return nil, err
	}
	c.replica.Exists, c.replica.ClaimTemplates = workload.Pending, workload.ClaimTemplates
	if workload.EveryNode {
		c.template, err = placement.NewPod(workload.Pod)
		if err != nil {
			return nil, err
		}
	}
	c.unmodelled = slices.Concat(workload.Unmodelled, c.admitted.Unmodelled)
	return c, nil
}

func (c *candidate) addUnmodelled(what ...string) { c.unmodelled = appendNew(c.unmodelled, what...) }

// pickTargets gives a DaemonSet one replica for each node that its controller would pick.
func (c *candidate) pickTargets(world *placement.World) {
	if !c.EveryNode {
		return
	}
	c.targets = []int{}
	for i := range world.Nodes {
		if node := &world.Nodes[i]; !node.Removed && len(c.template.MatchNode(node)) == 0 {
			c.targets = append(c.targets, i)
		}
	}
	c.Replicas = int64(len(c.targets))
}

// demand is the pods that the API server would let be created.
func (c *candidate) demand() placement.Demand {
	return placement.Demand{Pod: c.replica, Count: min(c.Replicas, c.allowed), OnNodes: c.targets}
}

// applyQuotas finds how many the API server would let be created, and returns the quotas after those that are wanted.
func (c *candidate) applyQuotas(quotas []*corev1.ResourceQuota, books *ledger.Books) []*corev1.ResourceQuota {
	if c.admitted.Refusal != nil {
		return quotas
	}
	c.allowed, c.quotas = math.MaxInt64, admission.Allowances(c.pod, quotas)
	for i := range c.quotas {
		quota := &c.quotas[i]
		if c.Pending {
			quota.Pods = amount.Add(quota.Pods, 1) // it was charged when it was created
		}
		if quota.Uncounted && hasPods(books, c.pod.Namespace) {
			c.addUnmodelled("the use of ResourceQuota " + quota.Quota.Name + ", which has no status")
		}
		c.allowed = min(c.allowed, quota.Pods)
	}
	return admission.Charge(quotas, c.pod, min(c.allowed, c.Replicas))
}

func hasPods(books *ledger.Books, namespace string) bool {
	return slices.ContainsFunc(books.Holdings, func(h ledger.Holding) bool { return h.Namespace == namespace }) ||
		slices.ContainsFunc(books.Queues, func(q ledger.Queue) bool { return q.Namespace == namespace })
}
