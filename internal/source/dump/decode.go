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
	peeker  jsontext.Decoder
	options json.Options
	// allowNegative leaves a negative reading to the ledger, which drops it with a warning.
	allowNegative bool
}

// headerOf reads only as far into a valid object as its kind and apiVersion.
func (d *objectDecoder) headerOf(value jsontext.Value) header {
	var h header
	d.peeker.Reset(bytes.NewBuffer(value), lenient()...)
	_, _ = d.peeker.ReadToken()
	for d.peeker.PeekKind() == '"' && (h.kind == "" || h.apiVersion == "") {
		token, _ := d.peeker.ReadToken()
		name := token.String()
		member, _ := d.peeker.ReadValue()
		h.note(name, member)
	}
	return h
}

func (d *objectDecoder) decode(kind kube.Kind, value jsontext.Value) (kube.Object, error) {
	if d.options == nil {
		d.options = json.JoinOptions(append(lenient(), json.WithUnmarshalers(json.UnmarshalFunc(d.quantity)))...)
	}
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
	if err != nil {
		return nil, err
	}
	kind.Stamp(decoded)
	return decoded, nil
}

// quantity replaces Quantity's own decoding, which names no cause and can be made to run for minutes.
func (d *objectDecoder) quantity(value []byte, quantity *resource.Quantity) (err error) {
	if string(value) == "null" {
		return nil
	}
	text := string(bytes.Trim(value, `"`))
	if *quantity, err = amount.ParseQuantity(text); err == nil && quantity.Sign() < 0 && !d.allowNegative {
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
	_ = json.Unmarshal(value, &named, lenient()...)
	namespace, name := bytes.Trim(named.Metadata.Namespace, `"`), bytes.Trim(named.Metadata.Name, `"`)
	switch {
	case len(name) == 0:
		return "with no name"
	case len(namespace) == 0:
		return fmt.Sprintf("%.253s", name)
	}
	return fmt.Sprintf("%.63s/%.253s", namespace, name)
}
