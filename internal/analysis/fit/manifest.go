package fit

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/admission"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// Manifest is what some files would add to a cluster.
type Manifest struct {
	Workloads []Workload
	// Policies holds its quotas, LimitRanges and classes, which will bind its own pods.
	Policies []kube.Object
	// Skipped lists the objects that may make pods, and are not among the workloads.
	Skipped []finding.Object
	// ObjectUsage is what its objects take of quotas, pods aside.
	ObjectUsage admission.Usage
	// Findings go into the answer's.
	Findings finding.List
}

// MayMakePods is the cause for the objects that were skipped.
const MayMakePods finding.Cause = "may_make_pods"

// addManifest adds what the manifest has beside pods.
func (s *solver) addManifest(a *Answer) {
	m, usage := &s.manifest, s.newObjects()
	a.Skipped, a.Findings = append(a.Skipped, m.Skipped...), slices.Concat(a.Findings, m.Findings, s.findNamesakes())
	a.Findings.Add(finding.UncountedPods, MayMakePods.With(), m.Skipped)
	for _, quota := range s.rules.Quotas {
		a.Findings = append(a.Findings, usage.Exceeded(quota)...)
	}
}

// newObjects is the manifest's ObjectUsage without the workloads and claims that the cluster has.
func (s *solver) newObjects() admission.Usage {
	usage := admission.Usage{}
	if len(s.rules.Quotas) == 0 {
		return usage
	}
	for namespace, own := range s.manifest.ObjectUsage {
		usage.Add(namespace, own)
	}
	for _, w := range s.Workloads {
		present, namespace := s.present[w.object()], w.Pod.Namespace
		if !s.Upgrade || present == nil || !present.Exists() {
			continue
		}
		own := admission.ObjectUsage(appsv1.SchemeGroupVersion.WithKind(w.Kind), nil)
		if !present.Has(w.Update) {
			// A new revision is a new object.
			delete(own, "count/replicasets.apps")
			delete(own, "count/controllerrevisions.apps")
		}
		usage.Remove(namespace, own)
		set := types.NamespacedName{Namespace: namespace, Name: w.Name}
		for _, ordinal := range s.snapshot.OrdinalsWithClaims(set, w.ClaimTemplates) {
			if ordinal >= w.FirstOrdinal && ordinal < w.FirstOrdinal+w.Replicas {
				usage.AddClaims(namespace, w.ClaimTemplates, -1)
			}
		}
	}
	claims, _ := state.Objects[*corev1.PersistentVolumeClaim](s.snapshot.View)
	for _, object := range s.manifest.Policies {
		if claim, isClaim := object.(*corev1.PersistentVolumeClaim); isClaim {
			if at, exists := slices.BinarySearchFunc(claims, claim, kube.CompareNames); exists {
				usage.AddClaims(claim.Namespace, []corev1.PersistentVolumeClaim{*claims[at]}, -1)
			}
		}
	}
	return usage
}
