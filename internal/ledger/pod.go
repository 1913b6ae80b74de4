package ledger

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podresource "k8s.io/component-helpers/resource"

	"github.com/capacity-exporter/capacity-exporter/internal/amount"
)

// Pod is all that the books keep of a pod.
type Pod struct {
	Namespace, Name string
	// Node is empty until the pod is bound.
	Node    string
	Created int64 // Unix seconds
	podShape
	Finished bool
}

// Claim is a pod's request and limit for one resource; 0 stands for none.
type Claim struct {
	Resource         amount.Resource
	Requested, Limit int64
}

// Claims holds one Claim per resource, in display order. The pod slot is implied.
type Claims []Claim

// Of is the claim on a resource, which is zero if there is none.
func (c Claims) Of(resource amount.Resource) Claim {
	for _, claim := range c {
		if claim.Resource == resource {
			return claim
		}
	}
	return Claim{Resource: resource}
}

// WaitReason says why a pod has no node yet.
type WaitReason uint8

// The reasons.
const (
	WaitNew WaitReason = iota
	WaitGated
	WaitUnschedulable
)

func (r WaitReason) String() string { return [...]string{"new", "gated", "unschedulable"}[r] }

// ShrinkPod counts a pod as the scheduler does, and keeps nothing else of it.
func ShrinkPod(pod *corev1.Pod) Pod {
	owner := metav1.GetControllerOfNoCopy(pod)
	return Pod{
		Namespace: pod.Namespace, Name: pod.Name, Node: pod.Spec.NodeName,
		Created:  unixSeconds(pod.CreationTimestamp),
		Finished: pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed,
		podShape: podShape{ClaimsOf(pod), podTraits{
			standing:        standingOf(pod),
			Waiting:         waitReason(pod),
			Running:         pod.Status.Phase == corev1.PodRunning,
			DaemonSet:       owner != nil && owner.Kind == "DaemonSet",
			UnlimitedCPU:    isUnlimited(pod, corev1.ResourceCPU),
			UnlimitedMemory: isUnlimited(pod, corev1.ResourceMemory),
		}},
	}
}

// ClaimsOf adds up a pod's requests and limits. A bound pod's status counts, for it may be mid-resize.
func ClaimsOf(pod *corev1.Pod) Claims {
	options := podresource.PodResourcesOptions{
		UseStatusResources: pod.Spec.NodeName != "",
		InPlacePodLevelResourcesVerticalScalingEnabled: true,
	}
	if len(pod.Spec.Overhead) > 0 {
		pod = withOverheadInSpecOnly(pod)
	}
	requests, limits := podresource.PodRequests(pod, options), podresource.PodLimits(pod, options)
	claims := make(Claims, 0, max(len(requests), len(limits)))
	add := func(name corev1.ResourceName) {
		resource := amount.Named(name)
		claim := Claim{Resource: resource, Requested: resource.Of(requests[name]), Limit: resource.Of(limits[name])}
		if resource != amount.Pods && (claim.Requested > 0 || claim.Limit > 0) && !slices.Contains(claims, claim) {
			claims = append(claims, claim)
		}
	}
	for name := range requests {
		add(name)
	}
	for name := range limits {
		add(name)
	}
	slices.SortFunc(claims, func(a, b Claim) int { return a.Resource.Compare(b.Resource) })
	return claims
}

// withOverheadInSpecOnly makes overhead count once. The kubelet includes it in
// pod-level status, and the helpers add it on top. They also add it into the
// pod's own quantities, which is why they get a copy.
func withOverheadInSpecOnly(pod *corev1.Pod) *corev1.Pod {
	pod = pod.DeepCopy()
	lists := []corev1.ResourceList{pod.Status.AllocatedResources}
	if status := pod.Status.Resources; status != nil {
		lists = append(lists, status.Requests, status.Limits)
	}
	for _, list := range lists {
		for name, overhead := range pod.Spec.Overhead {
			if quantity, ok := list[name]; ok && quantity.Cmp(overhead) >= 0 {
				quantity.Sub(overhead)
				list[name] = quantity
			}
		}
	}
	return pod
}

func isUnlimited(pod *corev1.Pod, name corev1.ResourceName) bool {
	lacks := func(resources *corev1.ResourceRequirements) bool {
		limit := resources.Limits[name]
		return limit.IsZero()
	}
	if pod.Spec.Resources != nil && !lacks(pod.Spec.Resources) {
		return false
	}
	for i := range pod.Spec.Containers {
		if lacks(&pod.Spec.Containers[i].Resources) {
			return true
		}
	}
	for i := range pod.Spec.InitContainers {
		container := &pod.Spec.InitContainers[i]
		sidecar := container.RestartPolicy != nil && *container.RestartPolicy == corev1.ContainerRestartPolicyAlways
		if sidecar && lacks(&container.Resources) {
			return true
		}
	}
	return false
}

func waitReason(pod *corev1.Pod) WaitReason {
	if len(pod.Spec.SchedulingGates) > 0 {
		return WaitGated
	}
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse && c.Reason == corev1.PodReasonUnschedulable {
			return WaitUnschedulable
		}
	}
	return WaitNew
}

// unixSeconds is 0 for a time that was never set.
func unixSeconds(t metav1.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.Unix()
}
