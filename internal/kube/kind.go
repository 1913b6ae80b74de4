// Package kube says what we read of Kubernetes: the table of kinds, the fields
// that are kept of each, and the facts of a pod.
package kube

import (
	"cmp"
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// Object is a decoded object of one of our kinds.
type Object interface {
	metav1.Object
	GetObjectKind() schema.ObjectKind
}

// Kind says how objects of one kind are named, read and kept.
type Kind struct {
	APIVersion, Name string
	// Resource is the plural in the API's paths. It is empty for a kind that the API server does not serve.
	Resource   string
	Namespaced bool
	// Source is the value of the source label under which the kind's health is exported.
	Source string
	// Purpose says when the kind is read.
	Purpose Purpose
	// Required marks a kind without which there is no answer. Without any other, only what rests on it is unknown.
	Required bool
	// Polled marks a kind that can be listed, but not watched.
	Polled bool
	// Only, if it is set, names the one object of the kind that is read.
	Only types.NamespacedName

	New func() Object
	// Trim copies the fields that we read. It lists what to keep, so that a field that
	// Kubernetes adds later cannot carry a secret into a snapshot.
	Trim func(Object) Object
}

// Purpose is a set of reasons to read a kind.
type Purpose uint16

// The purposes.
const (
	// ForRequests is what every answer needs.
	ForRequests Purpose = 1 << iota
	// ForUsage is what compares a node's usage with its size and its reservation.
	ForUsage
	// ForAdmission is what decides whether any new pod is admitted and placed.
	ForAdmission
	// ForManifests is what a pod from a manifest can name.
	ForManifests
	// ForWorkloads is what stands between a pod and its workload. With it each pod has its Parts too.
	// Serve never reads it.
	ForWorkloads
	// ForContainers gives each pod its Parts, and reads no kind.
	ForContainers
	// ForLabels is what gives a pod a label that it does not have itself.
	ForLabels
	// ForPlacement is the volumes and devices that decide where a running pod could move.
	ForPlacement
	// ForEviction is what decides whether a running pod may be evicted, and is replaced. It keeps the Parts too.
	ForEviction
	// ForAdvice is what bears on advice about requests. With it, and ForWorkloads, finished pods are kept too.
	ForAdvice
	// ForDevices is what counts the devices that drivers publish, and those that are allocated.
	ForDevices

	// ForScaling is what scales a workload, and what its new pods are made from.
	ForScaling
	// ForEverything is what a snapshot holds.
	ForEverything = ^Purpose(0)
)

// Group is the API group of an apiVersion; the core group is empty.
func Group(apiVersion string) string {
	if group, _, ok := strings.Cut(apiVersion, "/"); ok {
		return group
	}
	return ""
}

// Is reports whether two kinds are the same.
func (k Kind) Is(other Kind) bool { return k.Name == other.Name && k.APIVersion == other.APIVersion }

// IsOfAutoscaler holds for a kind that only a cluster with Karpenter, cluster-autoscaler or KEDA has objects of.
func (k Kind) IsOfAutoscaler() bool {
	return k.Is(Karpenter) || k.Is(ClusterAutoscaler) || k.APIVersion == kedaVersion
}

// Path is where the API server lists the kind: across all namespaces, or in that of its Only object.
func (k Kind) Path() string {
	root, resource := "/apis/", k.Resource
	if Group(k.APIVersion) == "" {
		root = "/api/"
	}
	if k.Only.Namespace != "" {
		resource = "namespaces/" + k.Only.Namespace + "/" + resource
	}
	return root + k.APIVersion + "/" + resource
}

// QualifiedResource is the name that kubectl and RBAC errors use, such as "pods.metrics.k8s.io".
func (k Kind) QualifiedResource() string {
	return schema.GroupResource{Group: Group(k.APIVersion), Resource: k.Resource}.String()
}

// GroupVersionKind is the kind's name in apimachinery's form.
func (k Kind) GroupVersionKind() schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(k.APIVersion, k.Name)
}

// Stamp sets an object's apiVersion and kind, which the items of a typed list lack.
func (k Kind) Stamp(object Object) { object.GetObjectKind().SetGroupVersionKind(k.GroupVersionKind()) }

// Holds reports whether an object is of this kind. One that has not been stamped is known by its Go type.
func (k Kind) Holds(object Object) bool {
	name := object.GetObjectKind().GroupVersionKind()
	return name == k.GroupVersionKind() || name.Empty() && reflect.TypeOf(object) == reflect.TypeOf(k.New())
}

// DefaultNamespace gives an object from a file the namespace that the API server would.
func (k Kind) DefaultNamespace(object Object) {
	if k.Namespaced {
		object.SetNamespace(cmp.Or(object.GetNamespace(), corev1.NamespaceDefault))
	} else {
		object.SetNamespace("")
	}
}

// CompareNames orders objects by namespace, then by name.
func CompareNames[T Object](a, b T) int {
	return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
}
