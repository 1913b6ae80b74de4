//go:build e2e

package quotas

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

const (
	teamPools = `version: 1
resourcePools:
- {name: shared, default: true, classes: [{name: any, cpu: 1, memory: 1Gi}]}
- name: team
  namespace: notebooks
  quota: {cpu: 2, memory: 10Gi}
  classes:
  - {name: a, default: true, cpu: 1, memory: 3Gi}
  - {name: b, cpu: 0.5, memory: 2Gi}
`
	classA, classB = "cpu=1 memory=3Gi", "cpu=500m memory=2Gi"

	enforced   = `resource_pool_quota_enforced{resource_pool="team"}`
	cpuLine    = `{namespace="notebooks",resource="requests.cpu",resourcequota="resource-pool-team",unit="core"}`
	memoryLine = `{namespace="notebooks",resource="requests.memory",resourcequota="resource-pool-team",unit="byte"}`
)

// team starts pods in the resource pool of that name.
type team struct {
	*testenv.ControlPlane
	*exporter
	controller *testenv.Process
	started    int
}

// recount runs the quota controller until the exporter shows its figures. It must not run while pods are
// created: it counts from a cache, and can overwrite what admission has just charged with less.
func (c *team) recount(t *testing.T, want series, absent ...string) {
	t.Helper()
	if c.controller == nil {
		c.controller = c.StartControllers(t, "resourcequota")
	} else {
		c.controller.Restart()
	}
	c.until(t, want, absent...)
	c.controller.Kill()
}

func (c *team) create(t *testing.T, requests, priorityClass string) error {
	c.started++
	pod := fixture.Pod(fmt.Sprint("notebooks/pod-", c.started), "", requests, "")
	pod.Spec.PriorityClassName = priorityClass
	_, err := c.Client.CoreV1().Pods(pod.Namespace).Create(t.Context(), pod, metav1.CreateOptions{})
	return err
}

// start tries again, for admission reads quotas from a cache too.
func (c *team) start(t *testing.T, requests string) {
	t.Helper()
	testenv.Eventually(t, patience, func() error { return c.create(t, requests, "resource-pool-team") })
}

// admitsExactly creates this many pods, sees the next refused by the quota, and waits for the scheduler to bind them.
func (c *team) admitsExactly(t *testing.T, count int, requests string) {
	t.Helper()
	for range count {
		c.start(t, requests)
	}
	if err := c.create(t, requests, "resource-pool-team"); !apierrors.IsForbidden(err) || !strings.Contains(err.Error(), "exceeded quota: resource-pool-team") {
		t.Fatalf("pod %d of %s: %v", count+1, requests, err)
	}
	testenv.Eventually(t, patience, func() error {
		if waiting := c.Kubectl(t, "get", "pods", "-n", "notebooks", "--field-selector=spec.nodeName=", "-o", "name"); waiting != "" {
			return fmt.Errorf("not bound: %s", waiting)
		}
		return nil
	})
}

func (c *team) removePods(t *testing.T) {
	t.Helper()
	testenv.Must(t, c.Client.CoreV1().Pods("notebooks").DeleteCollection(t.Context(), *metav1.NewDeleteOptions(0), metav1.ListOptions{}))
	c.recount(t, series{"quota_used" + cpuLine: 0, "quota_used" + memoryLine: 0}, `namespace_requested{namespace="notebooks"`)
}

// wantFits checks the series, the HTTP route and the command, whose JSON must be the route's.
func (c *team) wantFits(t *testing.T, a, b int) {
	t.Helper()
	c.until(t, series{fits("team", "a"): float64(a), fits("team", "b"): float64(b), `class_limited_by{class="a",limit="quota",resource_pool="team"}`: 1})
	for class, want := range map[string]int{"team/a": a, "team/b": b} {
		testenv.Eventually(t, patience, func() error {
			served, err := testenv.Get(c.url + "/api/v1/fit?class=" + class)
			testenv.Must(t, err)
			var answer struct{ Fits int }
			testenv.Must(t, json.Unmarshal([]byte(served), &answer))
			printed := testenv.Run(t, "", binary(t), "fit", "--kubeconfig", c.Kubeconfig, "--config.file", c.configFile, "--class", class, "-o", "json")
			if diff := cmp.Diff(printed.Stdout, served); diff != "" || answer.Fits != want || (printed.ExitCode == 0) != (want > 0) {
				return fmt.Errorf("%s fits %d, want %d; exit %d %s; -command +route:\n%s", class, answer.Fits, want, printed.ExitCode, printed.Stderr, diff)
			}
			return nil
		})
	}
}

