package idle

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/capacity-exporter/capacity-exporter/internal/object"
)

// OwnerRules says which objects own workloads, and where they keep what a pod does not know.
type OwnerRules struct {
	APIVersion, Kind, Resource string
	// NameLabel is the label of a pod that holds its owner's name.
	NameLabel                                   string
	LastActivity, HibernatedSince, ResourcePool Field
}

// Field is a dotted path under spec or status, or an annotation, or neither.
type Field struct{ Path, Annotation string }

// Document is an owner of any kind, as the API server sends it.
type Document struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              map[string]any `json:"spec,omitempty"`
	Status            map[string]any `json:"status,omitempty"`
}

// DeepCopyObject implements runtime.Object.
func (d *Document) DeepCopyObject() runtime.Object {
	return &Document{d.TypeMeta, *d.DeepCopy(), runtime.DeepCopyJSON(d.Spec), runtime.DeepCopyJSON(d.Status)}
}

// ObjectKind is the owners' kind, if there is one.
func (r OwnerRules) ObjectKind() (kind object.Kind, configured bool) {
	return object.Kind{APIVersion: r.APIVersion, Name: r.Kind, Resource: r.Resource, New: func() object.Object { return &Document{} }}, r.Kind != ""
}

// Trim copies only the fields that we read, for the rest may hold secrets.
func (r OwnerRules) Trim(d *Document) *Document {
	annotations, content := map[string]string{}, map[string]any{}
	for _, field := range []Field{r.LastActivity, r.HibernatedSince, r.ResourcePool} {
		switch text := field.in(d); {
		case text == "":
		case field.Annotation != "":
			annotations[field.Annotation] = text
		default:
			_ = unstructured.SetNestedField(content, text, strings.Split(field.Path, ".")...)
		}
	}
	trimmed := &Document{TypeMeta: d.TypeMeta, ObjectMeta: metav1.ObjectMeta{Namespace: d.Namespace, Name: d.Name, Annotations: annotations}}
	trimmed.Spec, _ = content["spec"].(map[string]any)
	trimmed.Status, _ = content["status"].(map[string]any)
	return trimmed
}

// in reads the field as text, which is empty if it is absent.
func (f Field) in(d *Document) string {
	if f.Path == "" {
		return d.Annotations[f.Annotation]
	}
	value, _, _ := unstructured.NestedFieldNoCopy(map[string]any{"spec": d.Spec, "status": d.Status}, strings.Split(f.Path, ".")...)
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

// moment is a time that an owner records. It may be set and yet unreadable.
type moment struct {
	set bool
	at  time.Time
	err error
}

// As seconds this is in the year 5138, and as milliseconds in 1973.
const leastUnixMillis = 100_000_000_000

func (f Field) momentIn(d *Document) moment {
	text := f.in(d)
	if number, err := strconv.ParseInt(text, 10, 64); err == nil && number >= leastUnixMillis {
		return moment{set: true, at: time.UnixMilli(number)}
	} else if err == nil && number >= leastUnixMillis/1000 {
		return moment{set: true, at: time.Unix(number, 0)}
	}
	at, err := time.Parse(time.RFC3339, text)
	switch {
	case text == "", text == "0", err == nil && at.Unix() <= 0:
		return moment{}
	case err != nil:
		return moment{set: true, err: fmt.Errorf("%s of %s/%s is %.40q, neither RFC 3339 nor Unix time", f.Path+f.Annotation, d.Namespace, d.Name, text)}
	}
	return moment{set: true, at: at}
}

// Owner is all that is kept of a Document.
type Owner struct {
	key
	lastActivity, hibernatedSince moment
	resourcePool                  string
}

// Shrink reads an owner's fields.
func (r OwnerRules) Shrink(d *Document) Owner {
	return Owner{key{d.Namespace, d.Name}, r.LastActivity.momentIn(d), r.HibernatedSince.momentIn(d), r.ResourcePool.in(d)}
}
