package kube

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/capacity-exporter/capacity-exporter/reservation"
)

// SnapshotVersion is the format version of the kinds that exist only in snapshots.
const SnapshotVersion = "capacity-exporter/v1"

// SnapshotHeader opens a snapshot. It says that a kind which the snapshot does not list could not be
// read. Its creationTimestamp is when the cluster was read, and is absent from older snapshots.
type SnapshotHeader struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	// Example marks a snapshot of the example cluster.
	Example bool `json:"example,omitempty"`
	// Fields lists what the snapshot holds beyond what every snapshot does.
	Fields []Fields `json:"fields,omitempty"`
	// NodeSelector is the label selector by which the nodes were narrowed, if any.
	NodeSelector string `json:"nodeSelector,omitempty"`
	// FromDump marks a snapshot of a plain dump. Like the dump, it does not say why a kind is missing.
	FromDump bool `json:"fromDump,omitempty"`
}

// Fields names some fields that older snapshots lack.
type Fields string

// The fields.
const (
	// SpreadFields is every field of a waiting pod's topology spread constraints.
	SpreadFields Fields = "topologySpreadConstraints"
	// VolumeFields is the claims of every pod. Without it a waiting pod has its volumes' names in their place.
	VolumeFields Fields = "volumes"
	// MoveFields is the Constraints, the Eviction and the readiness of every bound pod.
	MoveFields Fields = "moves"
	// AttachFields is whether each CSI driver attaches its volumes.
	AttachFields Fields = "attachRequired"
	// AdmissionFields is the annotations of namespaces, and the features that nodes declare and pods need.
	AdmissionFields Fields = "admission"
	// TerminationFields is whether each container was OOM-killed.
	TerminationFields Fields = "terminations"
	// OwnerFields is the owners of Deployments, StatefulSets, DaemonSets and CronJobs.
	OwnerFields Fields = "owners"
	// EvictionFields is a pod's restartPolicy and the hostPaths that it writes, a Job's retries and a budget's owner.
	EvictionFields Fields = "evictions"
	// ScalingFields is an HPA's maximum, a StatefulSet's claim templates, and the template of a workload at zero.
	ScalingFields Fields = "scaling"
)

// AllFields lists what a snapshot holds if it is taken now.
func AllFields() []Fields {
	return []Fields{
		SpreadFields, VolumeFields, MoveFields, AttachFields, TerminationFields, OwnerFields, EvictionFields,
		AdmissionFields, ScalingFields,
	}
}

// Lacks lists the fields that the snapshot does not hold.
func (h *SnapshotHeader) Lacks() []Fields {
	return slices.DeleteFunc(AllFields(), func(fields Fields) bool { return slices.Contains(h.Fields, fields) })
}

// Narrow adds the snapshot's node selector to another.
func (h *SnapshotHeader) Narrow(selector labels.Selector) (labels.Selector, error) {
	recorded, err := labels.ParseToRequirements(h.NodeSelector)
	if err != nil {
		return nil, fmt.Errorf("nodeSelector: %w", err)
	}
	present, _ := selector.Requirements()
	isPresent := func(r labels.Requirement) bool { return slices.ContainsFunc(present, r.Equal) }
	return selector.Add(slices.DeleteFunc(recorded, isPresent)...), nil
}

// KubeletConfigz is what a node's kubelet answered on /configz. It has the node's name.
type KubeletConfigz struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Config            reservation.KubeletConfig `json:"kubeletconfig"`
}

// NewSnapshotHeader returns the header of a cluster that is read at a time, which may be zero.
func NewSnapshotHeader(takenAt time.Time) *SnapshotHeader {
	meta := metav1.ObjectMeta{Name: "snapshot", CreationTimestamp: metav1.NewTime(takenAt)}
	header := &SnapshotHeader{ObjectMeta: meta, Fields: AllFields()}
	Snapshot.Stamp(header)
	return header
}
