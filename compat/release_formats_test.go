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

// releaseReports reach every form of a report.
func releaseReports() []string {
	const label = " -L kubernetes.io/os"
	return []string{
		"report --by node", "report --by pool", "report --by namespace", "report --by pod",
		"report --by node" + label, "report --by pod" + label,
	}
}

func TestReleaseJSON(t *testing.T) {
	current := facts{}
	add := func(name, text string) { addFields(current, name+": $", decodeJSON[any](t, text)) }
	for _, report := range releaseReports() {
		name, _, _ := strings.Cut(report, " -L")
		add(name, mustRun(t, exporter, report+" -o json "+releaseSource).stdout)
		asYAML := mustRun(t, exporter, report+" -o yaml "+releaseSource).stdout
		addFields(current, name+" -o yaml: $", decodeYAML(t, asYAML))
	}
	// Many fields are left out when empty, so it takes several questions to see them all.
	for _, question := range []string{
		"--cpu 500m --memory 1Gi", "--cpu 64", "--pod ml/train-large", "--class research/standard",
		"--class default/batch", "-f " + releaseDir + "workloads.yaml", "-f " + releaseDir + "admission.yaml",
	} {
		add("fit", run(t, exporter, "fit -o json "+question+" "+releaseSource).stdout)
	}
	add("fit --user", run(t, exporter, "fit -o json --user user-1 "+releaseSource).stdout)
	add("reserve", mustRun(t, exporter,
		"reserve -o json --provider gke,eks,aks --kubernetes-version 1.33 --cpu 2 --memory 8Gi").stdout)
	add("snapshot", mustRun(t, exporter, "snapshot "+releaseSource).stdout)
	for manifest := range strings.SplitSeq(mustRun(t, exporter, "quotas "+releaseSource).stdout, "\n---\n") {
		addFields(current, "quotas: $", decodeYAML(t, manifest))
	}

	api := startRelease(t, "--web.enable-fit")
	for _, query := range []string{"cpu=1&memory=1Gi", "cpu=64", "class=research/standard", "class=default/batch"} {
		add("/api/v1/fit", api.get(t, "/api/v1/fit?"+query).body)
	}
	add("/api/v1/fit, refused", api.get(t, "/api/v1/fit").body)
	checkPromises(t, "json", current)
}

// Scripts read columns by position, so a new one may come only at the end.
func TestReleaseCSV(t *testing.T) {
	current := facts{}
	for _, report := range releaseReports() {
		output := mustRun(t, exporter, report+" -o csv "+releaseSource).stdout
		header, err := csv.NewReader(strings.NewReader(output)).Read()
		if err != nil {
			t.Fatalf("%s: %v", report, err)
		}
		for i, column := range header {
			current.addf("%s: column %02d is %s", report, i+1, column)
		}
	}
	checkPromises(t, "csv", current)
}
