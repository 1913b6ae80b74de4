package dump

import (
	"bytes"
	"errors"
	"fmt"
	"maps"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// A dump of 5,000 nodes is about 3 GiB, and etcd holds no object over 1.5 MiB.
const (
	maxFileBytes   = 8 << 30
	maxObjectBytes = 16 << 20
	// maxUntypedBytes bounds the items held back while their list's kind is still to come.
	maxUntypedBytes = 2 << 30
	maxListDepth    = 8
	maxDepth        = 10_000

	// Bytes alone do not bound memory: the three bytes of "{}," decode to a container of 400.
	maxEntries       = 10_000
	maxValues        = 250_000
	maxResourceNames = 1_000
	// maxPunctuation stands in for maxValues until an object is parsed, since parsing takes time and memory too.
	maxPunctuation = 400_000

	// Aliases may add maxObjectBytes to a file, and this many times its own size.
	maxAliasGrowth = 10
)

var (
	errFileTooLarge    = errors.New("larger than the limit of 8 GiB")
	errObjectTooLarge  = errors.New("an object is larger than the limit of 16 MiB")
	errTooManyUntyped  = errors.New("more than the limit of 2 GiB of items come before their list's kind")
	errTooDeep         = errors.New("nested deeper than the limit of 10,000 levels")
	errTooManyEntries  = errors.New("has more than the limit of 10,000 entries")
	errTooManyValues   = errors.New("has more than the limit of 250,000 keys and values")
	errTooManyNames    = errors.New("has more than the limit of 1,000 resource names")
	errTooManyMarks    = errors.New("an object has more than the limit of 400,000 commas, colons, dashes and brackets")
	errAliasesTooLarge = errors.New("aliases expand past the limit of 16 MiB plus 10 times the file's size")
)

// checkValueCount refuses an object that is made of too many small parts, before it is decoded.
func checkValueCount(object jsontext.Value) error {
	if countBytes(object, ",[{") < maxEntries {
		return nil
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(object), rereadOptions()...)
	for values := 0; values <= maxValues; {
		token, err := decoder.ReadToken()
		if err != nil || decoder.StackDepth() == 0 {
			return err
		}
		if token.Kind() != '}' && token.Kind() != ']' {
			values++
		}
		parent, length := decoder.StackIndex(decoder.StackDepth())
		if parent == '{' {
			length /= 2 // Names and values count apart.
		}
		if length > maxEntries {
			return fmt.Errorf("%s: %w", fieldPath(decoder.StackPointer().Parent()), errTooManyEntries)
		}
	}
	return errTooManyValues
}

// checkResourceNames counts the distinct names in all of an object's resource lists.
func checkResourceNames(kind kube.Kind, object jsontext.Value) error {
	names := map[string]jsontext.Value{}
	collect := json.UnmarshalFunc(func(list []byte, _ *corev1.ResourceList) error {
		var amounts map[string]jsontext.Value
		err := json.Unmarshal(list, &amounts, rereadOptions()...)
		maps.Copy(names, amounts)
		return err
	})
	// The object has been decoded once already, so this cannot fail.
	_ = json.Unmarshal(object, kind.New(), append(rereadOptions(), json.WithUnmarshalers(collect))...)
	if len(names) > maxResourceNames {
		return errTooManyNames
	}
	return nil
}

func countBytes(text []byte, set string) int {
	count := 0
	for i := range len(set) {
		count += bytes.Count(text, []byte{set[i]})
	}
	return count
}
