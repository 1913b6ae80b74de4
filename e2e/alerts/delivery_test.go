//go:build e2e

package alerts_test

import (
	"testing"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

func TestAnOverfullNodeIsDeliveredAndResolved(t *testing.T) {
	const name = "CapacityNodeRequestsOverAllocatable"
	plane := testenv.StartControlPlane(t)
	plane.CreateNodes(t, fixture.Node("worker", "", "cpu=4 memory=9Gi pods=110", "memory=8Gi"))
	plane.CreatePods(t, fixture.Pod("shop/modest", "worker", "cpu=1 memory=1Gi", ""))
	alertmanager, source := startAlertmanager(t), "--kubeconfig="+plane.Kubeconfig
	startPrometheus(t, alertmanager, startExporter(t, source), startExporter(t, source))

	plane.CreatePods(t, fixture.Pod("shop/greedy", "worker", "cpu=1 memory=9Gi", ""))
	firing := alertmanager.await(t, "firing", name, 1)
	expect(t, "the receiver", firing.Receiver, "ticket")
	expect(t, "the labels", firing.Alerts[0].Labels, map[string]string{
		"alertname": name,
		"severity":  "warning",
		"pool":      "unpooled",
		"node":      "worker",
		"resource":  "memory",
		"unit":      "byte",
	})
	annotations := firing.Alerts[0].Annotations
	expect(
		t,
		"the description",
		annotations["description"],
		"Requests for memory on node worker exceed allocatable by 2GiB. Allocatable shrank, or pods bypassed the scheduler. "+
			`First step: run "capacity-exporter explain worker" to see which.`,
	)
	expect(t, "the links without their setting", annotations["runbook_url"]+annotations["dashboard_url"], "")

	plane.DeletePod(t, "shop", "greedy")
	expect(
		t,
		"the resolved labels",
		alertmanager.await(t, "resolved", name, 1).Alerts[0].Labels,
		firing.Alerts[0].Labels,
	)
}
