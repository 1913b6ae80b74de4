//go:build e2e

// Package quotas tests resource pools, reloads and idle workloads against a real API
// server, controller manager, scheduler and metrics-server.
package quotas

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

// patience only ends a test that hangs.
const patience = 2 * time.Minute

func binary(t *testing.T) string { return testenv.Build(t, "capacity-exporter") }

// deployedAccount gives a kubeconfig with the rights of the kustomize base, and no more.
func deployedAccount(t *testing.T, plane *testenv.ControlPlane) string {
	t.Helper()
	for _, name := range []string{"namespace.yaml", "rbac.yaml"} {
		plane.Kubectl(t, "apply", "-f", filepath.Join(testenv.Root(), "deploy", "kustomize", "base", name))
	}
	return plane.KubeconfigFor(t, plane.Token(t, "capacity-exporter", "capacity-exporter"))
}

type exporter struct {
	*testenv.Process
	url, configFile string
}

func serve(t *testing.T, kubeconfig, configuration string, flags ...string) *exporter {
	t.Helper()
	address := testenv.FreeAddress(t)
	e := &exporter{url: "http://" + address, configFile: testenv.WriteFile(t, "config.yaml", configuration)}
	e.Process = testenv.Start(t, binary(t), append([]string{
		"--kubeconfig=" + kubeconfig, "--config.file=" + e.configFile, "--web.listen-address=" + address, "--watch.timeout=3s", "--usage.interval=1s",
	}, flags...)...)
	testenv.WaitForURL(t, e.url+"/-/ready")
	return e
}

// configure replaces the file in one step, so that it is never read half written.
func (e *exporter) configure(t *testing.T, configuration string) {
	t.Helper()
	testenv.Must(t, os.WriteFile(e.configFile+".new", []byte(configuration), 0o600))
	testenv.Must(t, os.Rename(e.configFile+".new", e.configFile))
}

// series maps a series, as /metrics writes it but without capacity_, to its value.
type series map[string]float64

func (e *exporter) scrape(t *testing.T) series {
	t.Helper()
	text, err := testenv.Get(e.url + "/metrics")
	testenv.Must(t, err)
	scraped := series{}
	for line := range strings.Lines(text) {
		if line, ours := strings.CutPrefix(strings.TrimSpace(line), "capacity_"); ours {
			at := strings.LastIndexByte(line, ' ')
			scraped[line[:at]], err = strconv.ParseFloat(line[at+1:], 64)
			testenv.Must(t, err)
		}
	}
	return scraped
}

// until returns the first scrape that has the wanted values, and no series that begins with one of absent.
func (e *exporter) until(t *testing.T, want series, absent ...string) (got series) {
	t.Helper()
	testenv.Eventually(t, patience, func() (err error) {
		got = e.scrape(t)
		for name, value := range want {
			if found, present := got[name]; !present || found != value {
				err = errors.Join(err, fmt.Errorf("%s is %v (present: %t), want %v", name, found, present, value))
			}
		}
		for name := range got {
			for _, prefix := range absent {
				if strings.HasPrefix(name, prefix) {
					err = errors.Join(err, fmt.Errorf("%s is present", name))
				}
			}
		}
		return err
	})
	return got
}

func fits(pool, class string) string {
	return fmt.Sprintf("class_fits{class=%q,resource_pool=%q}", class, pool)
}

func sourceUp(name string) string { return fmt.Sprintf("exporter_source_up{source=%q}", name) }

// example is the one YAML block of a page of the docs that holds this text.
func example(t *testing.T, page, text string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", page))
	testenv.Must(t, err)
	for _, rest := range strings.Split(string(data), "```yaml\n")[1:] {
		if block, _, _ := strings.Cut(rest, "```"); strings.Contains(block, text) {
			return block
		}
	}
	t.Fatalf("%s has no example with %q", page, text)
	return ""
}
