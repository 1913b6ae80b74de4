package config

import (
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/capacity-exporter/capacity-exporter/reservation"
)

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

func TestTheCompleteExampleHasEveryKey(t *testing.T) {
	_, example, _ := strings.Cut(readFile(t, "../../docs/configuration.md"), "```yaml\n")
	example, _, _ = strings.Cut(example, "```")
	eachKey(reflect.TypeFor[file](), nil, func(owner reflect.Type, key string, _ []place) {
		if !regexp.MustCompile(`(^|[\s{])` + key + ":").MatchString(example) {
			t.Errorf("%s.%s is not in the example", owner.Name(), key)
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
