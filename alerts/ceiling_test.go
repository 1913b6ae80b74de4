package alerts

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/capacity-exporter/capacity-exporter/collector"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

// tenCores is a machine of the NodePool batch.
func tenCores() machine {
	m := plain()
	m.labels = karpenter().labels
	return m
}

func limitedTo(cores int) kube.Object {
	return fixture.NodePool("batch", fmt.Sprintf("spec: {limits: {cpu: %d}}", cores))
}

func ceilingFaults(t *testing.T) []fault {
	const alert, wait = "CapacityPoolNearCeiling pool=batch resource=cpu", 30 * time.Minute
	under := func(nodes int, requests string, cores int) *collector.Snapshot {
		return tenCores().nodes(nodes, light, requesting(requests)).and(limitedTo(cores)).snapshot(t)
	}
	group := plain()
	group.labels = "hcloud/node-group=batch"
	full := group.nodes(2, light, requesting("cpu=9500m"))
	inGroup := func(most int, backoff string) *collector.Snapshot {
		return full.and(fixture.AutoscalerStatus(fixture.NodeGroup{Name: "batch", Nodes: 2, Max: most, Backoff: backoff})).snapshot(t)
	}
	small := tenCores()
	small.capacity += " cpu=1"
	mixed := func(cores int) *collector.Snapshot {
		return tenCores().nodes(5, light, requesting("cpu=9690m")).and(small.node("small", light)...).and(limitedTo(cores)).snapshot(t)
	}
	return []fault{
		{"no whole node fits under the limit", alert, wait,
			"91% of the allocatable cpu of pool batch is requested, or on nodes that take no pods. Nodes that its autoscaler can still add: 0.",
			under(2, "cpu=9100m", 29), under(2, "cpu=8900m", 29)},
		{"one more node", alert, wait, "can still add: 1.", under(2, "cpu=9500m", 39), under(2, "cpu=9500m", 40)},
		{"a large pool can add under a tenth", alert, wait, "can still add: 2.", under(21, "cpu=9500m", 230), under(21, "cpu=9500m", 240)},
		{"only small nodes fit under the limit", alert, wait, "can still add: 4.", mixed(55), mixed(60)},
		{"a node group at its maximum", alert, wait, "can still add: 0.", inGroup(2, ""), inGroup(4, "")},
		{"a node group in backoff", alert, wait, "can still add: 0.", inGroup(9, "QUOTA_EXCEEDED"), inGroup(9, "")},
		{"a pool at the config's maximum", alert, wait, "can still add: 0.",
			full.snapshotUnder(t, "nodePools: [{name: batch, maxNodes: 2}]"), full.snapshotUnder(t, "nodePools: [{name: batch, maxNodes: 4}]")},
	}
}

// The pool gains a node whenever it is 85% full, so its own ratio shows no trend.
func TestTheForecastOfAnAutoscaledPoolRunsToItsCeiling(t *testing.T) {
	const alert = "CapacityPoolRequestsFillingUp pool=batch resource=cpu"
	for limit, fires := range map[int]bool{105: true, 200: false} {
		p := newPrometheus(t, time.Hour)
		for p.elapsed <= 26*time.Hour {
			cores := 100 * steady(p.elapsed.Hours()/24)
			nodes := math.Ceil(cores / 8.5)
			c := tenCores().nodes(int(nodes), light, requesting(fmt.Sprintf("cpu=%.0fm", 1000*cores/nodes)))
			p.run(p.step, target{pod: "a", snapshot: c.and(limitedTo(limit)).snapshot(t)})
		}
		if !fires {
			p.expectFired()
			continue
		}
		p.expectFired(alert)
		// Ten whole nodes fit under the limit. 63 cores are taken after 26 hours, and 37 / 12 is 3.08.
		p.expectDescription(alert, "will fill pool batch in 3.1 days")
	}
}
