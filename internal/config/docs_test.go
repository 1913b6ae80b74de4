package config

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/capacity-exporter/capacity-exporter/internal/docstest"
	"github.com/capacity-exporter/capacity-exporter/reservation"
)

//go:generate go test -run TestReference -update-docs .

const referencePage = "../../docs/configuration.md"

var pages = []string{"configuration.md", "resource-pools.md", "idle-workloads.md", "cost.md"}

// examples loads every YAML block of a page that is not a Kubernetes manifest.
func examples(t *testing.T, page string) []Config {
	t.Helper()
	var configs []Config
	for _, rest := range strings.Split(readFile(t, "../../docs/"+page), "```yaml\n")[1:] {
		if block, _, _ := strings.Cut(rest, "```"); !strings.HasPrefix(block, "apiVersion:") {
			configs = append(configs, parse(t, block))
		}
	}
	return configs
}

func TestTheExamplesOfTheDocsLoad(t *testing.T) {
	for _, page := range pages {
		if len(examples(t, page)) == 0 {
			t.Errorf("%s has no example", page)
		}
	}
}

func TestTheExampleForRenkuLoads(t *testing.T) {
	if pools := parse(t, readFile(t, "../../deploy/examples/idle-renku.yaml")).ResourcePools; len(pools) != 2 {
		t.Errorf("got %d resource pools, want 2", len(pools))
	}
}

func TestReferenceOfKeys(t *testing.T) {
	docstest.Check(t, referencePage, "keys", outline(reflect.TypeFor[file](), "", map[reflect.Type]string{}))
}

// outline lists a mapping's plain keys on one line, and below it those that hold mappings, each format only once.
func outline(format reflect.Type, indent string, firstKey map[reflect.Type]string) string {
	var plain []string
	var nested string
	for field := range format.Fields() {
		key, value := field.Tag.Get("yaml"), field.Type
		for slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Slice, reflect.Map}, value.Kind()) {
			key += map[reflect.Kind]string{reflect.Slice: "[]", reflect.Map: ".NAME"}[value.Kind()]
			value = value.Elem()
		}
		switch {
		case value.Kind() != reflect.Struct || value.Field(0).Tag.Get("yaml") == "":
			plain = append(plain, key)
		case firstKey[value] != "":
			nested += fmt.Sprintf("%s- `%s`: as `%s` above\n", indent, key, firstKey[value])
		default:
			firstKey[value] = key
			nested += fmt.Sprintf("%s- `%s`:%s", indent, key, outline(value, indent+"  ", firstKey))
		}
	}
	if len(plain) == 0 {
		return "\n" + nested
	}
	if indent == "" {
		return "- " + docstest.CodeList(plain) + "\n" + nested
	}
	return " " + docstest.CodeList(plain) + "\n" + nested
}

// The generated outline only names the keys, so it does not count.
func TestTheDocsExplainEveryKey(t *testing.T) {
	text := docstest.Handwritten(t, referencePage, "keys")
	for _, page := range pages[1:] {
		text += readFile(t, "../../docs/"+page)
	}
	eachKey(reflect.TypeFor[file](), nil, func(owner reflect.Type, key string, _ []place) {
		if !regexp.MustCompile("`" + key + "`|[\\s{]" + key + ":").MatchString(text) {
			t.Errorf("%s.%s is not documented", owner.Name(), key)
		}
	})
}

func TestTheDocumentedPolicyExpectsWhatThePageSays(t *testing.T) {
	size := reservation.Amounts{CPUMillis: 16000, MemoryBytes: 64 * gi}
	policy := examples(t, "configuration.md")[0].NodePools["metal"].Policy
	e := reservation.Explain(
		reservation.Node{Capacity: size, Allocatable: size, Pods: 110},
		reservation.Options{Policy: policy},
	)
	equal(t, "cpu and memory", []int64{e.CPU.Expected, e.Memory.Expected}, []int64{135, 2477 * mi})
}
