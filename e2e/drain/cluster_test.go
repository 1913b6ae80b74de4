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

// cluster is a real control plane with some cases in it. The test stands in for their kubelets,
// and for the CSI driver that the real attach-detach controller asks.
type cluster struct {
	*testenv.ControlPlane
	cases []*seeded
	// silent names the nodes whose kubelets have stopped.
	silent    []string
	scheduler *testenv.Process
	// desired has, by namespace and name, how many pods each budget wants.
	desired map[[2]string]int
	// seen is what runUntil last read.
	seen world
}

func startCluster(t *testing.T, cases []*seeded) *cluster {
	c := &cluster{ControlPlane: testenv.StartControlPlane(t, "--default-unreachable-toleration-seconds=0"), cases: cases}
	c.Apply(t, priorityClasses)
	var manifests strings.Builder
	for _, one := range cases {
		c.CreateNodes(t, one.nodes...)
		c.CreatePods(t, one.pods...)
		for _, object := range one.objects {
			testenv.Must(t, json.NewEncoder(&manifests).Encode(object))
		}
	}
	c.TryKubectl(t, manifests.String(), "create", "--validate=false", "-f", "-").OK(t)
	c.scheduler = c.StartScheduler(t, "--config="+testenv.WriteFile(t, "scheduler.yaml", fmt.Sprintf(`
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
clientConnection: {kubeconfig: %q, qps: 500, burst: 500}
podMaxBackoffSeconds: 1`, c.Kubeconfig)))
	// No node sends heartbeats, so one is lost only when the test says so, and then without the usual brakes.
	c.StartControllersWith(t, []string{
		"--node-monitor-grace-period=1h", "--node-startup-grace-period=1h", "--node-monitor-period=500ms",
		"--node-eviction-rate=1000", "--secondary-node-eviction-rate=1000", "--large-cluster-size-threshold=0",
		"--resource-quota-sync-period=3s",
	}, "replicaset", "statefulset", "daemonset", "disruption", "nodelifecycle", "taint-eviction-controller",
		"job", "resourcequota", "persistentvolume-binder", "attachdetach")
	c.runUntil(t, 0, func(one *seeded, n census) bool {
		return n.agents == len(one.nodes) && one.missing(n) == len(n.onGoing) && n.inFlight+n.stuck == 0
	})
	testenv.Eventually(t, time.Minute, func() error { return c.checkPoliciesAreSeen(t) })
	return c
}

func (c *cluster) checkPoliciesAreSeen(t *testing.T) error {
	budgets, err := c.Client.PolicyV1().PodDisruptionBudgets("").List(t.Context(), metav1.ListOptions{})
	testenv.Must(t, err)
	c.desired = map[[2]string]int{}
	for _, budget := range budgets.Items {
		c.desired[[2]string{budget.Namespace, budget.Name}] = int(budget.Status.DesiredHealthy)
		at := slices.IndexFunc(c.cases, func(one *seeded) bool { return one.name == budget.Namespace })
		replicas := int32(c.cases[at].replicas[budget.Name])
		if budget.Status.ExpectedPods != replicas || budget.Status.CurrentHealthy != replicas {
			return fmt.Errorf("%s/%s has the status %+v", budget.Namespace, budget.Name, budget.Status)
		}
	}
	quotas, err := c.Client.CoreV1().ResourceQuotas("").List(t.Context(), metav1.ListOptions{})
	testenv.Must(t, err)
	for _, quota := range quotas.Items {
		if quota.Status.Used.Pods().IsZero() {
			return fmt.Errorf("%s/%s has the status %+v", quota.Namespace, quota.Name, quota.Status)
		}
	}
	return nil
}

// runUntil runs the kubelets until something holds of every case, and no pod has changed for so long.
func (c *cluster) runUntil(t *testing.T, calm time.Duration, holds func(*seeded, census) bool) map[*seeded]census {
	last, changed, counts := "", time.Now(), map[*seeded]census{}
	err := testenv.Within(5*time.Minute, func() error {
		var err error
		var versions strings.Builder
		w := c.look(t)
		c.seen = w
		for _, pod := range w.pods {
			versions.WriteString(pod.ResourceVersion + " ")
		}
		if versions.String() != last {
			last, changed = versions.String(), time.Now()
		}
		for _, one := range c.cases {
			if counts[one] = one.count(w); !holds(one, counts[one]) {
				err = errors.Join(err, fmt.Errorf("%s wants %v, and has %+v", one.name, one.replicas, counts[one]))
			}
		}
		c.standIn(t, w)
		if err == nil && time.Since(changed) < calm {
			return errors.New("the pods keep changing")
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return counts
}

// standIn attaches what the controller asks for, and starts the pods that have their volumes.
func (c *cluster) standIn(t *testing.T, w world) {
	for _, attachment := range w.attachments {
		if !attachment.Status.Attached {
			attachment.Status.Attached = true
			// One that has changed meanwhile is met again.
			_, _ = c.Client.StorageV1().VolumeAttachments().UpdateStatus(t.Context(), &attachment, metav1.UpdateOptions{})
		}
	}
	// The controller keeps a Terminating pod's disk attached only while its containers are last known to run.
	pods, running := slices.Clone(w.pods), corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}
	for i := range pods {
		pods[i].Status.ContainerStatuses = []corev1.ContainerStatus{{Name: pods[i].Spec.Containers[0].Name, State: running}}
	}
	c.ActAsKubelets(t.Context(), slices.DeleteFunc(pods, func(pod corev1.Pod) bool {
		return slices.Contains(c.silent, pod.Spec.NodeName) || pod.DeletionTimestamp == nil && !w.hasItsVolume(&pod)
	}))
}

// lose reports nodes as the node controller does when their heartbeats stop. It returns once the controller
// has tainted them.
func (c *cluster) lose(t *testing.T, nodes []string) {
	c.silent = append(c.silent, nodes...)
	const patch = `{"status": {"conditions": [{"type": "Ready", "status": "Unknown"}]}}`
	for _, node := range nodes {
		_, err := c.Client.CoreV1().Nodes().PatchStatus(t.Context(), node, []byte(patch))
		testenv.Must(t, err)
	}
	isUnreachable := func(taint corev1.Taint) bool { return taint.Key == corev1.TaintNodeUnreachable }
	for _, name := range nodes {
		testenv.Eventually(t, time.Minute, func() error {
			node, err := c.Client.CoreV1().Nodes().Get(t.Context(), name, metav1.GetOptions{})
			if err == nil && !slices.ContainsFunc(node.Spec.Taints, isUnreachable) {
				return fmt.Errorf("%s has no taint", name)
			}
			return err
		})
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
