package scheduler

import (
	"cmp"
	"slices"
	"strings"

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
		first.Facts, first.Requests = nil, nil // each copy has its own
	}
	pod, facts := new(*first), *old
	facts.Node, facts.Details = "", pod.self.PodDetails
	pod.Facts, pod.Requests = &facts, withPodSlot(facts.Requirements)
	pod.workload = s.workloadOf[old]
	pod.volumes = slices.Clip(pod.constraints.EphemeralVolumes)
	for claim := range lastingClaims(old) {
		pod.volumes = append(pod.volumes, kube.ClaimedVolume(claim, claim))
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

// AsReplica turns the replacement of a StatefulSet's pod into another of its replicas, with that one's claims.
// With no name it stands for any number of replicas whose claims do not exist yet.
func (p *Pod) AsReplica(name string, templates []corev1.PersistentVolumeClaim) *Pod {
	replica, facts := *p, *p.Facts
	facts.Name = cmp.Or(name, facts.Details.Controller.Name+"-new")
	replica.Facts, replica.ClaimTemplates, replica.volumes = &facts, templates, slices.Clone(p.volumes)
	for _, template := range templates {
		replica.volumes = slices.DeleteFunc(replica.volumes, func(v corev1.Volume) bool {
			return kube.ClaimName(p.Facts.Name, &v) == template.Name+"-"+p.Facts.Name
		})
		replica.volumes = append(replica.volumes,
			kube.ClaimedVolume(template.Name, strings.TrimSuffix(template.Name+"-"+name, "-")))
	}
	return &replica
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
