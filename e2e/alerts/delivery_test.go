//go:build e2e

package alerts_test

import (
	"testing"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

func TestOvercommitIsDeliveredAndResolved(t *testing.T) {
	const name = "CapacityNodeMemoryLimitsOvercommitted"
	plane := testenv.StartControlPlane(t)
	plane.CreateNodes(t, fixture.Node("worker", "", "cpu=4 memory=9Gi pods=110", "memory=8Gi"))
	plane.CreatePods(t, fixture.Pod("shop/modest", "worker", "cpu=1 memory=1Gi", "memory=4Gi"))
	alertmanager, source := startAlertmanager(t), "--kubeconfig="+plane.Kubeconfig
	startPrometheus(t, alertmanager, startExporter(t, source), startExporter(t, source))

	plane.CreatePods(t, fixture.Pod("shop/greedy", "worker", "cpu=1 memory=1Gi", "memory=16Gi"))
	firing := alertmanager.await(t, "firing", name, 1)
	expect(t, "the receiver", firing.Receiver, "ticket")
	expect(t, "the labels", firing.Alerts[0].Labels, map[string]string{"alertname": name, "severity": "warning", "pool": "unpooled", "node": "worker"})
	expect(t, "the description", firing.Alerts[0].Annotations["description"],
		"Memory limits on node worker add up to 250% of allocatable. If its pods grow towards their limits together, some will be evicted or killed.")

	plane.DeletePod(t, "shop", "greedy")
	expect(t, "the resolved labels", alertmanager.await(t, "resolved", name, 1).Alerts[0].Labels, firing.Alerts[0].Labels)
}
