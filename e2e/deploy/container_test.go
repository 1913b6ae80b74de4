//go:build e2e

package deploy_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

type composeService struct {
	Command []string
	Volumes []struct{ Source string }
	Ports   []struct {
		HostIP string `json:"host_ip"`
	}
}

func TestCompose(t *testing.T) {
	t.Parallel()
	var project struct{ Services map[string]composeService }
	// The file is only read: neither the user's engine nor their settings may take part.
	empty := t.TempDir()
	resolved := testenv.Run(t, "", "env", "DOCKER_HOST=unix://"+filepath.Join(empty, "none"), "DOCKER_CONFIG="+empty,
		testenv.Tool(t, "docker-compose"), "--file="+inCheckout("deploy/compose/compose.yaml"), "config", "--format=json")
	testenv.Must(t, json.Unmarshal([]byte(resolved.OK(t)), &project))
	for _, service := range []string{"exporter", "prometheus", "alertmanager", "grafana"} {
		expect(t, "where "+service+" listens", project.Services[service].Ports[0].HostIP, "127.0.0.1")
		// An engine would mount an empty directory in place of a missing file.
		for _, volume := range project.Services[service].Volumes {
			_, err := os.Stat(volume.Source)
			testenv.Must(t, err)
		}
	}

	exporter := startDemo(t, project.Services["exporter"].Command...)
	onLoopback := strings.NewReplacer("exporter:9847", exporter, "alertmanager:9093", testenv.FreeAddress(t), "15s", "3s")
	prometheus := expectOurLabels(t, onLoopback.Replace(read(t, inCheckout("deploy/compose/prometheus.yaml"))), exporter)
	rules, err := prometheus.API.Rules(t.Context(), nil)
	testenv.Must(t, err)
	expect(t, "whether the rules are loaded", len(rules.Groups) > 0, true)
}

func TestTheBuildContextHoldsEveryPackage(t *testing.T) {
	allowed := strings.Fields(read(t, inCheckout(".dockerignore")))
	dirs := testenv.Run(t, "", "go", "-C", testenv.Root(), "list", "-deps", "-f", "{{if and .Module .Module.Main}}{{.Dir}}{{end}}", "./cmd/...").OK(t)
	for dir := range strings.Lines(dirs) {
		path, err := filepath.Rel(testenv.Root(), strings.TrimSpace(dir))
		testenv.Must(t, err)
		if top, _, _ := strings.Cut(path, "/"); !slices.Contains(allowed, "!"+top) {
			t.Errorf(".dockerignore leaves out %s", path)
		}
	}
}
