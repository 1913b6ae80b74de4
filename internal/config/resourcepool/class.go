package resourcepool

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Class is a size of pod that users of a pool may start.
type Class struct {
	Pool    *Pool
	Name    string
	Default bool
	// Requests is what its main container asks for.
	Requests corev1.ResourceList
	// DefaultStorage and MaxStorage are sizes of a volume in bytes, or 0. They take nothing from a node.
	DefaultStorage, MaxStorage int64

	Tolerations []corev1.Toleration
	// Required must all hold of a node. Preferred has no bearing on what fits.
	Required, Preferred []corev1.NodeSelectorRequirement
	// Autoscaled overrides whether nodes that hold the class are added on demand.
	Autoscaled *bool
}

// ID is POOL/CLASS.
func (c *Class) ID() string { return c.Pool.Name + "/" + c.Name }

// Pod is a new pod of the class, as it would be sent to the API server.
func (c *Class) Pod() *corev1.Pod {
	pod := &corev1.Pod{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{Namespace: c.Pool.Namespace, Name: c.Name},
		Spec: corev1.PodSpec{
			Containers:        []corev1.Container{container("main", c.Requests)},
			PriorityClassName: c.Pool.PriorityClass, Tolerations: c.Tolerations, Affinity: c.affinity(),
		},
	}
	if len(c.Pool.Sidecar) > 0 {
		pod.Spec.Containers = append(pod.Spec.Containers, container("sidecar", c.Pool.Sidecar))
	}
	return pod.DeepCopy()
}

// container limits everything but cpu to its request, as notebook platforms do, and as Kubernetes demands of a GPU.
func container(name string, requests corev1.ResourceList) corev1.Container {
	limits := requests.DeepCopy()
	delete(limits, corev1.ResourceCPU)
	return corev1.Container{Name: name, Resources: corev1.ResourceRequirements{Requests: requests, Limits: limits}}
}

func (c *Class) affinity() *corev1.Affinity {
	if len(c.Required)+len(c.Preferred) == 0 {
		return nil
	}
	nodes := &corev1.NodeAffinity{}
	if len(c.Required) > 0 {
		nodes.RequiredDuringSchedulingIgnoredDuringExecution = &corev1.NodeSelector{
			NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: c.Required}},
		}
	}
	if len(c.Preferred) > 0 {
		nodes.PreferredDuringSchedulingIgnoredDuringExecution = []corev1.PreferredSchedulingTerm{
			{Weight: 1, Preference: corev1.NodeSelectorTerm{MatchExpressions: c.Preferred}},
		}
	}
	return &corev1.Affinity{NodeAffinity: nodes}
}
