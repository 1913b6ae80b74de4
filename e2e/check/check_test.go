//go:build e2e

// Package check_test plants each of check's faults on a real API server, with a real metrics-server.
package check_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
	st "github.com/capacity-exporter/capacity-exporter/internal/analysis/simulatetest"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

const mi = 1 << 20

// cluster has six of GKE's n1-standard-2 in three zones. Each runs six pods, with 60% of its CPU. So a zone can be
// lost, and no node can go.
type cluster struct {
	*testenv.ControlPlane
	kubelets []*testenv.Kubelet
}

var atRest = testenv.Usage{NanoCores: 5e8, Bytes: 2000 * mi}

func newNode(i int, allocatableMemory string) *corev1.Node {
	node := fixture.Node(fmt.Sprint("n", i),
		fmt.Sprintf("cloud.google.com/gke-nodepool=general %s=zone-%d %s=n%d", st.Zone, i%3, st.Host, i),
		"cpu=2 memory=7658196Ki pods=110", "cpu=1930m memory="+allocatableMemory)
	node.Status.NodeInfo.KubeletVersion = "v1.33.5-gke.1200000"
	return node
}

func newPod(app string, index, node int, requests string) *corev1.Pod {
	return st.Pod(app, index, fmt.Sprint("n", node), requests, "terminationGracePeriodSeconds: 0")
}

func startCluster(t *testing.T) *cluster {
	c := &cluster{ControlPlane: testenv.StartControlPlane(t, "--disable-admission-plugins=TaintNodesByCondition")}
	for i := range 6 {
		node := newNode(i, "5778132Ki")
		c.kubelets = append(c.kubelets, c.StartKubelet(t, node, atRest))
		c.CreateNodes(t, node)
		for j := range 6 {
			pod := newPod("web", 6*i+j, i, "cpu=193m memory=200Mi")
			c.CreatePods(t, pod)
			c.kubelets[i].SetPodUsage(pod.Namespace, pod.Name, testenv.Usage{NanoCores: 5e7, Bytes: 150 * mi})
		}
	}
	return c
}

type checked struct {
	Name, Error string
	Findings    []struct{ Code, Severity string }
	Passed      []string
}

func run(t *testing.T, args ...string) (clusters []checked, result testenv.Result) {
	result = testenv.Run(t, "", testenv.Build(t, "capacity-exporter"), append([]string{"check", "-o", "json"}, args...)...)
	var answer struct{ Clusters []checked }
	if err := json.Unmarshal([]byte(result.Stdout), &answer); err != nil {
		t.Fatal(err, result.Stderr)
	}
	return answer.Clusters, result
}

// expect waits for a finding or, with no severity, for a clean bill in which the check has passed.
func (c *cluster) expect(t *testing.T, pool, code, severity string) {
	t.Helper()
	config := testenv.WriteFile(t, "config.yaml", "{version: 1, nodePools: [{name: general, "+cmp.Or(pool, "autoscaled: false")+"}]}")
	testenv.Eventually(t, 90*time.Second, func() error {
		clusters, result := run(t, "--kubeconfig", c.Kubeconfig, "--config.file", config, "--fail-on", cmp.Or(severity, "info"))
		got := clusters[0]
		if severity == "" && result.ExitCode == 0 && slices.Contains(got.Passed, code) ||
			result.ExitCode == 1 && slices.Contains(got.Findings, struct{ Code, Severity string }{code, severity}) {
			return nil
		}
		return fmt.Errorf("want %s %q, got exit %d and %s", code, severity, result.ExitCode, result.Stdout)
	})
}

