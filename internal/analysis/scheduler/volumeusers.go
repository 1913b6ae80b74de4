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

// SharedClaim is a claim that all the replicas of a pod mount.
type SharedClaim struct {
	types.NamespacedName
	// IsSingleNode marks ReadWriteOnce, which the scheduler does not enforce.
	IsSingleNode bool
	// IsUnbound marks a claim that has no volume yet.
	IsUnbound bool
	// BoundPods counts the view's pods that mount it.
	BoundPods int
}

// SharedClaims lists those of a pod's claims that the cluster or the manifest has.
func (s *Snapshot) SharedClaims(pod *Pod) []SharedClaim {
	var shared []SharedClaim
	for claim := range pod.Facts.Claims() {
		name := types.NamespacedName{Namespace: pod.Facts.Namespace, Name: claim}
		object := s.storage().claims.byName[name]
		if object == nil || slices.ContainsFunc(shared, func(c SharedClaim) bool { return c.NamespacedName == name }) {
			continue
		}
		modes := object.Spec.AccessModes
		shared = append(shared, SharedClaim{
			NamespacedName: name, BoundPods: len(s.usersOf(name)), IsUnbound: object.Spec.VolumeName == "",
			IsSingleNode: slices.Contains(modes, corev1.ReadWriteOnce) && !slices.Contains(modes, corev1.ReadWriteMany),
		})
	}
	return shared
}

// boundVolumes yields the volumes that a pod's claims are bound to.
func (s *Snapshot) boundVolumes(pod *kube.PodFacts) iter.Seq[*corev1.PersistentVolume] {
	return func(yield func(*corev1.PersistentVolume) bool) {
		for name := range pod.Claims() {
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
