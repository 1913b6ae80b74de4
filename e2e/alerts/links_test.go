//go:build e2e

package alerts_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

// documented is the YAML example in docs/alerts.md that starts with this key.
func documented(t *testing.T, key string) string {
	t.Helper()
	found := regexp.MustCompile("(?s)```yaml\n(" + key + ":.*?)```").FindStringSubmatch(shipped(t, "docs/alerts.md"))
	if found == nil {
		t.Fatalf("docs/alerts.md has no example of %s", key)
	}
	return found[1]
}

// kustomized is the PrometheusRule after the documented patch, as the rule file that the operator makes of it.
func kustomized(t *testing.T) string {
	t.Helper()
	dir := filepath.Dir(testenv.WriteFile(t, "rule.yaml", shipped(t, "alerts/prometheusrule.yaml")))
	kustomization := "resources: [rule.yaml]\n" + documented(t, "patches")
	testenv.Must(t, os.WriteFile(filepath.Join(dir, "kustomization.yaml"), []byte(kustomization), 0o600))
	built := testenv.Run(t, "", testenv.Tool(t, "kubectl"), "kustomize", dir).OK(t)
	var rule struct{ Spec map[string]any }
	testenv.Must(t, yaml.Unmarshal([]byte(built), &rule))
	file, err := yaml.Marshal(rule.Spec)
	testenv.Must(t, err)
	return string(file)
}

func TestTheDocumentedSettingGivesLinks(t *testing.T) {
	for name, ruleFiles := range map[string][]string{
		"plain":     {shipped(t, "alerts/rules.yaml"), documented(t, "groups")},
		"kustomize": {kustomized(t)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			alertmanager := startAlertmanager(t)
			startPrometheusWith(t, ruleFiles, alertmanager, startExporter(t, "--demo"))
			page := alertmanager.await(t, "firing", "CapacityNodeMemoryPressure", 1).Alerts[0]
			expect(t, "the runbook", page.Annotations["runbook_url"],
				"https://git.example.com/capacity-exporter/blob/main/alerts/runbooks/capacitynodememorypressure.md")
			expect(
				t,
				"the dashboard",
				page.Annotations["dashboard_url"],
				"https://grafana.example.com/d/capacity-node?var-cluster=&var-pool=unpooled&var-node=example-database-1",
			)
		})
	}
}