func TestEachFaultIsFoundAndNoneWithoutIt(t *testing.T) {
	c := startCluster(t)
	c.StartMetricsServer(t)
	c.StartControllers(t, "resourcequota")
	const hpa = "{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {namespace: shop, name: web}, " +
		"spec: {maxReplicas: %d, scaleTargetRef: {apiVersion: apps/v1, kind: ReplicaSet, name: web}}}"
	const budget = "{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {namespace: shop, name: web}, " +
		"spec: {maxUnavailable: %d, selector: {matchLabels: {app: web}}}}"
	const quota = "{apiVersion: v1, kind: ResourceQuota, metadata: {namespace: shop, name: all}, spec: {hard: {pods: %d}}}"
	// Each sets something to its faulty value, or back to its sound one.
	apply := func(manifest string, sound, faulty int) func(bool) {
		return func(isFaulty bool) { c.Apply(t, fmt.Sprintf(manifest, either(isFaulty, faulty, sound))) }
	}
	patchNode := func(status, sound, faulty string) func(bool) {
		return func(isFaulty bool) {
			patch := fmt.Appendf(nil, `{"status": `+status+`}`, either(isFaulty, faulty, sound))
			_, err := c.Client.CoreV1().Nodes().PatchStatus(t.Context(), "n0", patch)
			testenv.Must(t, err)
		}
	}
	addPods := func(pods ...*corev1.Pod) func(bool) {
		return func(isFaulty bool) {
			for _, pod := range pods {
				if isFaulty {
					c.CreatePods(t, pod)
				} else {
					c.DeletePod(t, pod.Namespace, pod.Name)
				}
			}
		}
	}
	onEachNode := func(requests string) (pods []*corev1.Pod) {
		for node := range 6 {
			pods = append(pods, newPod("extra", node, node, requests))
		}
		return pods
	}
	// The server keeps no creation time that it is given, so the pod is new, and only a note.
	waiting := fixture.Unschedulable("0/6 nodes are available", fixture.Pod("shop/large", "", "cpu=9", ""))
	for _, fault := range []struct {
		code, severity, pool string
		set                  func(isFaulty bool)
	}{
		{"node_danger", "critical", "", patchNode(`{"conditions": [{"type": "MemoryPressure", "status": %q}]}`, "False", "True")},
		{"pods_pending", "info", "", addPods(waiting)},
		{"pool_nearly_full", "warning", "", addPods(onEachNode("cpu=600m")...)},
		{"near_ceiling", "warning", "maxNodes: 7", addPods(onEachNode("cpu=600m")...)},
		{"cannot_lose_node", "warning", "", addPods(onEachNode("cpu=500m")...)},
		{"cannot_lose_zone", "info", "", addPods(onEachNode("cpu=193m")...)},
		{"quota_spent", "warning", "", apply(quota, 100, 37)},
		{"budget_blocks", "warning", "", apply(budget, 1, 0)},
		{"peak_does_not_fit", "info", "", apply(hpa, 60, 61)},
		{"reservation_drift", "info", "", patchNode(`{"allocatable": {"memory": %q}}`, "5778132Ki", "5000000Ki")},
		{"system_over_reservation", "info", "", func(isFaulty bool) {
			c.kubelets[0].SetUsage(either(isFaulty, testenv.Usage{NanoCores: 5e8, Bytes: 3500 * mi}, atRest))
		}},
		{"spare_nodes", "info", "", func(isFaulty bool) {
			if isFaulty {
				c.CreateNodes(t, newNode(6, "5778132Ki"))
			} else {
				c.Kubectl(t, "delete", "node", "n6")
			}
		}},
	} {
		fault.set(true)
		c.expect(t, fault.pool, fault.code, fault.severity)
		fault.set(false)
		c.expect(t, fault.pool, fault.code, "")
	}
}

func either[T any](isFirst bool, first, second T) T {
	if isFirst {
		return first
	}
	return second
}

func TestAFleetWithOneServerDown(t *testing.T) {
	fine, pressed, down := startCluster(t), startCluster(t), testenv.StartControlPlane(t)
	_, err := pressed.Client.CoreV1().Nodes().PatchStatus(t.Context(), "n0",
		[]byte(`{"status": {"conditions": [{"type": "MemoryPressure", "status": "True"}]}}`))
	testenv.Must(t, err)
	down.APIServer.Kill()
	merged := clientcmdapi.NewConfig()
	for name, plane := range map[string]*testenv.ControlPlane{"a-fine": fine.ControlPlane, "b-down": down, "c-pressed": pressed.ControlPlane} {
		own, err := clientcmd.LoadFromFile(plane.Kubeconfig)
		testenv.Must(t, err)
		merged.Clusters[name], merged.AuthInfos[name] = own.Clusters["test"], own.AuthInfos["test"]
		merged.Contexts[name] = &clientcmdapi.Context{Cluster: name, AuthInfo: name}
	}
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	testenv.Must(t, clientcmd.WriteToFile(*merged, kubeconfig))
	fine.Apply(t, `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: few},
  rules: [{apiGroups: [""], resources: [nodes, pods], verbs: [list]}]}`)
	fine.Kubectl(t, "create", "clusterrolebinding", "few", "--clusterrole=few", "--user=few")

	for flags, want := range map[string]string{
		"--all-contexts":                    "c-pressed b-down:error a-fine exit 1",
		"--context=a-fine --context=b-down": "b-down:error a-fine exit 3",
		"--context=b-down":                  "b-down:error exit 3",
		"--context=a-fine":                  "a-fine exit 0", // with no metrics-server, which nobody refused
		"--context=a-fine --as=few":         "a-fine exit 3",
	} {
		clusters, result := run(t, append(strings.Fields(flags), "--kubeconfig", kubeconfig)...)
		got := ""
		for _, c := range clusters {
			got += c.Name + either(c.Error != "", ":error ", " ")
		}
		if got += fmt.Sprint("exit ", result.ExitCode); got != want {
			t.Errorf("%s: got %s, want %s, in\n%s", flags, got, want, result.Stdout)
		}
	}
	shown := testenv.Run(t, "", testenv.Build(t, "capacity-exporter"), "check", "--all-contexts", "--kubeconfig", kubeconfig).Stdout
	if t.Log("\n" + shown); !strings.HasPrefix(shown, "3 clusters: 1 critical, 1 unreadable and 1 fine.") {
		t.Error("the first line should be the summary")
	}
}
