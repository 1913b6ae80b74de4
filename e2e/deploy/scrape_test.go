//go:build e2e

package deploy_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

func startDemo(t *testing.T, args ...string) (address string) {
	t.Helper()
	address = testenv.FreeAddress(t)
	testenv.Start(t, testenv.Build(t, name), append(args, "--web.listen-address="+address)...)
	return address
}

// expectOurLabels runs Prometheus on a configuration, and checks that its one target adds only job and instance.
func expectOurLabels(t *testing.T, config, exporter string) *testenv.Prometheus {
	t.Helper()
	prometheus := testenv.StartPrometheus(t, strings.ReplaceAll(config, "rules.yaml", inCheckout("alerts/rules.yaml")), t.TempDir())
	target := fmt.Sprintf(`instance=%q, job="capacity-exporter"`, exporter)
	for query, want := range map[string]string{
		`up`: `up{` + target + `}`,
		`capacity_node_schedulable{node="example-gpu-1"}`:     `capacity_node_schedulable{` + target + `, node="example-gpu-1", pool="gpu"}`,
		`capacity_pending_pods{namespace="ml",reason!="new"}`: `capacity_pending_pods{` + target + `, namespace="ml", reason="unschedulable"}`,
	} {
		testenv.Eventually(t, 2*time.Minute, func() error {
			got, err := prometheus.Query(query)
			if err == nil && (len(got) != 1 || got[0].Metric.String() != want) {
				return fmt.Errorf("got %s, want %s", got, want)
			}
			return err
		})
	}
	return prometheus
}

type serviceMonitor struct {
	Spec struct {
		JobLabel  string               `json:"jobLabel"`
		Selector  metav1.LabelSelector `json:"selector"`
		Endpoints []struct {
			Port        string              `json:"port"`
			HonorLabels bool                `json:"honorLabels"`
			Relabelings []map[string]string `json:"relabelings"`
		} `json:"endpoints"`
	} `json:"spec"`
}

func TestTheServiceMonitorKeepsOurLabels(t *testing.T) {
	t.Parallel()
	dir := withComponents(t, "prometheus-operator", "observer")
	monitor := render[serviceMonitor](t, dir, "ServiceMonitor")[0].Spec
	endpoint, services := monitor.Endpoints[0], render[corev1.Service](t, dir, "Service")
	selector, err := metav1.LabelSelectorAsSelector(&monitor.Selector)
	testenv.Must(t, err)
	for _, service := range services {
		expect(t, "whether it selects "+service.Name, selector.Matches(labels.Set(service.Labels)), true)
		expect(t, "the port of "+service.Name, service.Spec.Ports[0].Name, endpoint.Port)
	}
	relabelings, err := json.Marshal(endpoint.Relabelings)
	testenv.Must(t, err)
	// The target has the labels that the operator attaches.
	exporter := startDemo(t, "--demo")
	expectOurLabels(t, fmt.Sprintf(`scrape_configs:
  - job_name: %s
    scrape_interval: 3s
    honor_labels: %t
    relabel_configs: %s
    static_configs:
      - targets: [%q]
        labels: {namespace: capacity-exporter, pod: p, container: exporter, service: capacity-exporter, endpoint: metrics}
`, services[0].Labels[monitor.JobLabel], endpoint.HonorLabels, relabelings, exporter), exporter)
}

func TestTheDocumentedScrapeConfig(t *testing.T) {
	t.Parallel()
	exporter := startDemo(t, "--demo")
	discovered := fmt.Sprintf(`static_configs:
      - {targets: [%q], labels: {__meta_kubernetes_pod_label_app_kubernetes_io_name: capacity-exporter}}
      - {targets: [%q], labels: {__meta_kubernetes_pod_label_app_kubernetes_io_name: capacity-observer}}`, exporter, testenv.FreeAddress(t))
	config := regexp.MustCompile(`kubernetes_sd_configs:\n.*`).ReplaceAllLiteralString(documented(t, "scrape_configs"), discovered)
	expectOurLabels(t, "global: {scrape_interval: 3s}\n"+config, exporter)
}
