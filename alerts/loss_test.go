package alerts

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/collector"
	"github.com/capacity-exporter/capacity-exporter/internal/app"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

func lossFaults(t *testing.T) []fault {
	// Each of three nodes of 10 cores, in zones of their own, has one pod. Each is a pool, so no pool could lose one.
	eachRequesting := func(cpu string) *collector.Snapshot {
		var c cluster
		for _, zone := range []string{"a", "b", "c"} {
			m := plain()
			m.labels = "agentpool=" + zone + " " + corev1.LabelTopologyZone + "=" + zone
			c = c.and(m.node(zone, light)...).and(fixture.OwnedBy("ReplicaSet", "web", fixture.Pod("shop/"+zone, zone, cpu, "")))
		}
		return c.snapshotWith(t, app.Options{LossLabels: []string{corev1.LabelTopologyZone}})
	}
	return []fault{{
		"no pod fits beside another", "CapacityLossLeavesPodsUnplaced label=topology.kubernetes.io/zone", time.Hour,
		"up to 1 of their pods would find no node.", eachRequesting("cpu=5001m"), eachRequesting("cpu=5"),
	}}
}
