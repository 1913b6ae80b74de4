package scheduler

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// What is not known of a replacement.
const (
	InvalidRules        finding.Cause = "invalid_rules"
	OlderSnapshot       finding.Cause = "older_snapshot"
	SuppliedDeviceClass finding.Cause = "supplied_device_class"
)

// Replacement is the pod that a controller makes when one of the view's bound pods ends: the same requests, rules and
// claims, with new ephemeral volumes and devices. What is not known of it is left out.
func (s *Snapshot) Replacement(old *kube.PodFacts) *Pod {
	key := groupKey{old.Namespace, old.Details}
	first := s.parsed[key]
	if first == nil {
		first = parseReplacement(old)
		first.bound, s.parsed[key] = &cachedRelations{base: s.base}, first
	}
	pod, facts := new(*first), *old
	facts.Node, facts.Details = "", pod.Facts.Details
	pod.Facts, pod.Requests = &facts, withPodSlot(facts.Requirements)
	pod.workload = s.workloadOf[old]
	ephemeral := pod.constraints.EphemeralVolumes
	pod.volumes = slices.Clip(ephemeral)
	for claim := range old.Claims() {
		makesIt := func(v corev1.Volume) bool { return kube.ClaimName(old.Name, &v) == claim }
		if !slices.ContainsFunc(ephemeral, makesIt) {
			pod.volumes = append(pod.volumes, kube.ClaimedVolume(claim, claim))
		}
	}
	if !s.View.Holds(kube.MoveFields) {
		pod.leaveOut(OlderSnapshot.With())
	}
	for _, request := range pod.Requests {
		if request.Claimed {
			pod.unchecked = append(pod.unchecked, request.Resource)
			pod.leaveOut(SuppliedDeviceClass.With(string(request.Resource)))
		}
	}
	return pod
}

// parseReplacement has the part of a replacement that follows from the old pod's namespace and details.
func parseReplacement(old *kube.PodFacts) *Pod {
	facts := *old
	facts.Node = ""
	if old.Details.Terminating {
		details := *old.Details
		details.Terminating, facts.Details = false, &details
	}
	pod, err := parsePod(&facts, cmp.Or(old.Details.Constraints, &kube.Constraints{}))
	if err != nil {
		// Only a file, or an API server that checked less, can hold such a pod.
		details := *facts.Details
		details.AntiAffinity, facts.Details = nil, &details
		pod, _ = parsePod(&facts, &kube.Constraints{})
		pod.leaveOut(InvalidRules.With(err.Error()))
	}
	return pod
}

// Replacements has a demand for each set of bound pods whose replacements the scheduler cannot tell apart, in the order
// of each set's first pod.
func (s *Snapshot) Replacements(pods []*kube.PodFacts) (demands []Demand) {
	type likeness struct {
		namespace string
		details   *kube.PodDetails
		priority  int32
	}
	latest := map[likeness]int{}
	for _, pod := range pods {
		key := likeness{pod.Namespace, pod.Details, pod.Priority}
		at, isKnown := latest[key]
		if !isKnown || !needsTheSame(demands[at].Replaces[0], pod) {
			at, latest[key] = len(demands), len(demands)
			demands = append(demands, Demand{Pod: s.Replacement(pod)})
		}
		demands[at].Count++
		demands[at].Replaces = append(demands[at].Replaces, pod)
	}
	return demands
}

// needsTheSame compares two pods that share their details.
func needsTheSame(a, b *kube.PodFacts) bool {
	return slices.Equal(a.Requirements, b.Requirements) &&
		slices.Equal(slices.Collect(a.Claims()), slices.Collect(b.Claims()))
}
