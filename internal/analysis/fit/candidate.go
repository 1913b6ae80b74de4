package fit

import (
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/admission"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// candidate is a workload that has been through admission, and compared with the cluster as it stands.
type candidate struct {
	Workload
	*podShape
	admitted   admission.Result
	self       *podInfo
	unmodelled []string

	// For each node, nodeFailures has the filters that it fails, and podConflicts the pods that are in the way.
	nodeFailures, podConflicts [][]filterFailure
	// template is a DaemonSet's pod before admission, and targets marks the nodes that its controller picks by that.
	template *podShape
	targets  []bool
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
	pod := c.admitted.Pod
	c.podShape, err = newPodShape(pod)
	if err != nil {
		return nil, err
	}
	if workload.EveryNode {
		c.template, err = newPodShape(workload.Pod)
		if err != nil {
			return nil, err
		}
	}
	c.exists = workload.Pending
	c.self, err = newPodInfo(kube.FactsOf(pod))
	if err != nil {
		return nil, err
	}
	c.unmodelled = slices.Concat(workload.Unmodelled, c.admitted.Unmodelled, unmodelledConstraints(&pod.Spec))
	if isInGang(pod) {
		c.addUnmodelled("gang scheduling")
	}
	for i := range c.self.antiAffinity {
		c.addUnmodelled(c.self.antiAffinity[i].unmodelledPart())
	}
	return c, nil
}

func (c *candidate) addUnmodelled(what string) {
	if what != "" && !slices.Contains(c.unmodelled, what) {
		c.unmodelled = append(c.unmodelled, what)
	}
}

// unmodelledConstraints names a pod's hard constraints that we do not check, anti-affinity aside.
func unmodelledConstraints(spec *corev1.PodSpec) []string {
	var found []string
	for _, spread := range spec.TopologySpreadConstraints {
		if spread.WhenUnsatisfiable != corev1.ScheduleAnyway {
			found = append(found, "topology spread by "+spread.TopologyKey)
		}
	}
	if requiresPodAffinity(spec) {
		found = append(found, "pod affinity")
	}
	for i := range spec.Volumes {
		if kube.IsPersistent(&spec.Volumes[i]) {
			found = append(found, "persistent volume "+spec.Volumes[i].Name)
		}
	}
	for _, claim := range spec.ResourceClaims {
		found = append(found, "resource claim "+claim.Name)
	}
	for _, gate := range spec.SchedulingGates {
		found = append(found, "scheduling gate "+gate.Name)
	}
	if spec.SchedulerName != "" && spec.SchedulerName != corev1.DefaultSchedulerName {
		found = append(found, "scheduler "+spec.SchedulerName)
	}
	return found
}

// isInGang knows Kubernetes' own pod groups, and those of the coscheduling plugin and of Volcano.
func isInGang(pod *corev1.Pod) bool {
	return pod.Spec.SchedulingGroup != nil || pod.Labels["scheduling.x-k8s.io/pod-group"] != "" ||
		pod.Annotations["scheduling.k8s.io/group-name"] != ""
}

func requiresPodAffinity(spec *corev1.PodSpec) bool {
	a := spec.Affinity
	return a != nil && a.PodAffinity != nil && len(a.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution) > 0
}

// filterNodes finds what is wrong with each node itself.
func (c *candidate) filterNodes(m *hostMap) {
	failures := make([][]filterFailure, len(m.nodes))
	for i, node := range m.nodes {
		failures[i] = c.filterNode(node.Node)
	}
	if c.EveryNode {
		c.Replicas, c.targets = 0, make([]bool, len(m.nodes))
		for i, node := range m.nodes {
			if unpicked := c.template.matchNode(node.Node); len(unpicked) > 0 {
				failures[i] = unpicked
				continue
			}
			c.targets[i] = true
			c.Replicas++
		}
	}
	c.nodeFailures = share(&m.lastNodeFailures, failures)
}

// share returns the last workload's failures in place of equal ones, which saves memory on a large manifest.
func share(last *[][]filterFailure, failures [][]filterFailure) [][]filterFailure {
	if !slices.EqualFunc(*last, failures, slices.Equal) {
		*last = failures
	}
	return *last
}

// findConflicts finds the pods that are in the way on each node.
func (c *candidate) findConflicts(m *hostMap) {
	conflicts := make([][]filterFailure, len(m.nodes))
	checksNominated := c.isCheckedForAffinity(m)
	pods := m.pods
	if len(c.self.antiAffinity) == 0 {
		pods = m.repellers
	}
	for i := range m.nodes {
		for _, at := range m.sameHost[i] {
			for _, pod := range pods[at] {
				// A nominated pod is in the way only on the very node that it waits for.
				if !pod.nominated || at == i && c.yieldsTo(pod.namespace, pod.name, pod.priority) {
					termsHold := m.hasHostname[i] && (checksNominated || !pod.nominated)
					conflicts[i] = c.appendConflicts(conflicts[i], pod, at == i, termsHold)
				}
			}
		}
		for _, pod := range m.repellers[i] {
			c.noteUnmodelledTerms(pod)
		}
	}
	c.podConflicts = share(&m.lastPodConflicts, conflicts)
}

// isCheckedForAffinity reports whether the scheduler runs its affinity filter for the candidate. It decides
// from bound pods only, so a nominated pod's term does not hold unless another term sets the filter off.
func (c *candidate) isCheckedForAffinity(m *hostMap) bool {
	return len(c.self.antiAffinity) > 0 || requiresPodAffinity(&c.pod.Spec) ||
		slices.ContainsFunc(m.boundTerms, func(t *term) bool { return t.matches(c.self) })
}

// appendConflicts adds how a pod on the same host is in the way, unless another already is in that way.
func (c *candidate) appendConflicts(found []filterFailure, other *podInfo, sameNode, termsHold bool) []filterFailure {
	has := func(reason Reason) bool {
		return slices.ContainsFunc(found, func(o filterFailure) bool { return o.reason == reason })
	}
	if port := c.self.conflictingPort(other); sameNode && port != "" && !has(HostPort) {
		detail := "host port " + port + " is taken by " + other.String()
		found = append(found, filterFailure{reason: HostPort, detail: detail})
	}
	if termsHold && !c.skipsScheduler() && c.self.matchesAntiAffinity(other) && !has(PodAntiAffinity) {
		found = append(found, filterFailure{reason: PodAntiAffinity, detail: "anti-affinity with " + other.String()})
	}
	return found
}

// noteUnmodelledTerms notes a term of another pod that may repel the candidate in a way that we do not model.
func (c *candidate) noteUnmodelledTerms(other *podInfo) {
	for i := range other.antiAffinity {
		if t := &other.antiAffinity[i]; t.matches(c.self) && t.topologyKey != corev1.LabelHostname ||
			t.needsNamespaceLabels && t.pods.Matches(c.self.labels) {
			c.addUnmodelled("other pods' " + strings.TrimPrefix(t.unmodelledPart(), "pod "))
		}
	}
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
