package fit

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/admission"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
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
func (a *Answer) addManifest(m *Manifest, quotas []*corev1.ResourceQuota) {
	a.Skipped, a.Findings = append(a.Skipped, m.Skipped...), append(a.Findings, m.Findings...)
	a.Findings.Add(finding.UncountedPods, MayMakePods.With(), m.Skipped)
	for _, quota := range quotas {
		a.Findings = append(a.Findings, m.ObjectUsage.Exceeded(quota)...)
	}
}
