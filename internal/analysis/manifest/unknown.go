package manifest

import (
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	corev1 "k8s.io/api/core/v1"
)

// podSpec notes the first field that a pod does not have. A misspelt or
// misplaced "resources" would otherwise pass for a pod that asks for nothing.
type podSpec struct {
	corev1.PodSpec
	unknown jsontext.Pointer
}

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (s *podSpec) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	value, err := decoder.ReadValue()
	if err != nil {
		return err
	}
	err = json.Unmarshal(value, &s.PodSpec, decoder.Options(), json.RejectUnknownMembers(true))
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok && errors.Is(err, json.ErrUnknownName) {
		s.PodSpec, s.unknown = corev1.PodSpec{}, decoder.StackPointer()+semantic.JSONPointer
		err = json.Unmarshal(value, &s.PodSpec, decoder.Options())
	}
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		semantic.JSONPointer = decoder.StackPointer() + semantic.JSONPointer
	}
	return err
}
