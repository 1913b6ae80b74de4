package dump

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// refuseSnakeCase refuses what the Python client's to_dict writes. Its node_name would be skipped as an unknown
// field, and every node would read as empty.
func refuseSnakeCase(object jsontext.Value) error {
	if !hasUnderscoreKey(object) {
		return nil
	}
	key := findSnakeCase(jsontext.NewDecoder(bytes.NewBuffer(object), rereadOptions()...))
	if key == "" {
		return nil
	}
	return fmt.Errorf("%s: is in snake_case, and Kubernetes' fields are in camelCase: "+
		"use kubectl get -o json, or in Python ApiClient().sanitize_for_serialization", key)
}

// hasUnderscoreKey is a quick test that spares nearly every object the search.
func hasUnderscoreKey(text []byte) bool {
	for {
		underscore := bytes.IndexByte(text, '_')
		if underscore < 0 {
			return false
		}
		text = text[underscore+1:]
		for len(text) > 0 && 'a' <= text[0] && text[0] <= 'z' {
			text = text[1:]
		}
		if bytes.HasPrefix(text, []byte(`":`)) || bytes.HasPrefix(text, []byte(`" :`)) {
			return true
		}
	}
}

// findSnakeCase returns the path of such a field in a valid object. It does not look into labels and other maps,
// whose keys are the user's.
func findSnakeCase(decoder *jsontext.Decoder) string {
	_, _ = decoder.ReadToken()
	for decoder.PeekKind() == '"' {
		token, _ := decoder.ReadToken()
		name := token.String()
		holdsFields := name == "metadata" || name == "spec" || name == "status" || name == "template"
		switch {
		case strings.Contains(strings.Trim(name, "_"), "_"):
			return fieldPath(decoder.StackPointer())
		case holdsFields && decoder.PeekKind() == '{':
			if key := findSnakeCase(decoder); key != "" {
				return key
			}
		default:
			_ = decoder.SkipValue()
		}
	}
	_, _ = decoder.ReadToken()
	return ""
}
