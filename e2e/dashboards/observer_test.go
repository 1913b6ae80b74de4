//go:build e2e

package dashboards_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

func indicant(name, unit, query string) string {
	return fmt.Sprintf(`
---
apiVersion: arbiter.k8s.com.cn/v1alpha1
kind: ObservabilityIndicant
metadata: {namespace: default, name: %s}
spec:
  source: prometheus
  targetRef: {group: "", version: v1, kind: Node, name: node-1}
  metric: {metricIntervalSeconds: 5, timeRangeSeconds: 0, historyLimit: 3,
    metrics: {load: {unit: %s, query: %q}}}`, name, unit, query)
}

// Two replicas of the real observer serve two indicants that work, and one whose query finds nothing.
func TestObserverBoard(t *testing.T) {
	observer, cluster := testenv.Build(t, "capacity-observer"), testenv.StartControlPlane(t)
	cluster.Kubectl(
		t,
		"apply",
		"-f",
		filepath.Join(testenv.Root(), "deploy", "kustomize", "components", "observer", "crd.yaml"),
	)
	cluster.CreateNodes(t, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "node-1"}})
	indicants := indicant("works", "m", "vector(42)") + indicant("weighs", "byte", "vector(4096)") +
		indicant("fails", "m", "no_such_metric")
	testenv.Eventually(t, patience, func() error {
		if result := cluster.TryKubectl(t, indicants, "apply", "-f", "-"); result.ExitCode != 0 {
			return errors.New(result.Stderr)
		}
		return nil
	})

	// A path under t.TempDir can be too long for a socket.
	dir, err := os.MkdirTemp("", "obi")
	testenv.Must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	socket, replicas := filepath.Join(dir, "plugin.sock"), []string{testenv.FreeAddress(t), testenv.FreeAddress(t)}
	testenv.Start(
		t,
		observer,
		"plugin",
		"prometheus",
		"--endpoint="+socket,
		"--prometheus.url="+startPrometheus(t, nil).URL,
	)
	for _, address := range replicas {
		testenv.Start(
			t,
			observer,
			"run",
			"--kubeconfig="+cluster.Kubeconfig,
			"--leader-elect.namespace=default",
			"--leader-elect.lease-duration=2m",
			"--endpoint="+socket,
			"--web.listen-address="+address,
		)
	}
	prometheus := startPrometheus(t, map[string][]string{"": replicas, east: replicas})
	await(t, prometheus, `rate(capacity_observer_fetches_total{reason=~"Fetched|EmptyResult"}[1m]) > 0`, 4)
	await(t, prometheus, `rate(capacity_observer_tick_duration_seconds_count[1m]) > 0`, 2)
	await(t, prometheus, `capacity_observer_value`, 4)
	await(t, prometheus, `capacity_observer_plugin_up == 1`, 4)

	at := time.Now()
	for _, name := range []string{"", east} {
		v := open(t, prometheus, "observer", at, choices{"cluster": {name}})
		expect(t, "variables", v.options, choices{"cluster": {east}, "namespace": {"default"}})
		v.expectData(t)
		v.expectWords(t, "Leader", words{"": "elected"})
		v.expectStats(t, numbers{"Ready": 2, "Not ready": 1})
		v.expectWords(
			t,
			"Indicants",
			words{
				"default works prometheus Fetched: Ready":     "yes",
				"default fails prometheus EmptyResult: Ready": "no",
			},
		)
		v.expectAll(t, "Plugins", numbers{socket + ": State": 1})
		v.expectAll(t, "Newest records", numbers{
			"default works load node-1 m: Number": 42, "default weighs load node-1 byte: Bytes": 4096,
		})
	}
}
