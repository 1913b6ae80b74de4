package kube

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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
	header := &SnapshotHeader{ObjectMeta: meta}
	Snapshot.Stamp(header)
	return header
}
