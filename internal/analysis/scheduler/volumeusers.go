package scheduler

import (
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// OrdinalsWithClaims lists, in order, the ordinals of a StatefulSet that have a claim, or a volume kept for one.
func (s *Snapshot) OrdinalsWithClaims(set types.NamespacedName, templates []corev1.PersistentVolumeClaim) []int64 {
	ordinals := map[int64]bool{}
	add := func(claim types.NamespacedName) {
		for i := 0; i < len(templates) && claim.Namespace == set.Namespace; i++ {
			suffix, matches := strings.CutPrefix(claim.Name, templates[i].Name+"-"+set.Name+"-")
			ordinal, err := strconv.ParseInt(suffix, 10, 32)
			if matches && err == nil && strconv.FormatInt(ordinal, 10) == suffix {
				ordinals[ordinal] = true
			}
		}
	}
	for claim := range s.storage().claims.byName {
		add(claim)
	}
	for claim := range s.storage().reserved {
		add(claim)
	}
	return slices.Sorted(maps.Keys(ordinals))
}

// UnboundClaims lists the claims that all the replicas of a pod mount, and whose volume, once the first replica has
// got one, several nodes may use.
func (s *Snapshot) UnboundClaims(pod *Pod) (names []types.NamespacedName) {
	if f, hasClaims := newVolumeFilter(&Cycle{snapshot: s, pod: pod}).(*volumeFilter); hasClaims {
		for _, c := range f.claims {
			if !c.isPerReplica && c.Spec.VolumeName == "" && c.attaches != attachesToOne {
				names = append(names, nameOf(c))
			}
		}
	}
	return names
}

// lastingClaims leaves out a pod's ephemeral volumes, since its replacement gets new ones.
func lastingClaims(pod *kube.PodFacts) iter.Seq[string] {
	return func(yield func(string) bool) {
		for name := range pod.Claims() {
			makesIt := func(v corev1.Volume) bool { return kube.ClaimName(pod.Name, &v) == name }
			rules := pod.Details.Constraints
			if (rules == nil || !slices.ContainsFunc(rules.EphemeralVolumes, makesIt)) && !yield(name) {
				return
			}
		}
	}
}

// boundVolumes yields the volumes that a pod's lasting claims are bound to.
func (s *Snapshot) boundVolumes(pod *kube.PodFacts) iter.Seq[*corev1.PersistentVolume] {
	return func(yield func(*corev1.PersistentVolume) bool) {
		for name := range lastingClaims(pod) {
			claim := s.storage().claims.byName[types.NamespacedName{Namespace: pod.Namespace, Name: name}]
			if claim == nil {
				continue
			}
			if volume := s.storage().volumes.named(claim.Spec.VolumeName); volume != nil && !yield(volume) {
				return
			}
		}
	}
}

// VolumeRequirements lists all that a pod's bound volumes ask of any label of a node.
func (s *Snapshot) VolumeRequirements(pod *kube.PodFacts) (all []corev1.NodeSelectorRequirement) {
	for volume := range s.boundVolumes(pod) {
		if affinity := volume.Spec.NodeAffinity; affinity != nil {
			all = append(all, requirementsOf(affinity.Required)...)
		}
	}
	return all
}

// HasLocalVolume reports whether one of a bound pod's volumes is tied to the very node that it runs on.
func (s *Snapshot) HasLocalVolume(pod *kube.PodFacts) bool {
	for volume := range s.boundVolumes(pod) {
		if affinity := volume.Spec.NodeAffinity; namesItsHosts(affinity) || asksForValue(affinity, pod.Node) {
			return true
		}
	}
	return false
}

// VolumesReachOnly holds for a bound pod with a volume that no other nodes reach than these, which are in order.
func (s *Snapshot) VolumesReachOnly(pod *kube.PodFacts, nodes []int) bool {
	reachesAnother := func(volume *corev1.PersistentVolume) bool {
		for node := range s.viewNodes {
			if _, isListed := slices.BinarySearch(nodes, node); !isListed && s.serves(volume, node) {
				return true
			}
		}
		return volume.Spec.NodeAffinity == nil && len(nodes) == len(s.viewNodes)
	}
	for volume := range s.boundVolumes(pod) {
		if !reachesAnother(volume) {
			return true
		}
	}
	return false
}

// asksForValue is for the drivers that repeat a node's name under a label of their own.
func asksForValue(affinity *corev1.VolumeNodeAffinity, value string) bool {
	if affinity == nil || affinity.Required == nil || len(affinity.Required.NodeSelectorTerms) != 1 {
		return false
	}
	isIt := func(e corev1.NodeSelectorRequirement) bool { return slices.Equal(e.Values, []string{value}) }
	return slices.ContainsFunc(requirementsOf(affinity.Required), isIt)
}

// VolumesRuleOutNewNodes holds if a claim keeps the pod off every node, or its volume is local to a host.
func (s *Snapshot) VolumesRuleOutNewNodes(pod *Pod) bool {
	f, hasClaims := newVolumeFilter(&Cycle{snapshot: s, pod: pod}).(*volumeFilter)
	return hasClaims && (f.refusal.Cause != "" || s.HasLocalVolume(pod.Facts))
}

func namesItsHosts(affinity *corev1.VolumeNodeAffinity) bool {
	namesHost := func(e corev1.NodeSelectorRequirement) bool {
		return e.Key == corev1.LabelHostname && e.Operator == corev1.NodeSelectorOpIn
	}
	isOpen := func(term corev1.NodeSelectorTerm) bool { return !slices.ContainsFunc(term.MatchExpressions, namesHost) }
	return affinity != nil && affinity.Required != nil &&
		!slices.ContainsFunc(affinity.Required.NodeSelectorTerms, isOpen)
}
