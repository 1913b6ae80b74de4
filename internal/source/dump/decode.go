package dump

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// objectDecoder turns one object's JSON into its API type. Its zero value is ready to use.
type objectDecoder struct {
	options json.Options
	// allowNegative leaves a negative reading to the ledger, which drops it with a warning.
	allowNegative bool
	// quantities counts those of the current object.
	quantities int
}

func (d *objectDecoder) decode(kind kube.Kind, value jsontext.Value) (kube.Object, error) {
	if d.options == nil {
		quantities := json.WithUnmarshalers(json.UnmarshalFunc(d.decodeQuantity))
		d.options = json.JoinOptions(append(rereadOptions(), quantities)...)
	}
	if err := checkValueCount(value); err != nil {
		return nil, err
	}
	d.quantities = 0
	d.allowNegative = kind.Is(kube.NodeMetrics) || kind.Is(kube.PodMetrics)
	decoded := kind.New()
	var err error
	if whole, ok := decoded.(*unstructured.Unstructured); ok {
		// Its own decoding insists on a kind, which the items of a typed list leave out.
		err = utiljson.Unmarshal(value, &whole.Object)
	} else {
		err = json.Unmarshal(value, decoded, d.options)
	}
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		cause := semantic.Err
		if cause == nil {
			cause = fmt.Errorf("a %s cannot stand for %s", jsonType(semantic.JSONKind), semantic.GoType)
		}
		return nil, fmt.Errorf("%s: %w", fieldPath(semantic.JSONPointer), cause)
	}
	if err == nil && d.quantities > maxResourceNames {
		err = checkResourceNames(kind, value)
	}
	if err != nil {
		return nil, err
	}
	kind.Stamp(decoded)
	return decoded, nil
}

// decodeQuantity replaces Quantity's own decoding, which names no cause and can be made to run for minutes.
func (d *objectDecoder) decodeQuantity(value []byte, quantity *resource.Quantity) (err error) {
	d.quantities++
	if string(value) == "null" {
		return nil
	}
	text := string(bytes.Trim(value, `"`))
	*quantity, err = amount.ParseQuantity(text)
	if err == nil && quantity.Sign() < 0 && !d.allowNegative {
		return fmt.Errorf("%q is negative", text)
	}
	return err
}

func jsonType(kind jsontext.Kind) string {
	switch kind {
	case '{':
		return "mapping"
	case '[':
		return "list"
	case 't', 'f':
		return "boolean"
	}
	return kind.String()
}

// nameIn names an object in an error, even if it does not decode.
func nameIn(value jsontext.Value) string {
	var named struct {
		Metadata struct {
			Namespace jsontext.Value `json:"namespace"`
			Name      jsontext.Value `json:"name"`
		} `json:"metadata"`
	}
	_ = json.Unmarshal(value, &named, rereadOptions()...)
	namespace, name := bytes.Trim(named.Metadata.Namespace, `"`), bytes.Trim(named.Metadata.Name, `"`)
	return qualifiedName(string(namespace), string(name))
}

func qualifiedName(namespace, name string) string {
	switch {
	case len(name) == 0:
		return "with no name"
	case len(namespace) == 0:
		return fmt.Sprintf("%.253s", name)
	}
	return fmt.Sprintf("%.63s/%.253s", namespace, name)
}
