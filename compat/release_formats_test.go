package compat

import (
	"encoding/csv"
	"encoding/json"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

func decodeJSON[T any](t *testing.T, text string) T {
	t.Helper()
	var value T
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in:\n%.500s", err, text)
	}
	return value
}

func decodeYAML(t *testing.T, text string) any {
	t.Helper()
	var value any
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in:\n%.500s", err, text)
	}
	return value
}

// addFields adds the path and JSON type of a value and of all that it holds. A null promises nothing.
func addFields(current facts, path string, value any) {
	switch value := value.(type) {
	case map[string]any:
		current.addf("%s object", path)
		for key, field := range value {
			addFields(current, path+"."+key, field)
		}
	case []any:
		current.addf("%s array", path)
		for _, item := range value {
			addFields(current, path+"[]", item)
		}
	case string:
		current.addf("%s string", path)
	case float64:
		current.addf("%s number", path)
	case bool:
		current.addf("%s boolean", path)
	}
}

func TestReleaseJSON(t *testing.T) {
	forEachRelease(t, func(t *testing.T, r release) {
		current := facts{}
		add := func(name, text string) { addFields(current, name+": $", decodeJSON[any](t, text)) }
		for _, report := range r.questions(t, "reports") {
			add(report.name, mustRun(t, exporter, report.text+" -o json"+r.source()).stdout)
			asYAML := mustRun(t, exporter, report.text+" -o yaml"+r.source()).stdout
			addFields(current, report.name+" -o yaml: $", decodeYAML(t, asYAML))
		}
		for _, q := range r.questions(t, "commands") {
			add(q.name, answer(t, q.text+" -o json"+r.source()))
		}
		for _, q := range r.questions(t, "commands without the snapshot") {
			add(q.name, answer(t, q.text+" -o json"))
		}
		add("snapshot", mustRun(t, exporter, "snapshot"+r.source()).stdout)
		for manifest := range strings.SplitSeq(mustRun(t, exporter, "quotas"+r.source()).stdout, "\n---\n") {
			addFields(current, "quotas: $", decodeYAML(t, manifest))
		}
		api := r.serve(t, "--web.enable-fit")
		for _, request := range r.questions(t, "requests") {
			add(request.name, api.get(t, request.text).body)
		}
		r.checkPromises(t, "json", current)
	})
}

// answer is what a command prints, whatever its verdict.
func answer(t *testing.T, args string) string {
	t.Helper()
	const exitBadInput = 2
	r := run(t, exporter, args)
	if r.exitCode == exitBadInput {
		t.Fatalf("%s is refused: %s", args, r.stderr)
	}
	return r.stdout
}

// Scripts read columns by position, so a new one may come only at the end.
func TestReleaseCSV(t *testing.T) {
	forEachRelease(t, func(t *testing.T, r release) {
		current := facts{}
		for _, report := range r.questions(t, "reports") {
			output := mustRun(t, exporter, report.text+" -o csv"+r.source()).stdout
			header, err := csv.NewReader(strings.NewReader(output)).Read()
			if err != nil {
				t.Fatalf("%s: %v", report.text, err)
			}
			for i, column := range header {
				current.addf("%s: column %02d is %s", report.text, i+1, column)
			}
		}
		r.checkPromises(t, "csv", current)
	})
}
