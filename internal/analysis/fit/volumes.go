package fit

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// SharesUnboundClaim is why the count of pods that share a claim may be a range.
const SharesUnboundClaim finding.Cause = "shares_unbound_claim"

// splitByClaims sets apart each replica of a StatefulSet that has claims already, since those tie it to their volumes.
func splitByClaims(snapshot *scheduler.Snapshot, workloads []Workload) []Workload {
	var parts []Workload
	for _, w := range workloads {
		if len(w.ClaimTemplates) == 0 {
			parts = append(parts, w)
			continue
		}
		set := types.NamespacedName{Namespace: w.Pod.Namespace, Name: w.Name}
		parts = append(parts, w.splitAt(snapshot.OrdinalsWithClaims(set, w.ClaimTemplates))...)
	}
	return parts
}

// splitAt keeps the order in which the controller makes the pods.
func (w Workload) splitAt(ordinals []int64) (parts []Workload) {
	next, end := w.FirstOrdinal, w.FirstOrdinal+w.Replicas
	add := func(pod *corev1.Pod, replicas int64) {
		part := w
		part.Pod, part.Replicas, part.isContinuation = pod, replicas, len(parts) > 0
		parts, next = append(parts, part), next+replicas
	}
	for _, ordinal := range ordinals {
		if ordinal < next || ordinal >= end {
			continue
		}
		if ordinal > next {
			add(w.Pod, ordinal-next)
		}
		add(w.podAt(ordinal), 1)
	}
	// Even with no replicas, this part keeps one ordinal's pod from being counted as if more like it could follow.
	add(w.Pod, end-next)
	return parts
}

// podAt is the pod of a StatefulSet that has an ordinal, with the names of its claims.
func (w Workload) podAt(ordinal int64) *corev1.Pod {
	pod := w.Pod.DeepCopy()
	pod.Name = fmt.Sprintf("%s-%d", w.Name, ordinal)
	for i := range pod.Spec.Volumes {
		name := pod.Spec.Volumes[i].Name
		if slices.ContainsFunc(w.ClaimTemplates, func(t corev1.PersistentVolumeClaim) bool { return t.Name == name }) {
			pod.Spec.Volumes[i] = kube.ClaimedVolume(name, name+"-"+pod.Name)
		}
	}
	return pod
}

// rejoin gives a StatefulSet that was split one answer again.
func (a *Answer) rejoin(candidates []*candidate) {
	var joined []WorkloadAnswer
	for i, part := range a.Workloads {
		if !candidates[i].isContinuation {
			joined = append(joined, part)
			continue
		}
		whole := &joined[len(joined)-1]
		whole.Fits, whole.Wanted = whole.Fits+part.Fits, whole.Wanted+part.Wanted
		whole.LimitedBy = cmp.Or(whole.LimitedBy, part.LimitedBy)
	}
	a.Workloads = joined
}

// findSharedClaims explains a range that comes from where a shared claim's volume will be.
func (a *Answer) findSharedClaims(snapshot *scheduler.Snapshot, candidates []*candidate) (findings finding.List) {
	if a.FitsAtLeast == a.Fits {
		return nil
	}
	newPods := map[types.NamespacedName]int64{}
	for _, c := range candidates {
		for _, claim := range snapshot.UnboundClaims(c.replica) {
			if newPods[claim] = amount.Add(newPods[claim], c.Replicas); newPods[claim] > 1 || !a.Together {
				object := finding.Object{Kind: "PersistentVolumeClaim", Namespace: claim.Namespace, Name: claim.Name}
				findings = append(findings, finding.Assumption.About(SharesUnboundClaim.With(), object))
			}
		}
	}
	return findings.Merged()
}
