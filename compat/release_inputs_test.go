package compat

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestReleaseConfigsLoad(t *testing.T) {
	forEachRelease(t, func(t *testing.T, r release) {
		current := facts{}
		for _, config := range r.questions(t, "configs") {
			source := r.sourceUnder(config.text)
			for line := range strings.SplitSeq(mustRun(t, exporter, "report -o prometheus"+source).stdout, "\n") {
				if strings.HasPrefix(line, "capacity_class_requested{") {
					addClassRequest(current, config.name, line)
				}
			}
			addCosts(t, current, config.name, mustRun(t, exporter, "report -o json"+source).stdout)
		}
		r.checkPromises(t, "configs", current)
	})
}

func addCosts(t *testing.T, current facts, config, output string) {
	t.Helper()
	report := decodeJSON[struct {
		Currency string
		Rows     []struct {
			Node        string
			CostPerHour *float64
		}
	}](t, output)
	for _, row := range report.Rows {
		if row.CostPerHour != nil {
			current.addf("%s: %s costs %.4f %s an hour", config, row.Node, *row.CostPerHour, report.Currency)
		}
	}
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

func TestReleaseSnapshotOpensWhole(t *testing.T) { forEachRelease(t, checkSnapshotOpensWhole) }

func checkSnapshotOpensWhole(t *testing.T, r release) {
	type object struct {
		Kind     string
		Metadata struct{ Namespace, Name string }
	}
	type list struct{ Items []object }
	rewritten := decodeJSON[list](t, mustRun(t, exporter, "snapshot"+r.source()).stdout)
	for _, o := range decodeJSON[list](t, readFile(t, r.path("snapshot.json"))).Items {
		if !slices.Contains(rewritten.Items, o) {
			t.Errorf("%s %s/%s was not read", o.Kind, o.Metadata.Namespace, o.Metadata.Name)
		}
	}
	if stderr := mustRun(t, exporter, "report"+r.source()).stderr; strings.Contains(stderr, "warning") {
		t.Errorf("the snapshot opens with a warning:\n%s", stderr)
	}
}

func TestReleaseSnapshotSums(t *testing.T) { forEachRelease(t, checkSnapshotSums) }

func checkSnapshotSums(t *testing.T, r release) {
	type row struct {
		Namespace, Pool string
		Resources       []map[string]any
	}
	type report struct {
		Rows  []row
		Total row
	}
	current := facts{}
	add := func(name string, sums row) {
		for _, line := range sums.Resources {
			for _, sum := range []string{"capacity", "allocatable", "requested", "limit", "usage", "podUsage", "free"} {
				if value, known := line[sum].(float64); known {
					current.addf("%s: %s %s %.3f", name, line["resource"], sum, value)
				}
			}
		}
	}
	for _, by := range []string{"pool", "namespace"} {
		sums := decodeJSON[report](t, mustRun(t, exporter, "report -o json --by "+by+r.source()).stdout)
		for _, group := range sums.Rows {
			add(by+" "+group.Namespace+group.Pool, group)
		}
		add("total by "+by, sums.Total)
	}
	r.checkPromises(t, "sums", current)
}

// Release 3948f91 is the first with rightsize. Its own shrink gave this advice to 39 pods of its snapshot.
func TestReleaseAdviceOpensWhole(t *testing.T) {
	const r release = "3948f91"
	shrink := answer(t, "simulate shrink -o json --requests "+r.path("rightsize.json")+r.source())
	notes := decodeJSON[struct{ Notes []string }](t, shrink).Notes
	if !slices.ContainsFunc(notes, regexp.MustCompile(`\b39\b`).MatchString) {
		t.Errorf("no note counts 39 changed pods: %q", notes)
	}
}
