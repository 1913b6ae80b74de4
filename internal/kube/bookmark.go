package kube

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// EndsStreamedList reports whether a bookmark is the one that follows the last object of a streamed list.
func EndsStreamedList(bookmark runtime.Object) bool {
	meta, ok := bookmark.(metav1.Object)
	return ok && meta.GetAnnotations()[metav1.InitialEventsAnnotationKey] == "true"
}
