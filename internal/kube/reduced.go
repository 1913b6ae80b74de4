package kube

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ReducedPod stands for a pod that was never decoded, because the facts of one like it were known.
// Its source uses it again for the next pod, so a sink must not keep it.
type ReducedPod struct {
	metav1.TypeMeta
	// ObjectMeta has only the namespace, name, resource version and creation time.
	metav1.ObjectMeta
	Node string
	// Like is the facts of a pod that differs only in the above.
	Like *PodFacts
}

// FactsFunc is FactsOf, or a function that adds to it. Its result must follow from the pod alone.
type FactsFunc func(*corev1.Pod) *PodFacts

// Facts returns the pod's own facts. The caller may change them, but not what they point to.
func (pod *ReducedPod) Facts() *PodFacts {
	facts := *pod.Like
	facts.Namespace, facts.Name, facts.Node = pod.Namespace, pod.Name, pod.Node
	facts.Created = UnixSeconds(pod.CreationTimestamp)
	return &facts
}

// HoldForReplicas reports whether the facts also hold for a pod that differs only in name, node and creation time.
func (p *PodFacts) HoldForReplicas() bool { return p.Node != "" && len(p.Details.ClaimPatterns) == 0 }

// ReducedMetrics stands for a PodMetrics in which every container has a sound reading of cpu and memory, or for
// such a NodeMetrics, as one container. Its source uses it again, so a sink must keep neither it nor its slices.
type ReducedMetrics struct {
	metav1.TypeMeta
	// ObjectMeta has only the namespace. The name is left as bytes, since the sink has that string already.
	metav1.ObjectMeta
	NameBytes  []byte
	Timestamp  metav1.Time
	Window     time.Duration
	Containers []ContainerUsage
}

// ContainerUsage is one container's reading. Memory is in bytes.
type ContainerUsage struct {
	Name             string
	CPUNanos, Memory int64
}
