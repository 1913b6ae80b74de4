package manifest

import (
	"errors"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// strictObject notes the first field that its kind does not have. A misspelt or misplaced
// "replicas" or "resources" would otherwise pass for one pod, or for a pod that asks for nothing.
type strictObject struct {
	kube.Object
	// schema is an empty object of the kind's full API type.
	schema       kube.Object
	unknownField string
}

type objectPointer[T any] interface {
	*T
	kube.Object
}

// strictKind reads objects as T, and checks their fields against those of Schema.
func strictKind[T, Schema any, P objectPointer[T], S objectPointer[Schema]](apiVersion, name string) kube.Kind {
	newObject := func() kube.Object { return &strictObject{Object: P(new(T)), schema: S(new(Schema))} }
	return kube.Kind{APIVersion: apiVersion, Name: name, New: newObject}
}

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (o *strictObject) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	value, err := decoder.ReadValue()
	if err != nil {
		return err
	}
	if err := json.Unmarshal(value, o.Object, decoder.Options()); err != nil {
		return err
	}
	o.unknownField, err = firstUnknownField(value, o.schema, decoder.Options())
	return err
}

// firstUnknownField gives a dotted path, or nothing. It passes over the status, which the API server ignores.
func firstUnknownField[T any](value jsontext.Value, schema T, options json.Options) (string, error) {
	err := json.Unmarshal(value, schema, options, json.RejectUnknownMembers(true))
	semantic, ok := errors.AsType[*json.SemanticError](err)
	switch {
	case ok && jsontext.Pointer("/status").Contains(semantic.JSONPointer):
		return "", nil
	case ok && errors.Is(err, json.ErrUnknownName):
		return strings.ReplaceAll(strings.TrimPrefix(string(semantic.JSONPointer), "/"), "/", "."), nil
	}
	return "", err
}
