package state

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// objectSet holds the few, small objects of one kind. Its zero value is empty.
type objectSet struct {
	byName map[types.NamespacedName]kube.Object
	// sorted is nil once byName has changed. Views share it, so it is never changed in place.
	sorted []kube.Object
}

func (s *objectSet) put(object kube.Object) {
	if s.byName == nil {
		s.byName = map[types.NamespacedName]kube.Object{}
	}
	s.byName[types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()}] = object
	s.sorted = nil
}

func (s *objectSet) remove(namespace, name string) {
	delete(s.byName, types.NamespacedName{Namespace: namespace, Name: name})
	s.sorted = nil
}

func (s *objectSet) replace(objects []kube.Object) {
	*s = objectSet{}
	for _, object := range objects {
		s.put(object)
	}
}

func (s *objectSet) list() []kube.Object {
	if s.sorted == nil {
		s.sorted = slices.SortedFunc(maps.Values(s.byName), kube.CompareNames)
	}
	return s.sorted
}

// typed converts the objects that are of one Go type.
func typed[T kube.Object](objects []kube.Object) []T {
	var converted []T
	for _, object := range objects {
		if o, ok := object.(T); ok {
			converted = append(converted, o)
		}
	}
	return converted
}
