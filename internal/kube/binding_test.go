package kube_test

import (
	"math/rand/v2"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// mostly is the first value three times in four, so that enough volumes suit their claims.
func mostly[T any](random *rand.Rand, usual T, others ...T) T {
	if random.IntN(4) > 0 {
		return usual
	}
	return others[random.IntN(len(others))]
}

func randomBinding(random *rand.Rand) (*corev1.PersistentVolume, *corev1.PersistentVolumeClaim) {
	size := func() corev1.ResourceList {
		return corev1.ResourceList{corev1.ResourceStorage: resource.MustParse(mostly(random, "2Gi", "1Gi", "3Gi"))}
	}
	annotations := func() map[string]string {
		const key = corev1.BetaStorageClassAnnotation
		return mostly(random, nil, map[string]string{key: "fast"}, map[string]string{key: ""})
	}
	mode := func() *corev1.PersistentVolumeMode {
		return mostly(random, nil, new(corev1.PersistentVolumeBlock), new(corev1.PersistentVolumeFilesystem))
	}
	access := func() []corev1.PersistentVolumeAccessMode {
		both := []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce, corev1.ReadWriteMany}
		return mostly(random, both[:1], both[1:], both)
	}
	attributes := func() *string { return mostly(random, nil, new(""), new("gold")) }
	term := func(operator corev1.NodeSelectorOperator, zone string) *corev1.VolumeNodeAffinity {
		return &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
			MatchExpressions: []corev1.NodeSelectorRequirement{{Key: "zone", Operator: operator, Values: []string{zone}}},
			MatchFields: mostly(random, nil,
				[]corev1.NodeSelectorRequirement{{Key: "metadata.name", Operator: "In", Values: []string{"n"}}}),
		}}}}
	}
	v := &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{
			Annotations: annotations(), Labels: mostly(random, map[string]string{"tier": "db"}, nil),
			DeletionTimestamp: mostly(random, nil, nil, &metav1.Time{}),
		},
		Spec: corev1.PersistentVolumeSpec{
			Capacity: size(), AccessModes: access(), VolumeMode: mode(), VolumeAttributesClassName: attributes(),
			StorageClassName: mostly(random, "fast", "slow", ""),
			NodeAffinity:     mostly(random, term("In", "a"), nil, &corev1.VolumeNodeAffinity{}, term("In", "b"), term("Near", "a")),
			ClaimRef: mostly(random, nil,
				&corev1.ObjectReference{Namespace: "shop", Name: "data"},
				&corev1.ObjectReference{Namespace: "shop", Name: "data", UID: "1"},
				&corev1.ObjectReference{Namespace: "shop", Name: "data", UID: "2"},
				&corev1.ObjectReference{Namespace: "shop", Name: "logs"},
				&corev1.ObjectReference{Namespace: "bank", Name: "data"}),
		},
		Status: corev1.PersistentVolumeStatus{Phase: mostly(random, corev1.VolumeAvailable, corev1.VolumeReleased)},
	}
	return v, &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "data", UID: "1", Annotations: annotations()},
		Spec: corev1.PersistentVolumeClaimSpec{
			Resources: corev1.VolumeResourceRequirements{Requests: size()}, AccessModes: access(), VolumeMode: mode(),
			VolumeAttributesClassName: attributes(), StorageClassName: mostly(random, new("fast"), nil, new("")),
			Selector: mostly(random, nil,
				&metav1.LabelSelector{},
				&metav1.LabelSelector{MatchLabels: map[string]string{"tier": "db"}},
				&metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "tier", Operator: "Near"}}}),
		},
	}
}

func TestAClaimTakesTheVolumesThatKubernetesMatches(t *testing.T) {
	const cases = 20_000
	random := rand.New(rand.NewPCG(1, 2))
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "m", Labels: map[string]string{"zone": "a"}}}
	matches := 0
	for range cases {
		v, claim := randomBinding(random)
		match, _ := volume.FindMatchingVolume(claim, []*corev1.PersistentVolume{v}, node, nil, true, true)
		if match != nil {
			matches++
		}
		for rule, agrees := range map[string]bool{
			"Suits":             (match != nil) == (kube.Suits(v, claim) && kube.ReachOf(v)(node.Labels)),
			"ReachOf":           (volume.CheckNodeAffinity(v, node.Labels) == nil) == kube.ReachOf(v)(node.Labels),
			"ClassOfClaim":      volume.GetPersistentVolumeClaimClass(claim) == kube.ClassOfClaim(claim),
			"ClassOfVolume":     volume.GetPersistentVolumeClass(v) == kube.ClassOfVolume(v),
			"TakesDefaultClass": volume.PersistentVolumeClaimHasClass(claim) != kube.TakesDefaultClass(claim),
		} {
			if !agrees {
				t.Fatalf("%s differs from Kubernetes for\n%v\n%v", rule, v, claim)
			}
		}
	}
	if matches < cases/20 {
		t.Errorf("only %d of %d volumes matched", matches, cases)
	}
}

func TestTheNamesOfBindingAreKubernetes(t *testing.T) {
	for ours, theirs := range map[string]string{
		kube.BindCompletedAnnotation: volume.AnnBindCompleted,
		kube.SelectedNodeAnnotation:  volume.AnnSelectedNode,
		kube.NoProvisioner:           volume.NotSupportedProvisioner,
	} {
		if ours != theirs {
			t.Errorf("%s should be %s", ours, theirs)
		}
	}
}
