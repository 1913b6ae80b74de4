//go:build bench

package bench

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

// oursWithEverything has every option on that costs memory, but --kubelet.configz: the nodes have no kubelets.
func oursWithEverything(b *testing.B) program {
	config := `version: 1
prices: {default: {perCoreHour: 0.03, perGiBHour: 0.004}}
idle: {selector: "app.kubernetes.io/name in (service-0, service-1, service-2)", hibernateAfter: 1d}
resourcePools:
- name: default
  default: true
  namespace: team-0
  classes:
`
	for i := range 20 {
		config += fmt.Sprintf("  - {name: class-%d, default: %t, cpu: %dm, memory: %dGi}\n", i, i == 0, 250*(i+1), i+1)
	}
	p := ours(
		"--config.file="+testenv.WriteFile(b, "config.yaml", config), "--web.enable-fit",
		"--group.label="+corev1.LabelTopologyZone, "--team.label="+teamLabel,
		"--collector.devices", "--web.enable-pod-names", "--loss.label="+corev1.LabelTopologyZone,
	)
	p.alsoVisit = []string{"/", "/api/v1/fit?cpu=2&memory=4Gi"}
	return p
}

// checkEverythingIsOn fails if an option has no series to show for it, or a source is down.
func (r *running) checkEverythingIsOn() {
	text := r.get("/metrics")
	families := []string{
		"group_requested", "team_requested", "pool_cost_per_hour", "class_fits", "idle_workloads", "pool_devices",
		"loss_unplaced_pods",
	}
	for _, family := range families {
		if !strings.Contains(text, "\ncapacity_"+family) {
			r.b.Errorf("with every option on, there is no capacity_%s", family)
		}
	}
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, "capacity_exporter_source_up") && strings.HasSuffix(line, " 0\n") {
			r.b.Errorf("with every option on: %s", line)
		}
	}
}
