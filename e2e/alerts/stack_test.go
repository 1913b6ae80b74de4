//go:build e2e

// Package alerts_test runs the shipped rules and the Alertmanager example on the real servers.
package alerts_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

const patience = 2 * time.Minute

// shipped reads a file of the checkout.
func shipped(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(testenv.Root(), path))
	testenv.Must(t, err)
	return string(data)
}

// hurried cuts the waits of a rule file or an Alertmanager configuration to seconds.
func hurried(text string) string {
	text = strings.ReplaceAll(text, "[45m:1m]", "[45s:1s]")
	return regexp.MustCompile(`(?m)^( +(?:for|group_wait|group_interval)): \w+$`).ReplaceAllString(text, "$1: 1s")
}

func startExporter(t *testing.T, source string) (address string) {
	t.Helper()
	address = testenv.FreeAddress(t)
	testenv.Start(t, testenv.Build(t, "capacity-exporter"), source, "--web.listen-address="+address)
	testenv.WaitForURL(t, "http://"+address+"/-/ready")
	return address
}

func startPrometheus(t *testing.T, alertmanager *alertmanager, exporters ...string) *testenv.Prometheus {
	t.Helper()
	return startPrometheusWith(t, []string{shipped(t, "alerts/rules.yaml")}, alertmanager, exporters...)
}

func startPrometheusWith(
	t *testing.T,
	ruleFiles []string,
	alertmanager *alertmanager,
	exporters ...string,
) *testenv.Prometheus {
	t.Helper()
	var paths []string
	for _, text := range ruleFiles {
		paths = append(paths, testenv.WriteFile(t, "rules.yaml", hurried(text)))
	}
	return testenv.StartPrometheus(t, fmt.Sprintf(`global: {scrape_interval: 3s, evaluation_interval: 1s}
rule_files: ["%s"]
alerting: {alertmanagers: [{static_configs: [{targets: [%q]}]}]}
scrape_configs: [{job_name: capacity-exporter, honor_labels: true, static_configs: [{targets: ["%s"]}]}]
`, strings.Join(paths, `", "`), alertmanager.address, strings.Join(exporters, `", "`)),
		t.TempDir(), "--rules.alert.resend-delay=5s")
}

// notification is what a webhook is sent.
type notification struct {
	Receiver, Status string
	Alerts           []alert
}

type alert struct {
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

// alertmanager runs the example, with a webhook on the receivers page and ticket.
type alertmanager struct {
	address string

	mu   sync.Mutex
	sent []notification
}

func startAlertmanager(t *testing.T) *alertmanager {
	t.Helper()
	return startAlertmanagerWith(t, shipped(t, "alerts/alertmanager.yaml"))
}

func startAlertmanagerWith(t *testing.T, configuration string) *alertmanager {
	t.Helper()
	a := &alertmanager{address: testenv.FreeAddress(t)}
	webhook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var n notification
		if err := json.NewDecoder(r.Body).Decode(&n); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		a.mu.Lock()
		defer a.mu.Unlock()
		a.sent = append(a.sent, n)
	}))
	t.Cleanup(webhook.Close)
	config := regexp.MustCompile(`(?m)^  - name: (page|ticket)$`).
		ReplaceAllString(hurried(configuration),
			fmt.Sprintf("$0\n    webhook_configs: [{url: %q, send_resolved: true}]", webhook.URL))
	testenv.Start(
		t,
		testenv.Tool(t, "alertmanager"),
		"--config.file="+testenv.WriteFile(t, "alertmanager.yaml", config),
		"--storage.path="+t.TempDir(),
		"--web.listen-address="+a.address,
		"--cluster.listen-address=",
	)
	testenv.WaitForURL(t, "http://"+a.address+"/-/ready")
	return a
}

// await returns the first notification in this status whose alerts have this name and are so many.
func (a *alertmanager) await(t *testing.T, status, name string, alerts int) (found notification) {
	t.Helper()
	testenv.Eventually(t, patience, func() error {
		a.mu.Lock()
		defer a.mu.Unlock()
		for _, found = range a.sent {
			if found.Status == status && len(found.Alerts) == alerts && found.Alerts[0].Labels["alertname"] == name {
				return nil
			}
		}
		return fmt.Errorf("no %s notification of %d %s among %+v", status, alerts, name, a.sent)
	})
	return found
}

// awaitSet waits until list gives these strings, in any order.
func awaitSet(t *testing.T, want []string, list func() ([]string, error)) {
	t.Helper()
	slices.Sort(want)
	testenv.Eventually(t, patience, func() error {
		got, err := list()
		slices.Sort(got)
		if diff := cmp.Diff(want, got); err == nil && diff != "" {
			return fmt.Errorf("-want +got:\n%s", diff)
		}
		return err
	})
}

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
