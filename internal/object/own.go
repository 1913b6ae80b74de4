package object

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/reservation"
)

// SnapshotVersion is the format version of the kinds that exist only in snapshots.
const SnapshotVersion = "capacity-exporter/v1"

// The kinds that exist only in snapshots.
var (
	Snapshot = Kind{APIVersion: SnapshotVersion, Name: "Snapshot", New: func() Object { return &SnapshotHeader{} }}
	Kubelet  = Kind{APIVersion: SnapshotVersion, Name: "KubeletConfigz", New: func() Object { return &KubeletConfigz{} }}
)

// SnapshotHeader opens a snapshot.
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