func (c *team) applyQuotas(t *testing.T) {
	t.Helper()
	c.Apply(t, testenv.Run(t, "", binary(t), "quotas", "--config.file", c.configFile).OK(t))
}

func TestKubernetesAdmitsExactlyWhatWeSayFits(t *testing.T) {
	plane := testenv.StartControlPlane(t)
	plane.StartScheduler(t)
	plane.CreateNodes(t, fixture.Node("n1", "", "cpu=8 memory=32Gi pods=110", ""), fixture.Node("n2", "", "cpu=8 memory=32Gi pods=110", ""))
	plane.Kubectl(t, "create", "namespace", "notebooks")
	c := &team{ControlPlane: plane, exporter: serve(t, deployedAccount(t, plane), teamPools, "--web.enable-fit", "--config.reload-interval=200ms")}

	t.Log("before the quota is applied")
	c.until(t, series{enforced: 0, fits("shared", "any"): 16}, "quota_")
	c.wantFits(t, 2, 4)

	t.Log("two of class A")
	c.applyQuotas(t)
	c.recount(t, series{enforced: 1, "quota_hard" + cpuLine: 2, "quota_hard" + memoryLine: 10 << 30, "quota_used" + cpuLine: 0})
	c.wantFits(t, 2, 4)
	c.admitsExactly(t, 2, classA)
	c.wantFits(t, 0, 0)
	c.until(t, series{"quota_used" + cpuLine: 2, "quota_used" + memoryLine: 6 << 30, fits("shared", "any"): 14})
	testenv.Must(t, c.create(t, classA, "")) // outside the pool, and so outside its quota

	t.Log("four of class B")
	c.removePods(t)
	c.admitsExactly(t, 4, classB)

	t.Log("one of class A, and two of class B")
	c.removePods(t)
	c.start(t, classA)
	c.wantFits(t, 1, 2)
	c.admitsExactly(t, 2, classB)
	c.until(t, series{"quota_used" + memoryLine: 7 << 30, `quota_used_ratio{namespace="notebooks",resource="requests.memory",resourcequota="resource-pool-team"}`: 0.7})

	t.Log("a larger quota counts only once it is applied")
	c.configure(t, strings.Replace(teamPools, "cpu: 2,", "cpu: 9,", 1))
	c.until(t, series{enforced: 0})
	c.wantFits(t, 0, 0)
	c.applyQuotas(t)
	c.recount(t, series{enforced: 1, "quota_hard" + cpuLine: 9})
	c.wantFits(t, 1, 1) // 3Gi are left
	c.admitsExactly(t, 1, classA)

	t.Log("a LimitRange refuses class A")
	c.removePods(t)
	c.Apply(t, "{apiVersion: v1, kind: LimitRange, metadata: {name: small, namespace: notebooks}, spec: {limits: [{type: Container, max: {memory: 2Gi}}]}}")
	c.until(t, series{fits("team", "a"): 0, `class_limited_by{class="a",limit="limit_range",resource_pool="team"}`: 1, fits("team", "b"): 5})
}

func TestTheAPIServerAcceptsTheQuotasOfTheDocs(t *testing.T) {
	plane := testenv.StartControlPlane(t)
	plane.Kubectl(t, "create", "namespace", "notebooks")
	file := testenv.WriteFile(t, "config.yaml", example(t, "resource-pools.md", "resourcePools:"))
	plane.Apply(t, testenv.Run(t, "", binary(t), "quotas", "--config.file", file).OK(t))
	class, err := plane.Client.SchedulingV1().PriorityClasses().Get(t.Context(), "resource-pool-vision", metav1.GetOptions{})
	testenv.Must(t, err)
	if *class.PreemptionPolicy != corev1.PreemptNever || class.GlobalDefault {
		t.Errorf("stored as %+v", class)
	}
}
