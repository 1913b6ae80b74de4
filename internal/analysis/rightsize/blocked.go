package rightsize

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/admission"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// Why advice could not be held.
const (
	OwnNodeTooSmall   finding.Cause = "own_node_too_small"
	EveryNodeTooSmall finding.Cause = "every_node_too_small"
	QuotaTooSmall     finding.Cause = "quota_too_small"
)

var advisedResources = [...]amount.Resource{amount.CPU, amount.Memory}

// markBlocked finds the advice that no node, LimitRange or quota could hold. The workloads are those of the groups.
func (s *Survey) markBlocked(workloads []*Workload, around surroundings) {
	snapshot, quotas := scheduler.NewSnapshot(context.Background(), s.view), quotaBook{}
	var growing []int
	for i, w := range workloads {
		if !w.Changes() {
			continue
		}
		group := s.groups[i]
		advised := podObject(group.newest, w)
		w.checkLimitRanges(advised, around.limitRanges[w.Namespace])
		if w.raises() {
			w.block(ByNodeSize, s.checkNodes(group, kube.RequirementsOf(advised), snapshot))
			growing = append(growing, i)
		} else if w.BlockedBy == nil {
			quotas.resize(s.view.Books, group, w)
		}
	}
	// What the others give back is there for those that grow.
	for _, i := range growing {
		quotas.resize(s.view.Books, s.groups[i], workloads[i])
	}
}

func (w *Workload) raises() bool {
	return slices.ContainsFunc(w.Containers, func(c Container) bool { return c.CPU.Raises() || c.Memory.Raises() })
}

// block does nothing without a detail.
func (w *Workload) block(reason BlockReason, detail finding.Detail) {
	if detail.Cause != "" {
		w.BlockedBy = append(w.BlockedBy, Block{reason, detail})
	}
}

func (w *Workload) checkLimitRanges(advised *corev1.Pod, ranges []*corev1.LimitRange) {
	if len(ranges) == 0 {
		return
	}
	policies := admission.Policies{LimitRanges: ranges}
	result, err := policies.Admit(advised)
	if err == nil && result.Refusal != nil && result.Refusal.By == admission.ByLimitRange {
		w.block(ByLimitRange, result.Refusal.Detail)
	}
}

// checkNodes says why no node is large enough, or nothing if one is. Other pods can move, so only
// those that come with a node count against its size.
func (s *Survey) checkNodes(group *podGroup, advised kube.Requirements, snapshot *scheduler.Snapshot) finding.Detail {
	cpu := amount.CPU.Human(advised.Of(amount.CPU).Requested)
	memory := amount.Memory.Human(advised.Of(amount.Memory).Requested)
	if group.newest.ComesWithNode() {
		for _, pod := range group.live {
			node := s.view.Books.Node(pod.Node)
			if node != nil && !holds(node, advised, pod.Requirements) {
				return OwnNodeTooSmall.With(cpu, memory, pod.Node)
			}
		}
		return finding.Detail{}
	}
	own := s.view.Books.Node(group.newest.Node)
	if own != nil && holds(own, advised, nil) {
		return finding.Detail{}
	}
	pod := snapshot.Replacement(group.newest)
	for i := range snapshot.Nodes {
		node := &snapshot.Nodes[i]
		if holds(node.NodeBooks, advised, nil) && len(pod.FilterNode(node)) == 0 {
			return finding.Detail{}
		}
	}
	return EveryNodeTooSmall.With(cpu, memory)
}

// holds reports whether an empty node has room for a pod, once it is given back what the pod takes there already.
func holds(node *ledger.NodeBooks, advised, held kube.Requirements) bool {
	if node.Fargate || node.Virtual {
		return true // each pod gets a machine of its own size
	}
	for _, resource := range advisedResources {
		account := node.Accounts.Of(resource)
		if account == nil {
			return false
		}
		room := account.Allocatable - account.ComesWithNode() + held.Of(resource).Requested
		if advised.Of(resource).Requested > room {
			return false
		}
	}
	return true
}

// quotaBook has each namespace's quotas as they would be with the advice so far.
type quotaBook map[string][]*corev1.ResourceQuota

// resize charges a workload's advice to its quotas, or marks it if it grows past one.
func (q quotaBook) resize(books *ledger.Books, group *podGroup, w *Workload) {
	quotas, isKnown := q[w.Namespace]
	if !isKnown {
		quotas = books.QuotasIn(w.Namespace)
	}
	if len(quotas) == 0 {
		return
	}
	without := quotas
	for _, pod := range group.live {
		without = admission.Charge(without, podObject(pod, nil), -1)
	}
	for i, quota := range quotas {
		if len(quota.Status.Used) == 0 {
			without[i] = quota // it has counted nothing that could be given back
		}
	}
	advised, pods := podObject(group.newest, w), int64(len(group.live))
	allowances := admission.Allowances(advised, without)
	if w.raises() && len(allowances) > 0 && allowances[0].Pods < max(pods, 1) {
		tightest := allowances[0]
		w.block(ByQuota, QuotaTooSmall.With(tightest.Quota.Name, string(tightest.Resource)).
			Counting(tightest.Pods, max(pods, 1)))
	}
	if w.BlockedBy == nil {
		q[w.Namespace] = admission.Charge(without, advised, pods)
	}
}
