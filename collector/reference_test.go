package collector

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func matchesFile(t *testing.T, path, got string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(strings.Split(string(want), "\n"), strings.Split(got, "\n")); diff != "" {
		t.Errorf("%s is out of date; run make generate (-file +now):\n%s", path, diff)
	}
}

func TestGoldenReference(t *testing.T) {
	var page strings.Builder
	page.WriteString(`# Metrics

<!-- Generated from the catalogue in collector/ by "make generate". -->

Every metric is a gauge in base units. ` + "`resource`" + ` is Kubernetes' own name, and ` + "`unit` is `core`, `byte` or `integer`" + `.
A ratio of 1 is 100%, and none is clamped. What is unknown is absent, never 0; so is a ratio with a zero denominator,
and a resource that a node neither has nor is asked for. [How it counts](accounting.md) gives the rules.

†` + cached + "\n")
	firstWith := map[string]string{}
	for _, section := range catalogue() {
		fmt.Fprintf(&page, "\n## %s\n\n%s\n\n| metric | labels | meaning |\n|---|---|---|\n", section.title, section.about)
		for _, f := range section.families {
			meaning := strings.Replace(f.help, cached, "†", 1)
			if firstWith[f.help] != "" {
				meaning = "As `" + firstWith[f.help] + "`."
			} else {
				firstWith[f.help] = f.name
			}
			fmt.Fprintf(&page, "| `%s` | %s | %s |\n", f.name, strings.Join(f.labels, ", "), meaning)
		}
	}
	matchesFile(t, "../docs/metrics.md", page.String())
}
