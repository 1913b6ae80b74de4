package kube

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// PodFacts is all that we read of a pod. It never changes once it is in the state.
type PodFacts struct {
	Namespace, Name string
	// Node is empty until the pod is bound.
	Node    string
	Created int64 // Unix seconds
	PodShape
	Finished bool
	// Unready marks a pod whose Ready condition does not hold. It means nothing without MoveFields.
	Unready bool
	// Details is dropped from the pods of which only the sums are needed.
	Details *PodDetails
}

// PodShape is what the sums need of a pod. Replicas have it in common.
type PodShape struct {
	Requirements Requirements
	PodTraits
}

// PodTraits is the part of a PodShape that can be compared with ==.
type PodTraits struct {
	PriorityClass string
	// Team is the value of the pod's own team label, if the state has one. FactsOf leaves it empty.
	Team string
	// NominatedNode is where the scheduler is making room for the pod. It is empty once the pod is bound.
	NominatedNode string
	// HiddenMemory is the most that the pod's memory-backed volumes can hold without PodMetrics showing it.
	HiddenMemory int64
	Priority     int32
	Waiting      WaitReason

	// Static marks the mirror of a pod that the kubelet runs from a file.
	Running, DaemonSet, Static    bool
	UnlimitedCPU, UnlimitedMemory bool
}

// ComesWithNode reports whether the pod starts and ends with its node, and so never needs room on another.
func (t PodTraits) ComesWithNode() bool { return t.DaemonSet || t.Static }

// OrdinaryPriority is the least priority of a pod that is there to do work.
const OrdinaryPriority = 0

// IsPlaceholder holds for a pod that is there to be pushed out, as an overprovisioning pod is.
func (t PodTraits) IsPlaceholder() bool { return t.Priority < OrdinaryPriority }

// ComparePods orders pods by namespace, then by name.
func ComparePods(a, b *PodFacts) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

// PodDetails is what placement and the idle timers need of a pod. Replicas have it in common.
type PodDetails struct {
	Labels map[string]string
	// Controller is zero if the pod has none.
	Controller Owner
	// HostPorts and AntiAffinity, which has only required terms, are what keeps other pods away.
	HostPorts    []corev1.ContainerPort
	AntiAffinity []corev1.PodAffinityTerm
	// ClaimPatterns is what PodFacts.Claims reads.
	ClaimPatterns []string
	// FirstContainer is the name of the first container, or empty.
	FirstContainer string
	Terminating    bool
	// Provisioned is nil unless Fargate has recorded the size that it gave the pod.
	Provisioned *Provisioned
	// Parts is nil unless the state reads ForWorkloads, ForEviction or ForContainers.
	Parts *PodParts
	// Constraints and Eviction are set for a bound pod that does not come with its node.
	Constraints *Constraints
	Eviction    Eviction
	// Unbound is the trimmed pod while it has no node, for fit to place.
	Unbound *corev1.Pod
}

// Owner names an object in the pod's namespace.
type Owner struct{ Kind, Name string }

// WaitReason says why a pod has no node yet.
type WaitReason uint8

// The reasons.
const (
	WaitNew WaitReason = iota
	WaitGated
	WaitUnschedulable
)

func (r WaitReason) String() string { return [...]string{"new", "gated", "unschedulable"}[r] }

// FactsOf reads a pod, and counts its requests as the scheduler does.
func FactsOf(pod *corev1.Pod) *PodFacts {
	details := detailsOf(pod)
	facts := &PodFacts{
		Namespace: pod.Namespace, Name: pod.Name, Node: pod.Spec.NodeName,
		Created:  UnixSeconds(pod.CreationTimestamp),
		Finished: pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed,
		Unready:  isUnready(pod),
		Details:  details,
	}
	facts.Requirements = RequirementsOf(pod)
	facts.PodTraits = PodTraits{
		PriorityClass:   pod.Spec.PriorityClassName,
		HiddenMemory:    hiddenMemory(pod),
		Waiting:         waitReason(pod),
		Running:         pod.Status.Phase == corev1.PodRunning,
		DaemonSet:       details.Controller.Kind == "DaemonSet",
		Static:          isMirror(pod),
		UnlimitedCPU:    isUnlimited(pod, corev1.ResourceCPU),
		UnlimitedMemory: isUnlimited(pod, corev1.ResourceMemory),
	}
	if pod.Spec.Priority != nil {
		facts.Priority = *pod.Spec.Priority
	}
	if facts.Node == "" {
		facts.NominatedNode = pod.Status.NominatedNodeName
	}
	return facts
}

func detailsOf(pod *corev1.Pod) *PodDetails {
	spec := &pod.Spec
	details := &PodDetails{Labels: pod.Labels, Terminating: pod.DeletionTimestamp != nil}
	details.Provisioned, details.ClaimPatterns = provisionedOf(pod), claimPatterns(pod)
	details.Controller = ControllerOf(pod)
	for i := range spec.InitContainers {
		if container := &spec.InitContainers[i]; isSidecar(container) {
			details.HostPorts = append(details.HostPorts, hostPorts(container, spec.HostNetwork)...)
		}
	}
	for i := range spec.Containers {
		details.HostPorts = append(details.HostPorts, hostPorts(&spec.Containers[i], spec.HostNetwork)...)
	}
	if len(spec.Containers) > 0 {
		details.FirstContainer = spec.Containers[0].Name
	}
	if spec.Affinity != nil && spec.Affinity.PodAntiAffinity != nil {
		details.AntiAffinity = spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	if mayMove(pod) {
		details.Constraints, details.Eviction = ConstraintsOf(pod), evictionOf(pod)
	}
	if spec.NodeName == "" {
		details.Unbound = trimPod(pod)
	}
	return details
}

func waitReason(pod *corev1.Pod) WaitReason {
	if len(pod.Spec.SchedulingGates) > 0 {
		return WaitGated
	}
	for _, c := range pod.Status.Conditions {
		unscheduled := c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse
		if unscheduled && c.Reason == corev1.PodReasonUnschedulable {
			return WaitUnschedulable
		}
	}
	return WaitNew
}

// UnixSeconds is 0 for a time that was never set.
func UnixSeconds(t metav1.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.Unix()
}
