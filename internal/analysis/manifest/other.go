package manifest

import (
	"cmp"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// otherObject is an object of a kind that we have no type for. It is known by the fields that it has.
type otherObject struct {
	metav1.TypeMeta
	metav1.ObjectMeta
	podFields podFields
	// controller is set if the object has one pod template, where a Deployment has it.
	controller   *controller
	unknownField string
	// autoscaler is set if it has a scaleTargetRef.
	autoscaler *autoscaler
}

// UnmarshalJSONFrom implements json.UnmarshalerFrom. A field of an unexpected type is no error, for the kind's
// schema is not known: the object is then not placed, and so is listed as skipped.
func (o *otherObject) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	value, err := decoder.ReadValue()
	if err != nil {
		return err
	}
	options := decoder.Options()
	var content unstructured.Unstructured
	if err := json.Unmarshal(value, &content.Object, options); err != nil {
		return err
	}
	o.Name, o.GenerateName, o.Namespace = content.GetName(), content.GetGenerateName(), content.GetNamespace()
	delete(content.Object, "metadata")
	delete(content.Object, "status")
	o.podFields.find(content.Object)

	spec, _ := content.Object["spec"].(map[string]any)
	has := func(path ...string) bool {
		found, _, _ := unstructured.NestedFieldNoCopy(spec, path...)
		return found != nil
	}
	switch {
	case has("scaleTargetRef", "name"):
		o.readAutoscaler(value, options)
	case has("template", "spec", "containers") && o.podFields.templates == 1:
		o.readController(value, options)
	}
	return nil
}

func (o *otherObject) readController(value jsontext.Value, options json.Options) {
	var read controller
	var raw struct {
		Spec struct {
			Template jsontext.Value `json:"template"`
		} `json:"spec"`
	}
	if json.Unmarshal(value, &read, options) != nil || json.Unmarshal(value, &raw, options) != nil {
		return
	}
	o.controller = &read
	if field, _ := firstUnknownField(raw.Spec.Template, &corev1.PodTemplateSpec{}, options); field != "" {
		o.unknownField = "spec.template." + field
	}
}

// readAutoscaler reads KEDA's ScaledObject, and any other that names its minimum as KEDA or an HPA does.
func (o *otherObject) readAutoscaler(value jsontext.Value, options json.Options) {
	var read struct {
		Spec struct {
			Target          scaleTarget `json:"scaleTargetRef"`
			MinReplicas     int32       `json:"minReplicas"`
			MinReplicaCount int32       `json:"minReplicaCount"`
		} `json:"spec"`
	}
	if json.Unmarshal(value, &read, options) != nil {
		o.podFields.found = true
		return
	}
	o.autoscaler = &autoscaler{}
	o.autoscaler.Spec.Target = read.Spec.Target
	o.autoscaler.Spec.MinReplicas = cmp.Or(read.Spec.MinReplicas, read.Spec.MinReplicaCount)
}
