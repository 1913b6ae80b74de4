package placement

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// OrdinalsWithClaims lists, in order, the ordinals of a StatefulSet that have a claim, or a volume kept for one.
func (w *World) OrdinalsWithClaims(set types.NamespacedName, templates []corev1.PersistentVolumeClaim) []int64 {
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
	for claim := range w.storage().claims.byName {
		add(claim)
	}
	for claim := range w.storage().reserved {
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
func (w *World) SharedClaims(pod *Pod) []SharedClaim {
	var shared []SharedClaim
	for claim := range pod.Facts.Claims() {
		name := types.NamespacedName{Namespace: pod.Object.Namespace, Name: claim}
		object := w.storage().claims.byName[name]
		if object == nil || slices.ContainsFunc(shared, func(c SharedClaim) bool { return c.NamespacedName == name }) {
			continue
		}
		modes := object.Spec.AccessModes
		shared = append(shared, SharedClaim{
			NamespacedName: name, BoundPods: len(w.usersOf(name)), IsUnbound: object.Spec.VolumeName == "",
			IsSingleNode: slices.Contains(modes, corev1.ReadWriteOnce) && !slices.Contains(modes, corev1.ReadWriteMany),
		})
	}
	return shared
}

// VolumesRuleOutNewNodes holds if a claim keeps the pod off every node, or its volume is local to a host.
func (w *World) VolumesRuleOutNewNodes(pod *Pod) bool {
	r, hasClaims := newVolumeRule(&Placer{world: w, pod: pod}).(*volumeRule)
	isLocal := func(c *volumeClaim) bool { return c.volume != nil && namesItsHosts(c.volume.Spec.NodeAffinity) }
	return hasClaims && (r.refusal != "" || slices.ContainsFunc(r.claims, isLocal))
}

func namesItsHosts(affinity *corev1.VolumeNodeAffinity) bool {
	namesHost := func(e corev1.NodeSelectorRequirement) bool {
		return e.Key == corev1.LabelHostname && e.Operator == corev1.NodeSelectorOpIn
	}
	isOpen := func(term corev1.NodeSelectorTerm) bool { return !slices.ContainsFunc(term.MatchExpressions, namesHost) }
	return affinity != nil && affinity.Required != nil &&
		!slices.ContainsFunc(affinity.Required.NodeSelectorTerms, isOpen)
}
