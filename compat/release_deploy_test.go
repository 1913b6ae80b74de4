package compat

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"testing"
)

func TestReleaseAlerts(t *testing.T) {
	alertLine := regexp.MustCompile(`(?m)^[ -]*alert: "?(\w+)`)
	current := facts{}
	for _, file := range []string{"alerts/rules.yaml", "alerts/prometheusrule.yaml"} {
		for _, match := range alertLine.FindAllStringSubmatch(readFile(t, filepath.Join(moduleRoot, file)), -1) {
			current.addf("%s has %s", file, match[1])
		}
	}
	checkEveryRelease(t, "alerts", current)
}

func TestReleaseDashboards(t *testing.T) {
	files, err := filepath.Glob(moduleRoot + "/dashboards/*.json")
	if err != nil {
		t.Fatal(err)
	}
	current := facts{}
	for _, file := range files {
		current.addf("%s", decodeJSON[struct{ UID string }](t, readFile(t, file)).UID)
	}
	checkEveryRelease(t, "dashboards", current)
}

// Users list a Component and a Kustomization under different keys, so the kind is promised with the path.
func TestReleaseKustomizePaths(t *testing.T) {
	current := facts{}
	visit := func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() != "kustomization.yaml" {
			return err
		}
		fields, _ := decodeYAML(t, readFile(t, filepath.Join(moduleRoot, file))).(map[string]any)
		current.addf("%s is a %v", path.Dir(file), fields["kind"])
		return nil
	}
	for _, dir := range []string{"alerts", "dashboards", "deploy"} {
		if err := fs.WalkDir(os.DirFS(moduleRoot), dir, visit); err != nil {
			t.Fatal(err)
		}
	}
	checkEveryRelease(t, "kustomize", current)
}

func TestReleaseChartValues(t *testing.T) {
	current := facts{}
	var add func(path string, value any)
	add = func(path string, value any) {
		current.addf("%s is a key", path)
		if fields, isMapping := value.(map[string]any); isMapping {
			for key, field := range fields {
				add(path+"."+key, field)
			}
		}
	}
	add(".Values", decodeYAML(t, readFile(t, moduleRoot+"/deploy/helm/capacity-exporter/values.yaml")))
	checkEveryRelease(t, "chart", current)
}
