//go:build e2e

package fit_test

import (
	"fmt"
	"testing"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

// Every pod here has room, so fit must pass exactly those that a server-side dry run does.
func TestTheGateRefusesWhatTheAPIServerDoes(t *testing.T) {
	c, program := cluster{testenv.StartControlPlane(t)}, testenv.Build(t, "capacity-exporter")
	c.Apply(t, "---"+sharedClasses)
	c.CreateNodes(t, fixture.Node("a", "", "cpu=4 memory=4Gi pods=10 a.io/gpu=1 hugepages-2Mi=8Mi", ""))
	pod := func(container, spec string) string {
		return "---\n{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: c, image: i, " +
			container + "}], " + spec + "}}"
	}
	deployment := func(kind, fields, selected, spec string) string {
		return fmt.Sprintf("---\n{apiVersion: apps/v1, kind: %s, metadata: {name: d}, spec: {%s selector: "+
			"{matchLabels: {app: %s}}, template: {metadata: {labels: {app: web}}, "+
			"spec: {containers: [{name: c, image: i}], %s}}}}", kind, fields, selected, spec)
	}
	check := func(manifest string, admitted bool) {
		t.Helper()
		testenv.Eventually(t, patience/8, func() error {
			server := c.TryKubectl(t, manifest, "create", "--dry-run=server", "-f", "-")
			if (server.ExitCode == 0) != admitted {
				return fmt.Errorf("%s: the API server says %s%s", manifest, server.Stdout, server.Stderr)
			}
			return nil
		})
		got := testenv.Run(t, manifest, program, "fit", "-f", "-", "--kubeconfig="+c.Kubeconfig)
		if (got.ExitCode == 0) != admitted {
			t.Errorf("%s: exit %d: %s%s", manifest, got.ExitCode, got.Stdout, got.Stderr)
		}
	}
	for manifest, admitted := range map[string]bool{
		pod("resources: {limits: {a.io/gpu: 1}}", ""):                                true,
		pod("resources: {requests: {a.io/gpu: 1}}", ""):                              false,
		pod("resources: {limits: {hugepages-2Mi: 2Mi}}", ""):                         false,
		pod("ports: [{containerPort: 1, hostPort: 2}]", "hostNetwork: true"):         false,
		pod("", "tolerations: [{key: a, operator: Exists, value: b}]"):               false,
		pod("", "tolerations: [{key: a, effect: NoSchedule, tolerationSeconds: 1}]"): false,
		pod("", "preemptionPolicy: Never"):                                           false,
		pod("", "priority: 5"):                                                       false,
		pod("", "priorityClassName: gold, priority: 200, preemptionPolicy: Never"):   true,
		pod("", "priorityClassName: gold, preemptionPolicy: PreemptLowerPriority"):   false,
		deployment("Deployment", "", "web", ""):                                      true,
		deployment("Deploymnet", "", "web", ""):                                      false,
		deployment("Deployment", "replica: 2,", "web", ""):                           false,
		deployment("Deployment", "", "db", ""):                                       false,
		deployment("Deployment", "", "web", "restartPolicy: Never"):                  false,
	} {
		check(manifest, admitted)
	}

	c.StartControllers(t, "resourcequota")
	c.Apply(t, "---\n{apiVersion: v1, kind: ResourceQuota, metadata: {name: q}, spec: {hard: {count/deployments.apps: 0}}}")
	check(deployment("Deployment", "", "web", ""), false)
}
