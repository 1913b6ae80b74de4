//go:build e2e

package fit_test

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

const chart = `---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: %d
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: main, image: example, resources: {limits: {cpu: 1}}}]}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec: {containers: [{name: main, image: example, resources: {requests: {cpu: 500m}}}]}
`

// Each of two nodes holds its agent and two web pods. The third is cordoned, which a DaemonSet tolerates.
func TestTheGatePassesWhatTheControllersThenPlace(t *testing.T) {
	c, program := cluster{testenv.StartControlPlane(t)}, testenv.Build(t, "capacity-exporter")
	c.StartScheduler(t)
	c.StartControllers(t, "deployment", "replicaset", "daemonset")
	for i := range 3 {
		node := fixture.Node(fmt.Sprint("node-", i), "", "cpu=2500m memory=4Gi pods=10", "")
		node.Spec.Unschedulable = i == 2
		c.CreateNodes(t, node)
	}
	dump := testenv.WriteFile(t, "dump.json", c.Kubectl(t, "get", "nodes,pods,resourcequotas,limitranges,priorityclasses,runtimeclasses", "-A", "-o", "json"))
	for _, source := range []string{"--kubeconfig=" + c.Kubeconfig, "--from-file=" + dump + " --accept=unread_kind"} {
		for replicas, want := range map[int]string{4: "0 Yes: room for 7 of 7 pods.", 5: "1 No: room for 7 of 8 pods."} {
			result := testenv.Run(t, fmt.Sprintf(chart, replicas), program, strings.Fields("fit -f - "+source)...)
			if got := fmt.Sprint(result.ExitCode, " ", result.Stdout); !strings.HasPrefix(got, want) {
				t.Errorf("%s: got %s%s, want %s", source, got, result.Stderr, want)
			}
		}
	}

	c.Apply(t, fmt.Sprintf(chart, 5))
	testenv.Eventually(t, patience, func() error {
		pods, bound := c.decided(t, "default", metav1.ListOptions{}), 0
		for _, pod := range pods {
			bound += min(len(pod.Spec.NodeName), 1)
		}
		if len(pods) != 8 || bound != 7 {
			return fmt.Errorf("%d of %d pods are bound", bound, len(pods))
		}
		return nil
	})
}
