package kube

import (
	"iter"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// InlineDisk stands for the claim of a disk that a pod names itself. No real claim can have this name.
const InlineDisk = "(inline disk)"

// ownName stands for a pod's name within the name of its claim.
const ownName = "*"

// ClaimName is the claim that a volume of the pod with this name mounts.
// It is empty for a volume that any node can provide.
func ClaimName(pod string, v *corev1.Volume) string {
	switch {
	case v.PersistentVolumeClaim != nil:
		return v.PersistentVolumeClaim.ClaimName
	case v.Ephemeral != nil:
		return pod + "-" + v.Name
	case v.AWSElasticBlockStore != nil, v.GCEPersistentDisk != nil, v.AzureDisk != nil, v.Cinder != nil,
		v.ISCSI != nil, v.RBD != nil, v.VsphereVolume != nil, v.PortworxVolume != nil:
		return InlineDisk
	}
	return ""
}

// ClaimedVolume is a volume that mounts a claim.
func ClaimedVolume(name, claim string) corev1.Volume {
	source := &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim}
	return corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: source}}
}

// claimPatterns leaves the pod's name out of its claims' names, so that a StatefulSet's replicas have the same.
func claimPatterns(pod *corev1.Pod) []string {
	var patterns []string
	for i := range pod.Spec.Volumes {
		if claim := ClaimName(pod.Name, &pod.Spec.Volumes[i]); claim != "" {
			patterns = append(patterns, strings.Replace(claim, pod.Name, ownName, 1))
		}
	}
	return patterns
}

// Claims yields the names of the PersistentVolumeClaims that the pod mounts.
func (p *PodFacts) Claims() iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, pattern := range p.Details.ClaimPatterns {
			if !yield(strings.Replace(pattern, ownName, p.Name, 1)) {
				return
			}
		}
	}
}

// trimVolumes keeps the names of a pod's claims, the templates of its ephemeral ones, and which volumes are local.
func trimVolumes(pod *corev1.Pod) []corev1.Volume {
	var kept []corev1.Volume
	for i := range pod.Spec.Volumes {
		volume := &pod.Spec.Volumes[i]
		claim := ClaimName(pod.Name, volume)
		local, isLocal := trimLocalVolume(volume)
		switch {
		case isEphemeral(volume):
			kept = append(kept, trimEphemeral(volume))
		case claim != "":
			kept = append(kept, ClaimedVolume(volume.Name, claim))
		case isLocal && mayMove(pod), isMemoryBacked(volume):
			kept = append(kept, local)
		}
	}
	return kept
}

func isEphemeral(v *corev1.Volume) bool {
	return v.Ephemeral != nil && v.Ephemeral.VolumeClaimTemplate != nil
}

func trimEphemeral(v *corev1.Volume) corev1.Volume {
	source := &corev1.EphemeralVolumeSource{VolumeClaimTemplate: trimClaimTemplate(v.Ephemeral.VolumeClaimTemplate)}
	return corev1.Volume{Name: v.Name, VolumeSource: corev1.VolumeSource{Ephemeral: source}}
}

func trimClaimTemplate(template *corev1.PersistentVolumeClaimTemplate) *corev1.PersistentVolumeClaimTemplate {
	annotations := keepKeys(template.Annotations, corev1.BetaStorageClassAnnotation)
	// A snapshot omits an empty class, and a missing one would mean the default.
	if class := template.Spec.StorageClassName; class != nil && *class == "" && annotations == nil {
		annotations = map[string]string{corev1.BetaStorageClassAnnotation: ""}
	}
	return &corev1.PersistentVolumeClaimTemplate{
		ObjectMeta: metav1.ObjectMeta{Annotations: annotations}, Spec: trimClaimSpec(&template.Spec),
	}
}
