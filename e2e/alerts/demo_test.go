//go:build e2e

package alerts_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

// The unit tests use the engine of Prometheus 3; this runs every rule and template on Prometheus 2.
func TestRulesOnTheDemo(t *testing.T) {
	prometheus := startPrometheus(t, startAlertmanager(t), startExporter(t, "--demo"))

	// Each alert is one of the demo's faults. The figures are worked out from its objects.
	says := map[string]string{
		"CapacityNodeRequestsOverAllocatable example-gpu-2":   "nvidia.com/gpu on node example-gpu-2 exceed allocatable by 1.",
		"CapacityNodeMemoryNearEviction example-general-3":    "at most 178.7MiB", // 7658196Ki - 7200Mi - 100Mi
		"CapacityNodeMemoryNearEviction example-database-1":   "had no memory left",
		"CapacityNodeMemoryPressure example-database-1":       "uses 93.08% of its memory", // 61004Mi / 64Gi
		"CapacityNodeSystemOverReservation example-general-3": "126.7%",                    // (7200 - 5000) / 1736
		"CapacityPoolReservationDrift general":                "the difference is 512MiB",
		"CapacityPoolReservationDrift legacy":                 "holds back more memory",
		"CapacityClassDoesNotFit standard":                    "It is limited by quota.", // 2 cores, and 1 left
		"CapacityClassDoesNotFitInfo large":                   "unknown whether an autoscaler would add a node",
		"CapacityPoolCannotLoseNodeInfo general":              "no other node would have enough free memory",
		"CapacityPoolCannotLoseNodeInfo gpu":                  "104.6%",                              // 192Gi / 183.6Gi
		"CapacityPoolCannotLoseNodeInfo notebooks":            "101.7%",                              // 29Gi / 28.5Gi
		"CapacityPoolCannotLoseNodeInfo small":                "139.3%",                              // 1170m / 840m
		"CapacityQuotaNearlySpent resource-pool-research":     "94.12% of the requests.memory",       // 16Gi / 17Gi
		"CapacityIdleWorkloadsOverdue hibernate":              "1 workload of resource pool default", // coursework
		"CapacityIdleWorkloadsOverdue delete":                 "1 workload of resource pool default", // thesis-draft
		// Of zone-a's pods: the 6 notebooks, web-1 for its spread, and the second of etl, as legacy-1 holds only one.
		"CapacityLossLeavesPodsUnplaced topology.kubernetes.io/zone": "up to 8 of their pods",
	}
	awaitSet(t, slices.Collect(maps.Keys(says)), func() (firing []string, err error) {
		alerts, err := prometheus.API.Alerts(t.Context())
		for _, alert := range alerts.Alerts {
			name, labels := string(alert.Labels["alertname"]), alert.Labels
			// The demo's clock is fixed, so the age of its pending pod depends on ours.
			if alert.State != promv1.AlertStateFiring || name == "CapacityPodsUnschedulable" {
				continue
			}
			id := name + " " + string(cmp.Or(labels["node"], labels["pool"], labels["class"], labels["resourcequota"], labels["action"], labels["label"]))
			if description := string(alert.Annotations["description"]); !strings.Contains(description, says[id]) {
				id = fmt.Sprintf("%s, which says %q", id, description)
			}
			firing = append(firing, id)
		}
		return firing, err
	})

	rules, err := prometheus.API.Rules(t.Context(), nil)
	testenv.Must(t, err)
	for _, group := range rules.Groups {
		for _, rule := range group.Rules {
			if alerting, ok := rule.(promv1.AlertingRule); ok {
				expect(t, "the error of "+alerting.Name, alerting.LastError, "")
			}
		}
	}
	// database-1 is the only unpooled node, and its pods request 8100m of 15 cores.
	taken, err := prometheus.Query(`round(1000 * pool:capacity_fixed_taken:ratio{pool="unpooled", resource="cpu"}) == 540`)
	testenv.Must(t, err)
	expect(t, "the recorded series at 54%", len(taken), 1)
}
