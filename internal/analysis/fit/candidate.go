package fit

import (
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/admission"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/injection"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// QuotaHasNoStatus is the cause for a quota whose use is not known.
const QuotaHasNoStatus finding.Cause = "quota_has_no_status"

// candidate is a workload that has been through admission.
type candidate struct {
	Workload
	admitted admission.Result
	// pod is the admitted pod, and replica the same for the scheduler.
	pod     *corev1.Pod
	replica *scheduler.Pod
	// gaps is what was left out before scheduling, which adds its own.
	gaps finding.List

	// template is a DaemonSet's pod before admission, and targets the nodes that its controller picks by that.
	template *scheduler.Pod
	targets  []int
	// allowed is how many may be created, and quotas why.
	allowed int64
	quotas  []admission.Allowance
}

func newCandidate(workload Workload, rules *policies) (c *candidate, err error) {
	c = &candidate{Workload: workload, admitted: admission.Result{Pod: workload.Pod}}
	if !workload.Pending {
		if err := c.admit(rules); err != nil {
			return nil, err
		}
	}
	c.pod = c.admitted.Pod
	c.replica, err = scheduler.NewPod(c.pod)
	if err != nil {
		return nil, err
	}
	c.replica.Exists, c.replica.ClaimTemplates = workload.Pending, workload.ClaimTemplates
	c.replica.Subject = workload.object()
	if !workload.Pending {
		c.replica.MayTolerate = append(admission.ExtendedResourceTolerations(c.pod), c.admitted.MayTolerate...)
	}
	if workload.EveryNode {
		template := *workload.Pod
		if rules.Platform.IsOpenShift {
			template.Spec.NodeSelector = labels.Merge(template.Spec.NodeSelector, c.admitted.NamespaceSelector)
		}
		c.template, err = scheduler.NewPod(&template)
		if err != nil {
			return nil, err
		}
	}
	for _, gap := range c.admitted.Gaps {
		if gap.Objects == nil {
			gap.Objects = []finding.Object{workload.object()}
		}
		c.gaps = append(c.gaps, gap)
	}
	for _, what := range workload.LeftOut {
		c.gaps = append(c.gaps, finding.NotModelled.About(what, workload.object()))
	}
	return c, nil
}

// admit runs the pod through the webhooks and the API server's own admission.
func (c *candidate) admit(rules *policies) (err error) {
	injected := rules.inject(c.Workload)
	if c.admitted, err = rules.Admit(injected.Pod); err != nil && injected.Pod != c.Pod {
		invalid := finding.InjectedContainers.About(injection.InvalidIfInjected.With(err.Error()), c.object())
		injected = injection.Result{Findings: finding.List{invalid}}
		c.admitted, err = rules.Admit(c.Pod)
	}
	if err != nil {
		return err
	}
	for i := range c.admitted.Guesses {
		c.admitted.Guesses[i].Objects = []finding.Object{c.object()}
	}
	c.admitted.Changes = append(injected.Changes, c.admitted.Changes...)
	c.admitted.Guesses, c.gaps = append(c.admitted.Guesses, injected.Guesses...), injected.Findings
	return nil
}

// pickTargets gives a DaemonSet one replica for each node that its controller would pick.
func (c *candidate) pickTargets(snapshot *scheduler.Snapshot) {
	if !c.EveryNode {
		return
	}
	c.targets = []int{}
	for i := range snapshot.Nodes {
		if node := &snapshot.Nodes[i]; !node.Removed && len(c.template.MatchNode(node)) == 0 {
			c.targets = append(c.targets, i)
		}
	}
	c.Replicas = int64(len(c.targets))
}

// refusals says why the API server would not create so many of the pod.
func (c *candidate) refusals(wanted int64) (findings finding.List) {
	if refusal := c.admitted.Refusal; refusal != nil {
		return finding.List{finding.NotAdmitted.About(refusal.Detail, c.object())}
	}
	for _, quota := range c.quotas {
		if quota.Pods < wanted {
			findings = append(findings, finding.QuotaExceeded.About(quota.Detail, admission.QuotaObject(quota.Quota)))
		}
	}
	return findings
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
			c.gaps = append(c.gaps, finding.NotModelled.About(QuotaHasNoStatus.With(quota.Quota.Name), c.object()))
		}
		c.allowed = min(c.allowed, quota.Pods)
	}
	return admission.Charge(quotas, c.pod, min(c.allowed, c.Replicas))
}

func hasPods(books *ledger.Books, namespace string) bool {
	return slices.ContainsFunc(books.Holdings, func(h ledger.Holding) bool { return h.Namespace == namespace }) ||
		slices.ContainsFunc(books.Queues, func(q ledger.Queue) bool { return q.Namespace == namespace })
}
