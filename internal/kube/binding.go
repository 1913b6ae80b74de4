package kube

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/utils/ptr"
)

// These rules are those of k8s.io/component-helpers/storage/volume, and a test holds them to it. That package is
// not imported, because it links every API group of client-go: 15 MB of binary and 6 MiB of resident memory.

const (
	// BindCompletedAnnotation marks a claim whose volume is bound to it.
	BindCompletedAnnotation = "pv.kubernetes.io/bind-completed"
	// SelectedNodeAnnotation names the node for which a claim's volume is being provisioned.
	SelectedNodeAnnotation = "volume.kubernetes.io/selected-node"
	// NoProvisioner is the provisioner of a class whose volumes are all made by hand.
	NoProvisioner = "kubernetes.io/no-provisioner"
)

// classOf prefers the old annotation to the field, as Kubernetes does.
func classOf(meta *metav1.ObjectMeta, field string) string {
	if metav1.HasAnnotation(*meta, corev1.BetaStorageClassAnnotation) {
		return meta.Annotations[corev1.BetaStorageClassAnnotation]
	}
	return field
}

// ClassOfClaim is the name of a claim's StorageClass, or empty.
func ClassOfClaim(claim *corev1.PersistentVolumeClaim) string {
	return classOf(&claim.ObjectMeta, ptr.Deref(claim.Spec.StorageClassName, ""))
}

// ClassOfVolume is the name of a volume's StorageClass, or empty.
func ClassOfVolume(v *corev1.PersistentVolume) string {
	return classOf(&v.ObjectMeta, v.Spec.StorageClassName)
}

// TakesDefaultClass reports whether a claim says nothing of its class, not even that it has none.
func TakesDefaultClass(claim *corev1.PersistentVolumeClaim) bool {
	return claim.Spec.StorageClassName == nil &&
		!metav1.HasAnnotation(claim.ObjectMeta, corev1.BetaStorageClassAnnotation)
}

// ReachOf parses a volume's node affinity, and gives a test of a node's labels against it.
// The scheduler does not look at the node's name here.
func ReachOf(v *corev1.PersistentVolume) func(nodeLabels map[string]string) bool {
	affinity := v.Spec.NodeAffinity
	if affinity == nil || affinity.Required == nil {
		return func(map[string]string) bool { return true }
	}
	selector := nodeaffinity.NewLazyErrorNodeSelector(affinity.Required)
	return func(nodeLabels map[string]string) bool {
		matches, err := selector.Match(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: nodeLabels}})
		return matches && err == nil
	}
}

// Suits reports whether a claim could take a volume on a node that reaches it.
// A claim whose selector is invalid takes none.
func Suits(v *corev1.PersistentVolume, claim *corev1.PersistentVolumeClaim) bool {
	selector, err := metav1.LabelSelectorAsSelector(claim.Spec.Selector)
	if err != nil || v.DeletionTimestamp != nil || !hasShapeFor(&v.Spec, &claim.Spec) {
		return false
	}
	if ref := v.Spec.ClaimRef; ref != nil {
		return ref.Namespace == claim.Namespace && ref.Name == claim.Name && (ref.UID == "" || ref.UID == claim.UID)
	}
	lacksMode := func(mode corev1.PersistentVolumeAccessMode) bool { return !slices.Contains(v.Spec.AccessModes, mode) }
	return v.Status.Phase == corev1.VolumeAvailable && ClassOfVolume(v) == ClassOfClaim(claim) &&
		!slices.ContainsFunc(claim.Spec.AccessModes, lacksMode) &&
		(claim.Spec.Selector == nil || selector.Matches(labels.Set(v.Labels)))
}

// hasShapeFor checks what even a volume that is reserved for the claim must have.
func hasShapeFor(v *corev1.PersistentVolumeSpec, claim *corev1.PersistentVolumeClaimSpec) bool {
	const defaultMode = corev1.PersistentVolumeFilesystem
	return v.Capacity.Storage().Cmp(*claim.Resources.Requests.Storage()) >= 0 &&
		ptr.Deref(v.VolumeMode, defaultMode) == ptr.Deref(claim.VolumeMode, defaultMode) &&
		ptr.Deref(v.VolumeAttributesClassName, "") == ptr.Deref(claim.VolumeAttributesClassName, "")
}
