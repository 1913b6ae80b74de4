package kube

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// KubeletStats is what we read of a kubelet's /stats/summary, as the kubelet spells it. It has the node's name.
// A figure that the kubelet did not give is nil.
type KubeletStats struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Node              NodeStats  `json:"node"`
	Pods              []PodStats `json:"pods,omitempty"`
}

// NodeStats is the figures from which a kubelet decides to evict.
type NodeStats struct {
	Memory MemoryStats `json:"memory"`
	// SystemContainers has the cgroup of all the pods, under the name "pods".
	SystemContainers []SystemContainerStats `json:"systemContainers,omitempty"`
	Fs               FsStats                `json:"fs"`
	Runtime          struct {
		ImageFs     FsStats `json:"imageFs"`
		ContainerFs FsStats `json:"containerFs"`
	} `json:"runtime"`
	Rlimit struct {
		MaxPID    *uint64 `json:"maxpid,omitempty"`
		Processes *uint64 `json:"curproc,omitempty"`
	} `json:"rlimit"`
}

// SystemContainerStats is one of the node's cgroups.
type SystemContainerStats struct {
	Name   string      `json:"name"`
	Memory MemoryStats `json:"memory"`
}

// MemoryStats is a cgroup's memory.
type MemoryStats struct {
	Time            metav1.Time `json:"time"`
	WorkingSetBytes *uint64     `json:"workingSetBytes,omitempty"`
}

// FsStats is a filesystem's space and inodes.
type FsStats struct {
	AvailableBytes *uint64 `json:"availableBytes,omitempty"`
	CapacityBytes  *uint64 `json:"capacityBytes,omitempty"`
	InodesFree     *uint64 `json:"inodesFree,omitempty"`
	Inodes         *uint64 `json:"inodes,omitempty"`
}

// PodStats is all that a pod uses, with what its ended containers left behind.
type PodStats struct {
	PodRef struct {
		Namespace string `json:"namespace"`
		Name      string `json:"name"`
	} `json:"podRef"`
	Memory           MemoryStats `json:"memory"`
	EphemeralStorage struct {
		UsedBytes *uint64 `json:"usedBytes,omitempty"`
	} `json:"ephemeral-storage"`
}
