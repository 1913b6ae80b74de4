package kube

import (
	"fmt"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// CustomResource is an object of a kind that the configuration names, and that we have no type for.
type CustomResource struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              map[string]any `json:"spec,omitempty"`
	Status            map[string]any `json:"status,omitempty"`
}

// DeepCopyObject implements runtime.Object.
func (r *CustomResource) DeepCopyObject() runtime.Object {
	return &CustomResource{r.TypeMeta, *r.DeepCopy(), runtime.DeepCopyJSON(r.Spec), runtime.DeepCopyJSON(r.Status)}
}

// Field is a dotted path under spec or status, or an annotation, or neither.
type Field struct{ Path, Annotation string }

// In reads the field as text, which is empty if it is absent.
func (f Field) In(r *CustomResource) string {
	if f.Path == "" {
		return r.Annotations[f.Annotation]
	}
	content := map[string]any{"spec": r.Spec, "status": r.Status}
	value, _, _ := unstructured.NestedFieldNoCopy(content, strings.Split(f.Path, ".")...)
	switch value := value.(type) {
	case nil:
		return ""
	case map[string]any, []any:
		return "(not a single value)"
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	default:
		return fmt.Sprint(value)
	}
}

// CustomKind completes the row of a kind that the configuration names. Only these fields of it are kept.
func CustomKind(kind Kind, fields ...Field) Kind {
	return row(func(r *CustomResource) *CustomResource { return trimCustomResource(r, fields) }, kind)
}

func trimCustomResource(r *CustomResource, fields []Field) *CustomResource {
	trimmed := &CustomResource{TypeMeta: r.TypeMeta, ObjectMeta: nameOf(r)}
	trimmed.Annotations = map[string]string{}
	content := map[string]any{}
	for _, field := range fields {
		switch text := field.In(r); {
		case text == "":
		case field.Annotation != "":
			trimmed.Annotations[field.Annotation] = text
		default:
			_ = unstructured.SetNestedField(content, text, strings.Split(field.Path, ".")...)
		}
	}
	trimmed.Spec, _ = content["spec"].(map[string]any)
	trimmed.Status, _ = content["status"].(map[string]any)
	return trimmed
}
