package reservation

import (
	"cmp"
	"strings"
)

// Node is what a Node object shows. Leave what it lacks at zero; a negative
// amount counts as zero.
type Node struct {
	Labels map[string]string
	// KubeletVersion, OS and OSImage are from status.nodeInfo.
	KubeletVersion, OS, OSImage string
	Capacity, Allocatable       Amounts
	// Pods is the capacity for pods.
	Pods int64
	// HugePagesBytes is the capacity of huge pages of all sizes.
	HugePagesBytes int64
}

func (n Node) hasLabel(name string) bool {
	_, ok := n.Labels[name]
	return ok
}

func (n Node) instanceType() string {
	return cmp.Or(n.Labels["node.kubernetes.io/instance-type"], n.Labels["beta.kubernetes.io/instance-type"])
}

func (n Node) isWindows() bool {
	return strings.EqualFold(cmp.Or(n.OS, n.Labels["kubernetes.io/os"]), "windows") ||
		strings.HasPrefix(n.OSImage, "Windows")
}

// isOutsidePolicy reports whether the node has a provider's labels but does not run its node image.
func (n Node) isOutsidePolicy() bool {
	switch n.Labels["eks.amazonaws.com/compute-type"] {
	case "fargate", "auto", "hybrid":
		return true
	}
	return strings.Contains(n.OSImage, "EKS Auto") ||
		n.Labels["type"] == "virtual-kubelet" ||
		n.Labels["kubernetes.azure.com/managed"] == "false"
}

// accounts compares s with the node's real capacity - allocatable, for each resource.
func (n Node) accounts(s split) (cpu, memory, storage Account) {
	cpu = newAccount(n.Capacity.CPUMillis, n.Allocatable.CPUMillis,
		Account{Kube: s.kube.CPUMillis, System: s.system.CPUMillis})
	memory = newAccount(n.Capacity.MemoryBytes, n.Allocatable.MemoryBytes, Account{
		Kube:      s.kube.MemoryBytes,
		System:    s.system.MemoryBytes,
		Eviction:  s.eviction.MemoryBytes,
		HugePages: n.HugePagesBytes,
	})
	storage = newAccount(n.Capacity.StorageBytes, n.Allocatable.StorageBytes,
		Account{Kube: s.kube.StorageBytes, System: s.system.StorageBytes, Eviction: s.eviction.StorageBytes})
	return cpu, memory, storage
}

func newAccount(capacity, allocatable int64, a Account) Account {
	if capacity == 0 {
		return Account{Unexplained: -allocatable}
	}
	reserved := capacity - allocatable
	// Huge parts are capped, so that neither their sum nor Unexplained overflows an int64.
	room, total := unbounded+min(reserved, 0), int64(0)
	for _, part := range []*int64{&a.HugePages, &a.Eviction, &a.Kube, &a.System} {
		*part = min(*part, room-total)
		total += *part
	}
	a.Unexplained = reserved - total
	// Allocatable stops at 0, however much is configured.
	a.Expected, a.ExpectedKnown = min(total, capacity), true
	return a
}
