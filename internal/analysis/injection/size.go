package injection

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// size is what some containers request together.
type size struct{ cpu, memory int64 }

func sizeOf(containers []kube.Container) (s size) {
	for _, c := range containers {
		if c.Role != kube.InitContainer {
			s.cpu = amount.Add(s.cpu, c.Requirements.Of(amount.CPU).Requested)
			s.memory = amount.Add(s.memory, c.Requirements.Of(amount.Memory).Requested)
		}
	}
	return s
}

func (s size) exceeds(other size) bool {
	return cmp.Or(cmp.Compare(s.cpu, other.cpu), cmp.Compare(s.memory, other.memory)) > 0
}

// resourcesOf writes a running container's amounts as a manifest would.
func resourcesOf(c kube.Container) corev1.ResourceRequirements {
	resources := corev1.ResourceRequirements{Requests: corev1.ResourceList{}, Limits: corev1.ResourceList{}}
	for _, r := range c.Requirements {
		name := corev1.ResourceName(r.Resource)
		if r.Requested > 0 || r.Limit > 0 {
			resources.Requests[name] = r.Resource.Quantity(r.Requested)
		}
		if r.Limit > 0 {
			resources.Limits[name] = r.Resource.Quantity(max(r.Limit, r.Requested))
		}
	}
	return resources
}

// annotatedSize is what the annotations of a pod, or else of its namespace, say of the injector's sidecar.
func (i *injector) annotatedSize(pod, namespace *metav1.ObjectMeta) corev1.ResourceRequirements {
	resources := corev1.ResourceRequirements{Requests: corev1.ResourceList{}, Limits: corev1.ResourceList{}}
	lists := []corev1.ResourceList{resources.Requests, resources.Limits}
	names := []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory}
	for at, key := range i.sizeKeys {
		quantity, err := resource.ParseQuantity(cmp.Or(pod.Annotations[key], namespace.Annotations[key]))
		if err == nil && quantity.Sign() > 0 {
			lists[at/2][names[at%2]] = quantity
		}
	}
	return resources
}

func (i *injector) sidecar() string { return strings.TrimSuffix(i.containers[0], "*") }

// resize lays some amounts over a container's, and keeps its requests within its limits.
func resize(c *corev1.ResourceRequirements, to corev1.ResourceRequirements) {
	for name, limit := range to.Limits {
		if c.Limits[name] = limit; limit.Cmp(c.Requests[name]) < 0 {
			c.Requests[name] = limit
		}
	}
	for name, request := range to.Requests {
		c.Requests[name] = request
		if limit, isSet := c.Limits[name]; isSet && limit.Cmp(request) < 0 {
			c.Limits[name] = request
		}
	}
}
