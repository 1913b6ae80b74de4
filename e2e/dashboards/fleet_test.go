//go:build e2e

package dashboards_test

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

// fleetNodes is a pool of four, each with a pod that requests some of its four cores.
func fleetNodes(cores, condition string) string {
	var dump strings.Builder
	for i := range 4 {
		fmt.Fprintf(&dump, `---
{apiVersion: v1, kind: Node, metadata: {name: n%[1]d}, status: {conditions: [{type: Ready, status: "True"}, %[3]s],
  capacity: {cpu: "4", memory: 8Gi, pods: "110"}, allocatable: {cpu: "4", memory: 8Gi, pods: "110"}}}
---
{apiVersion: v1, kind: Pod, metadata: {namespace: shop, name: web-%[1]d}, status: {phase: Running}, spec: {nodeName: n%[1]d,
  containers: [{name: web, resources: {requests: {cpu: "%[2]s", memory: 1Gi}}}]}}
`, i, cores, condition)
	}
	return dump.String()
}

const (
	spentQuota = `---
{apiVersion: v1, kind: ResourceQuota, metadata: {namespace: shop, name: all}, status: {hard: {pods: "4"}, used: {pods: "4"}}}`
	oldPendingPod = `---
{apiVersion: v1, kind: Pod, metadata: {namespace: shop, name: late, creationTimestamp: "2026-01-01T00:00:00Z"},
  spec: {containers: [{name: web}]}, status: {conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}}`
)

func TestTheFleetHasARowForEachOfFiftyClusters(t *testing.T) {
	serve := func(dump, pool string) string {
		config := testenv.WriteFile(t, "config.yaml", "{version: 1, nodePools: [{name: unpooled, "+pool+"}]}")
		return startExporter(t, "--config.file="+config, "--from-file="+testenv.WriteFile(t, "dump.yaml", dump))
	}
	const fixed = "autoscaled: false"
	fine, stopped := serve(fleetNodes("1", ""), fixed), time.Now().Add(-2*day)
	worstFirst := []struct{ cluster, address, finding string }{
		{east, serve(fleetNodes("1", `{type: MemoryPressure, status: "True"}`), fixed), "A node is under memory pressure"},
		{"gone", serveHistory(t, stopped,
			past{"capacity_exporter_build_info", time.Hour, growing(1, 0)},
			past{`capacity_exporter_source_last_success_timestamp_seconds{source="nodes"}`, 0, growing(float64(stopped.Unix()), 0)},
		), "Stopped reporting"},
		{"blind", serveHistory(t, time.Now(),
			past{"capacity_exporter_build_info", 0, growing(1, 0)},
			past{`capacity_exporter_source_up{source="pods"}`, 0, growing(0, 0)},
		), "The exporter cannot read the cluster"},
		{"disk", serve(fleetNodes("1", `{type: DiskPressure, status: "True"}`), fixed), "A node is evicting pods, or close to it"},
		{"waiting", serve(fleetNodes("1", "")+oldPendingPod, fixed), "Pods find no node"},
		{"quota", serve(fleetNodes("1", "")+spentQuota, fixed), "A quota is nearly spent"},
		{"ceiling", serve(fleetNodes("3.8", ""), "maxNodes: 5"), "A pool is near its ceiling"},
		{"full", serve(fleetNodes("3.8", ""), fixed), "A pool is nearly full"},
		{"lumpy", serve(fleetNodes("2.1", ""), fixed), "A pool has no room to lose a node"},
		{"", fine, "Fine"},
		{"growing", serve(fleetNodes("3.8", ""), "maxNodes: 9"), "Fine"},
	}
	clusters, findings, order := map[string][]string{}, words{}, []string{}
	for _, c := range worstFirst {
		row := cmp.Or(c.cluster, "(no cluster label)")
		clusters[c.cluster], findings[row+": Worst finding"], order = []string{c.address}, c.finding, append(order, row)
	}
	for len(clusters) < 50 {
		clusters[fmt.Sprint("prod-", len(clusters))] = []string{fine, fine}
	}
	v := open(t, startPrometheus(t, clusters), "fleet", time.Now().Add(time.Second), nil)

	const table = "Every cluster"
	v.expectData(t)
	v.expectStats(t, numbers{"Clusters": 50, "Critical": 1, "Not reporting": 2, "With a warning": 6})
	v.expectRows(t, table, order...)
	v.expectWords(t, table, findings)
	v.expectNumbers(t, table, numbers{
		"prod-20: Nodes": 4, "prod-20: CPU requested": 0.25, "prod-20: Memory requested": 0.125, "prod-20: Unschedulable": 0,
		"full: Fullest pool": 0.95, "disk: At risk": 4, "waiting: Unschedulable": 1,
	})
	shown := v.read(t, v.panel(t, table))
	if age := shown.Numbers["gone: Last read"]; len(shown.Rows) != 50 || math.Abs(age-2*day.Seconds()) > 600 {
		t.Errorf("there are %d rows, and the stopped cluster was last read %g s ago", len(shown.Rows), age)
	}
}
