package ledger

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/reservation"
)

// Node is all that the books keep of a node. It never changes once made.
type Node struct {
	Name    string
	Created int64 // Unix seconds
	Labels  Labels
	Taints  []corev1.Taint

	InstanceType, Zone, OS, OSImage, KubeletVersion string

	Ready, Cordoned bool
	// Virtual marks a node that stands for a service, such as a virtual kubelet. Its size is made up.
	Virtual bool
	// Fargate marks a node that was made for one pod, and takes no other.
	Fargate bool
	// Spot marks a node that its provider may take back, and sells for less.
	Spot bool
	// DoNotRemove is the annotation that forbids an autoscaler to remove the node, or empty.
	DoNotRemove string
	// Pressure lists the pressure conditions that hold.
	Pressure []string
	// DeclaredFeatures is what its kubelet says that it supports.
	DeclaredFeatures []string

	// resources is in display order.
	resources []nodeResource
}

type nodeResource struct {
	resource              amount.Resource
	capacity, allocatable int64
}

// ShrinkNode keeps what the books read of a node.
func ShrinkNode(node *corev1.Node) *Node {
	labels, info := labelsOf(node.Labels), node.Status.NodeInfo
	n := &Node{
		Name: node.Name, Created: kube.UnixSeconds(node.CreationTimestamp), Labels: labels, Taints: node.Spec.Taints,
		InstanceType: labels.First(corev1.LabelInstanceTypeStable, corev1.LabelInstanceType),
		Zone:         labels.First(corev1.LabelTopologyZone, corev1.LabelFailureDomainBetaZone),
		OS:           cmp.Or(info.OperatingSystem, labels.Get(corev1.LabelOSStable)),
		OSImage:      info.OSImage, KubeletVersion: info.KubeletVersion,
		Cordoned:         node.Spec.Unschedulable,
		DeclaredFeatures: node.Status.DeclaredFeatures,
		resources:        resourcesOf(node.Status),
	}
	n.Virtual, n.Fargate, n.Spot = isVirtual(node), isFargate(node), isSpot(labels)
	n.DoNotRemove = kube.NodeRemovalForbiddenBy(node)
	for _, condition := range node.Status.Conditions {
		if condition.Status != corev1.ConditionTrue {
			continue
		}
		switch condition.Type {
		case corev1.NodeReady:
			n.Ready = true
		case corev1.NodeMemoryPressure, corev1.NodeDiskPressure, corev1.NodePIDPressure:
			n.Pressure = append(n.Pressure, string(condition.Type))
		}
	}
	slices.Sort(n.Pressure)
	n.Pressure = slices.Compact(n.Pressure)
	return n
}

func resourcesOf(status corev1.NodeStatus) []nodeResource {
	allocatable := status.Allocatable
	if len(allocatable) == 0 {
		allocatable = status.Capacity // the API server's default
	}
	var resources []nodeResource
	for _, list := range []corev1.ResourceList{status.Capacity, allocatable} {
		for name := range list {
			resource := amount.Named(name)
			size := nodeResource{resource, resource.Of(status.Capacity[name]), resource.Of(allocatable[name])}
			if size.capacity > 0 || size.allocatable > 0 {
				resources = append(resources, size)
			}
		}
	}
	slices.SortFunc(resources, func(a, b nodeResource) int { return a.resource.Compare(b.resource) })
	return slices.Clone(slices.Compact(resources)) // the clone frees the room that the duplicates took
}

// IsControlPlane reports whether the node runs an API server or etcd, by the labels of kubeadm and of Rancher.
func (n *Node) IsControlPlane() bool {
	const role = "node-role.kubernetes.io/"
	return slices.ContainsFunc(
		[]string{role + "control-plane", role + "controlplane", role + "master", role + "etcd"}, n.Labels.Has)
}

// sizeOf is zero for a resource that the node does not offer.
func (n *Node) sizeOf(resource amount.Resource) Size {
	at := resource.Index(len(n.resources), func(i int) amount.Resource { return n.resources[i].resource })
	if at < 0 {
		return Size{}
	}
	return Size{Capacity: n.resources[at].capacity, Allocatable: n.resources[at].allocatable}
}

// State says whether a node takes new pods.
type State uint8

// The states. A node that is both cordoned and not Ready is NotReady.
const (
	Schedulable State = iota
	Cordoned
	NotReady
	stateCount
)

func (size State) String() string { return [...]string{"schedulable", "cordoned", "not_ready"}[size] }

// State is the node's state.
func (n *Node) State() State {
	switch {
	case !n.Ready:
		return NotReady
	case n.Cordoned:
		return Cordoned
	}
	return Schedulable
}

func (n *Node) reservationInput() reservation.Node {
	input := reservation.Node{Labels: n.Labels.Map(), KubeletVersion: n.KubeletVersion, OS: n.OS, OSImage: n.OSImage}
	for _, size := range n.resources {
		switch {
		case size.resource == amount.CPU:
			input.Capacity.CPUMillis, input.Allocatable.CPUMillis = size.capacity, size.allocatable
		case size.resource == amount.Memory:
			input.Capacity.MemoryBytes, input.Allocatable.MemoryBytes = size.capacity, size.allocatable
		case size.resource == amount.EphemeralStorage:
			input.Capacity.StorageBytes, input.Allocatable.StorageBytes = size.capacity, size.allocatable
		case size.resource == amount.Pods:
			input.Pods = size.capacity
		case size.resource.IsHugePages():
			input.HugePagesBytes = amount.Add(input.HugePagesBytes, size.capacity)
		}
	}
	return input
}
