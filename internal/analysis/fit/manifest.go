package fit

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/admission"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// Manifest is what some files would add to a cluster.
type Manifest struct {
	Workloads []Workload
	// Policies holds its quotas, LimitRanges and classes, which will bind its own pods.
	Policies []kube.Object
	// Skipped lists the objects that may make pods, and are not among the workloads.
	Skipped []Skipped
	// ObjectUsage is what its objects take of quotas, pods aside.
	ObjectUsage admission.Usage
	// Unmodelled and Notes go into the answer's.
	Unmodelled, Notes []string
}

// Skipped names an object whose pods were not counted.
type Skipped struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

// addManifest adds what the manifest has beside pods. An object may replace one that a
// quota has counted already, and those are not read, so a spent quota is not a firm no.
func (a *Answer) addManifest(m *Manifest, quotas []*corev1.ResourceQuota) {
	a.Skipped = append(a.Skipped, m.Skipped...)
	a.Notes = append(a.Notes, m.Notes...)
	a.Unmodelled = append(a.Unmodelled, m.Unmodelled...)
	for _, quota := range quotas {
		for _, exceeded := range m.ObjectUsage.Exceeded(quota) {
			const format = "whether the objects exist already, for ResourceQuota %s has no room for new ones (%s)"
			a.Unmodelled = append(a.Unmodelled, fmt.Sprintf(format, quota.Name, exceeded))
		}
	}
}
