package compat

import (
	"slices"
	"strings"
	"testing"
)

func TestReleaseConfigsLoad(t *testing.T) {
	current := facts{}
	for _, name := range []string{"config-every-key.yaml", "config-short-form.yaml"} {
		source := " --from-file " + releaseDir + "snapshot.json --config.file " + releaseDir + name
		for line := range strings.SplitSeq(mustRun(t, exporter, "report -o prometheus"+source).stdout, "\n") {
			if strings.HasPrefix(line, "capacity_class_requested{") {
				addClassRequest(current, name, line)
			}
		}
	}
	checkPromises(t, "configs", current)
}

// addClassRequest names only the release's labels, so that a new label passes.
func addClassRequest(current facts, config, sample string) {
	label := func(name string) string {
		_, rest, _ := strings.Cut(strings.Replace(sample, "{", ",", 1), ","+name+`="`)
		value, _, _ := strings.Cut(rest, `"`)
		return value
	}
	_, amount, _ := strings.Cut(sample, "} ")
	current.addf("%s: %s/%s requests %s %s", config, label("resource_pool"), label("class"), amount, label("resource"))
}

func TestReleaseSnapshotOpensWhole(t *testing.T) {
	type object struct {
		Kind     string
		Metadata struct{ Namespace, Name string }
	}
	type list struct{ Items []object }
	rewritten := decodeJSON[list](t, mustRun(t, exporter, "snapshot "+releaseSource).stdout)
	for _, o := range decodeJSON[list](t, readFile(t, releaseDir+"snapshot.json")).Items {
		if !slices.Contains(rewritten.Items, o) {
			t.Errorf("%s %s/%s was not read", o.Kind, o.Metadata.Namespace, o.Metadata.Name)
		}
	}
	if stderr := mustRun(t, exporter, "report "+releaseSource).stderr; strings.Contains(stderr, "warning") {
		t.Errorf("the snapshot opens with a warning:\n%s", stderr)
	}
}

func TestReleaseSnapshotSums(t *testing.T) {
	type row struct {
		Namespace, Pool string
		Resources       []map[string]any
	}
	type report struct {
		Rows  []row
		Total row
	}
	current := facts{}
	add := func(name string, r row) {
		for _, line := range r.Resources {
			for _, sum := range []string{"capacity", "allocatable", "requested", "limit", "usage", "podUsage", "free"} {
				if value, known := line[sum].(float64); known {
					current.addf("%s: %s %s %.3f", name, line["resource"], sum, value)
				}
			}
		}
	}
	for _, by := range []string{"pool", "namespace"} {
		sums := decodeJSON[report](t, mustRun(t, exporter, "report -o json --by "+by+" "+releaseSource).stdout)
		for _, r := range sums.Rows {
			add(by+" "+r.Namespace+r.Pool, r)
		}
		add("total by "+by, sums.Total)
	}
	checkPromises(t, "sums", current)
}
