//go:build e2e

package drain_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

// quiet is longer than kubectl's 5 s between tries of an eviction. A case has stuck once nothing changes for so long.
const quiet = 7 * time.Second

// cluster is a real control plane with some cases in it. The test stands in for their kubelets.
type cluster struct {
	*testenv.ControlPlane
	cases []*seeded
	// silent names the nodes whose kubelets have stopped.
	silent []string
}

func startCluster(t *testing.T, cases []*seeded) *cluster {
	c := &cluster{ControlPlane: testenv.StartControlPlane(t, "--default-unreachable-toleration-seconds=0"), cases: cases}
	c.Apply(t, "---\n{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 1000}")
	var manifests strings.Builder
	for _, one := range cases {
		c.CreateNodes(t, one.nodes...)
		c.CreatePods(t, one.pods...)
		for _, object := range one.objects {
			testenv.Must(t, json.NewEncoder(&manifests).Encode(object))
		}
	}
	c.TryKubectl(t, manifests.String(), "create", "--validate=false", "-f", "-").OK(t)
	c.StartScheduler(t, "--config="+testenv.WriteFile(t, "scheduler.yaml", fmt.Sprintf(`
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
clientConnection: {kubeconfig: %q, qps: 500, burst: 500}
podMaxBackoffSeconds: 1`, c.Kubeconfig)))
	// No node sends heartbeats, so one is lost only when the test says so, and then without the usual brakes.
	c.StartControllersWith(t, []string{
		"--node-monitor-grace-period=1h", "--node-startup-grace-period=1h", "--node-monitor-period=500ms",
		"--node-eviction-rate=1000", "--secondary-node-eviction-rate=1000", "--large-cluster-size-threshold=0",
	}, "replicaset", "statefulset", "daemonset", "disruption", "nodelifecycle", "taint-eviction-controller")
	c.runUntil(t, 0, func(one *seeded, n census) bool {
		return n.agents == len(one.nodes) && one.missing(n) == len(n.onGoing) && n.inFlight+n.unschedulable == 0
	})
	testenv.Eventually(t, time.Minute, func() error { return c.checkBudgetsAreSeen(t) })
	return c
}

func (c *cluster) checkBudgetsAreSeen(t *testing.T) error {
	budgets, err := c.Client.PolicyV1().PodDisruptionBudgets("").List(t.Context(), metav1.ListOptions{})
	testenv.Must(t, err)
	for _, budget := range budgets.Items {
		at := slices.IndexFunc(c.cases, func(one *seeded) bool { return one.name == budget.Namespace })
		replicas := int32(c.cases[at].replicas[budget.Name])
		if budget.Status.ExpectedPods != replicas || budget.Status.CurrentHealthy != replicas {
			return fmt.Errorf("%s/%s has the status %+v", budget.Namespace, budget.Name, budget.Status)
		}
	}
	return nil
}

// runUntil runs the kubelets until something holds of every case, and no pod has changed for so long.
func (c *cluster) runUntil(t *testing.T, calm time.Duration, holds func(*seeded, census) bool) map[*seeded]census {
	last, changed, counts := "", time.Now(), map[*seeded]census{}
	err := testenv.Within(2*time.Minute, func() error {
		list, err := c.Client.CoreV1().Pods("").List(t.Context(), metav1.ListOptions{})
		testenv.Must(t, err)
		var versions strings.Builder
		for _, pod := range list.Items {
			versions.WriteString(pod.ResourceVersion + " ")
		}
		if versions.String() != last {
			last, changed = versions.String(), time.Now()
		}
		for _, one := range c.cases {
			if counts[one] = one.count(list.Items); !holds(one, counts[one]) {
				err = errors.Join(err, fmt.Errorf("%s wants %v, and has %+v", one.name, one.replicas, counts[one]))
			}
		}
		isSilent := func(pod corev1.Pod) bool { return slices.Contains(c.silent, pod.Spec.NodeName) }
		c.ActAsKubelets(t.Context(), slices.DeleteFunc(list.Items, isSilent))
		if err == nil && time.Since(changed) < calm {
			return errors.New("the pods keep changing")
		}
		return err
	})
	if err != nil {
		t.Error(err)
	}
	return counts
}

// lose reports nodes as the node controller does when their heartbeats stop. The controller then taints them.
func (c *cluster) lose(t *testing.T, nodes []string) {
	c.silent = append(c.silent, nodes...)
	const patch = `{"status": {"conditions": [{"type": "Ready", "status": "Unknown"}]}}`
	for _, node := range nodes {
		_, err := c.Client.CoreV1().Nodes().PatchStatus(t.Context(), node, []byte(patch))
		testenv.Must(t, err)
	}
}

// deleteLostNodes also removes their pods, which the pod garbage collector would do a minute later.
func (c *cluster) deleteLostNodes(t *testing.T) {
	for _, node := range c.silent {
		testenv.Must(t, c.Client.CoreV1().Nodes().Delete(t.Context(), node, metav1.DeleteOptions{}))
	}
	pods, err := c.Client.CoreV1().Pods("").List(t.Context(), metav1.ListOptions{})
	testenv.Must(t, err)
	for _, pod := range pods.Items {
		if slices.Contains(c.silent, pod.Spec.NodeName) {
			c.DeletePod(t, pod.Namespace, pod.Name)
		}
	}
}
