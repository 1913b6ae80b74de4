package alerts

import (
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// linksFile is a rule file with the setting, which has these labels.
func linksFile(t *testing.T, labels string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "links.yaml")
	text := "groups: [{name: links, rules: [{record: 'capacity:alert_links:info', expr: vector(1), labels: {" + labels + "}}]}]"
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestLinks(t *testing.T) {
	const (
		runbook   = "https://git.example.com/runbooks/capacitynodememorypressure.md"
		dashboard = "http://example.com/grafana/d/capacity-node?var-cluster=a+%26+b&var-pool=unpooled&var-node=n1"
	)
	for name, test := range map[string]struct{ labels, runbook, dashboard string }{
		"both":             {"runbooks: 'https://git.example.com/runbooks', grafana: 'http://example.com/grafana'", runbook, dashboard},
		"trailing slashes": {"runbooks: 'https://git.example.com/runbooks/', grafana: 'http://example.com/grafana/'", runbook, dashboard},
		"only Grafana":     {"grafana: 'http://example.com/grafana'", "", dashboard},
		"no scheme":        {"runbooks: git.example.com/runbooks, grafana: /grafana", "", ""},
		"not set":          {},
	} {
		t.Run(name, func(t *testing.T) {
			var files []string
			if test.labels != "" {
				files = append(files, linksFile(t, test.labels))
			}
			p := newPrometheus(t, time.Minute, files...)
			p.run(16*time.Minute, target{"a & b", "a", pressed(t, corev1.NodeMemoryPressure)})
			p.expectFiring("CapacityNodeMemoryPressure cluster=a & b node=n1 pool=unpooled")
			for _, annotations := range p.firing() {
				if annotations.Get("runbook_url") != test.runbook ||
					annotations.Get("dashboard_url") != test.dashboard {
					t.Errorf("got %s, want the links %q and %q", annotations, test.runbook, test.dashboard)
				}
			}
		})
	}
}

func TestEachDashboardLinkNamesADashboardAndItsVariables(t *testing.T) {
	for _, rule := range alertingRules(t) {
		template := rule.Annotations["dashboard_url"]
		if template == "" {
			continue
		}
		link, err := url.Parse(regexp.MustCompile(`\{\{.*?\}\} ?`).ReplaceAllString(template, ""))
		must(t, err)
		uid := strings.TrimPrefix(link.Path, "d/")
		dashboard := read(t, "../dashboards/"+strings.TrimPrefix(uid, "capacity-")+".json")
		wanted := []string{`"uid": "` + uid + `"`}
		for key := range link.Query() {
			wanted = append(wanted, `"name": "`+strings.TrimPrefix(key, "var-")+`"`)
		}
		for _, want := range wanted {
			if !strings.Contains(dashboard, want) {
				t.Errorf("%s links to %s, which lacks %s", rule.Alert, uid, want)
			}
		}
	}
}
