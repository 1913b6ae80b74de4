// Package object names the kinds of Kubernetes object that we read, and the
// fields of them that a snapshot keeps. It imports API types and reservation.
package object

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
)

// Object is a decoded object of one of our kinds.
type Object interface {
	metav1.Object
	GetObjectKind() schema.ObjectKind
}

// Kind says how objects of one kind are named, served and decoded.
type Kind struct {
	APIVersion, Name string
	// Resource is the plural in the API's paths.
	Resource string
	New      func() Object
}

// The kinds that the books are made of.
var (
	Node        = Kind{"v1", "Node", "nodes", func() Object { return &corev1.Node{} }}
	Pod         = Kind{"v1", "Pod", "pods", func() Object { return &corev1.Pod{} }}
	NodeMetrics = Kind{metricsVersion, "NodeMetrics", "nodes", func() Object { return &metricsv1beta1.NodeMetrics{} }}
	PodMetrics  = Kind{metricsVersion, "PodMetrics", "pods", func() Object { return &metricsv1beta1.PodMetrics{} }}
)

// The kinds that admission reads before a pod reaches the scheduler.
var (
	ResourceQuota = Kind{"v1", "ResourceQuota", "resourcequotas", func() Object { return &corev1.ResourceQuota{} }}
	LimitRange    = Kind{"v1", "LimitRange", "limitranges", func() Object { return &corev1.LimitRange{} }}
	PriorityClass = Kind{"scheduling.k8s.io/v1", "PriorityClass", "priorityclasses", func() Object { return &schedulingv1.PriorityClass{} }}
	RuntimeClass  = Kind{"node.k8s.io/v1", "RuntimeClass", "runtimeclasses", func() Object { return &nodev1.RuntimeClass{} }}
)

// Policies lists the kinds that admission reads.
func Policies() []Kind { return []Kind{ResourceQuota, LimitRange, PriorityClass, RuntimeClass} }

const metricsVersion = "metrics.k8s.io/v1beta1"

// Group is the API group of an apiVersion; the core group is empty.
func Group(apiVersion string) string {
	if group, _, ok := strings.Cut(apiVersion, "/"); ok {
		return group
	}
	return ""
}

// Is reports whether two kinds are the same.
func (k Kind) Is(other Kind) bool { return k.Name == other.Name && k.APIVersion == other.APIVersion }

// Path is where the API server lists the kind across all namespaces.
func (k Kind) Path() string {
	if Group(k.APIVersion) == "" {
		return "/api/" + k.APIVersion + "/" + k.Resource
	}
	return "/apis/" + k.APIVersion + "/" + k.Resource
}

// QualifiedResource is the name that kubectl and RBAC errors use, such as "pods.metrics.k8s.io".
func (k Kind) QualifiedResource() string {
	return schema.GroupResource{Group: Group(k.APIVersion), Resource: k.Resource}.String()
}

// Stamp sets an object's apiVersion and kind, which the items of a typed list lack.
func (k Kind) Stamp(object Object) {
	object.GetObjectKind().SetGroupVersionKind(schema.FromAPIVersionAndKind(k.APIVersion, k.Name))
}

// Holds reports whether a stamped object is of this kind.
func (k Kind) Holds(object Object) bool {
	return object.GetObjectKind().GroupVersionKind() == schema.FromAPIVersionAndKind(k.APIVersion, k.Name)
}
