//go:build e2e

package exporter

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

const (
	mi = 1 << 20

	oracleNodes, oraclePods = 50, 1200
)

func TestTheBooksEqualKubectls(t *testing.T) {
	t.Parallel()
	c := newRandomCluster(t, testenv.StartControlPlane(t), 1, oracleNodes)
	kubelets := map[string]*testenv.Kubelet{}
	for i := range oracleNodes {
		node := c.node(i)
		size := node.Status.Capacity
		kubelets[node.Name] = c.StartKubelet(t, node, testenv.Usage{NanoCores: c.Int64N(size.Cpu().MilliValue())*1e6 + 5e5, Bytes: 1 + c.Int64N(size.Memory().Value())})
		c.CreateNodes(t, node)
	}
	running := map[string]float64{}
	for _, pod := range c.addPods(t, oraclePods) {
		if pod.Status.Phase == corev1.PodRunning {
			kubelets[pod.Spec.NodeName].SetPodUsage(pod.Namespace, pod.Name, testenv.Usage{NanoCores: 1e6, Bytes: 3 * mi})
			running[pod.Spec.NodeName]++
		}
	}
	for range 30 {
		c.terminate(t)
	}
	addKnownReadings(t, c.ControlPlane)
	addShapesThatKubectlMiscounts(t, c.ControlPlane)
	c.StartMetricsServer(t)
	got := serve(t, nil, c.Kubeconfig).until(t, func(s series) error {
		if metered := len(s.with("capacity_node_pod_usage{", `"cpu"`, `"node-`)); metered != oracleNodes {
			return fmt.Errorf("%d nodes have pod usage", metered)
		}
		return errors.Join(s.has(0.163, "capacity_node_usage{", "known-163m", `"cpu"`), s.sourceIs(1, "node_metrics"), s.sourceIs(1, "pod_metrics"))
	})

	t.Run("describe node", func(t *testing.T) {
		compareWithDescribe(t, got, c.Kubectl(t, "describe", "nodes", "-l", "cloud.google.com/gke-nodepool"))
	})
	t.Run("top node", func(t *testing.T) {
		compareWithTop(t, got, "allocatable", c.Kubectl(t, "top", "node", "--no-headers"))
		compareWithTop(t, got, "capacity", c.Kubectl(t, "top", "node", "--no-headers", "--show-capacity"))
		for node, pods := range running {
			testenv.Must(t, got.has(pods*3*mi, "capacity_node_pod_usage{", node, `"memory"`))
		}
	})
	t.Run("shapes that kubectl miscounts", func(t *testing.T) {
		testenv.Must(t, errors.Join(
			got.has(1.5, "capacity_node_requested{", "shape-pod-level", `"cpu"`), got.has(2, "capacity_node_limit{", "shape-pod-level", `"cpu"`),
			got.has(2+3+1, "capacity_node_requested{", "shape-resize", `"cpu"`), got.has(4+5+1, "capacity_node_limit{", "shape-resize", `"cpu"`),
			got.has(2*107374183, "capacity_node_requested{", "shape-fraction", `"memory"`)))
	})
	t.Run("known readings", func(t *testing.T) {
		report := func(args ...string) string {
			return testenv.Run(t, "", binary(t), append([]string{"report", "--kubeconfig", c.Kubeconfig, "--pool=unpooled", "--long"}, args...)...).OK(t)
		}
		wantText(t, report(), "0.930 0.878 94%", "0.163 17%", "2.166 112%", "cpu limit the scheduler does not count limits")
		wantText(t, report("--basis=capacity"), "0.163 8%")
		testenv.Must(t, got.has(1, "capacity_node_over_100{", "known-2166m", "limits_overcommitted"))
		testenv.Must(t, got.lacks("usage", "known-878m"))
	})
	t.Run("every kind of dump reads like the cluster", func(t *testing.T) { compareDumps(t, c.ControlPlane, got) })
}

func addKnownReadings(t *testing.T, plane *testenv.ControlPlane) {
	metered := fixture.Node("known-163m", "", "cpu=2 memory=2Gi pods=9", "cpu=940m")
	plane.StartKubelet(t, metered, testenv.Usage{NanoCores: 162_500_000, Bytes: mi})
	plane.CreateNodes(t, metered, fixture.Node("known-878m", "", "cpu=1 memory=2Gi pods=9", "cpu=930m"), fixture.Node("known-2166m", "", "cpu=2 memory=2Gi pods=9", "cpu=1930m"))
	plane.CreatePods(t, fixture.Pod("known/a", "known-878m", "cpu=878m", ""), fixture.Pod("known/b", "known-2166m", "cpu=1", "cpu=2166m"))
}

func addShapesThatKubectlMiscounts(t *testing.T, plane *testenv.ControlPlane) {
	for _, name := range []string{"shape-pod-level", "shape-resize", "shape-fraction"} {
		plane.CreateNodes(t, fixture.Node(name, "", "cpu=16 memory=8Gi pods=9", ""))
	}
	podLevel := fixture.Pod("shapes/pod-level", "shape-pod-level", "cpu=100m", "")
	podLevel.Spec.Resources = new(fixture.Container("", "cpu=1500m", "cpu=2").Resources)
	resizing := func(name, requests, limits, reason, requestsNow, limitsNow string) *corev1.Pod {
		pod := fixture.Pod("shapes/"+name, "shape-resize", requests, limits)
		pod.Status.ContainerStatuses = []corev1.ContainerStatus{runningWith("main", requestsNow, limitsNow)}
		if reason != "" {
			pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodResizePending, Status: corev1.ConditionTrue, Reason: reason}}
		}
		return pod
	}
	plane.CreatePods(t, podLevel,
		resizing("shrinking", "cpu=1", "cpu=1", "", "cpu=2", "cpu=4"),
		resizing("deferred", "cpu=3", "cpu=5", corev1.PodReasonDeferred, "cpu=1", "cpu=1"),
		resizing("infeasible", "cpu=99", "cpu=99", corev1.PodReasonInfeasible, "cpu=1", "cpu=1"),
		fixture.Pod("shapes/tenth-1", "shape-fraction", "memory=0.1Gi", ""), fixture.Pod("shapes/tenth-2", "shape-fraction", "memory=0.1Gi", ""))
}

var (
	describedRow  = regexp.MustCompile(`(?m)^  (cpu|memory|ephemeral-storage|hugepages-2Mi|nvidia.com/gpu) +(\S+)(?: \((\d+)%\))? +(\S+)(?: \((\d+)%\))? *$`)
	describedPods = regexp.MustCompile(`Non-terminated Pods:\s+\((\d+) in total\)`)
)

// figure is the one value of a node's metric for a resource, or 0 if it has none.
func (s series) figure(metric, node, name string, more ...string) (value float64) {
	for _, value = range s.with(append(more, "capacity_node_"+metric+"{", `node="`+node+`"`, `resource="`+name+`"`)...) {
		break
	}
	return value
}

func percent(ratio float64) string { return strconv.Itoa(int(ratio * 100)) }

func compareWithDescribe(t *testing.T, all series, description string) {
	nodes, pods := strings.Split("\n"+description, "\nName:")[1:], 0
	for _, text := range nodes {
		node := strings.Fields(text)[0]
		got := all.with(node)
		count, _ := strconv.Atoi(describedPods.FindStringSubmatch(text)[1])
		pods += count
		testenv.Must(t, got.has(float64(count), "capacity_node_requested{", `"pods"`))
		_, allocated, _ := strings.Cut(text, "Allocated resources:")
		rows := describedRow.FindAllStringSubmatch(allocated, -1)
		if len(rows) != 5 {
			t.Fatalf("%s: cannot read %s", node, allocated)
		}
		for _, row := range rows {
			for measure, printed := range map[string][]string{"requested": row[2:4], "limit": row[4:6]} {
				quantity := resource.MustParse(printed[0])
				if want, value := float64(quantity.MilliValue())/1000, got.figure(measure, node, row[1]); value != want {
					t.Errorf("%s %s %s is %v; kubectl has %s", node, row[1], measure, value, printed[0])
				}
				if ours := percent(got.figure(measure+"_ratio", node, row[1], "allocatable")); printed[1] != "" && ours != printed[1] {
					t.Errorf("%s %s %s is %s%%; kubectl has %s%%", node, row[1], measure, ours, printed[1])
				}
			}
		}
	}
	if t.Logf("compared %d nodes with %d pods", len(nodes), pods); len(nodes) != oracleNodes || pods < 1000 {
		t.Error("that is too few")
	}
}

func compareWithTop(t *testing.T, all series, basis, top string) {
	compared := 0
	for line := range strings.Lines(top) {
		want := strings.Fields(line)
		node := want[0]
		got := all.with(node)
		if want[1] == "<unknown>" {
			testenv.Must(t, got.lacks("capacity_node_usage"))
			continue
		}
		compared++
		if diff := cmp.Diff(want, []string{
			node,
			fmt.Sprintf("%.0fm", got.figure("usage", node, "cpu")*1000), percent(got.figure("usage_ratio", node, "cpu", `basis="`+basis)) + "%",
			fmt.Sprintf("%dMi", int64(got.figure("usage", node, "memory"))/mi), percent(got.figure("usage_ratio", node, "memory", `basis="`+basis)) + "%",
		}); diff != "" {
			t.Errorf("on %s (-kubectl +ours): %s", basis, diff)
		}
	}
	if compared != oracleNodes+1 {
		t.Errorf("kubectl top has %d readings", compared)
	}
}

func compareDumps(t *testing.T, plane *testenv.ControlPlane, live series) {
	raw := func(path string) string { return plane.Kubectl(t, "get", "--raw", path) }
	metrics := testenv.WriteFile(t, "metrics.json", raw("/apis/metrics.k8s.io/v1beta1/nodes")+raw("/apis/metrics.k8s.io/v1beta1/pods"))
	// Pods' CPU is summed from rates that metrics-server works out afresh, in floating point, every 10 s.
	steady := func(s series) series {
		return s.without("capacity_exporter_", `usage_ratio{`, `pod_usage{`, `namespace_usage{`)
	}
	for name, dump := range map[string]string{
		"json":     plane.Kubectl(t, "get", "nodes,pods", "-A", "-o", "json"),
		"yaml":     plane.Kubectl(t, "get", "pods,nodes", "-A", "-o", "yaml"),
		"raw":      raw("/api/v1/nodes") + raw("/api/v1/pods"),
		"snapshot": testenv.Run(t, "", binary(t), "snapshot", "--kubeconfig", plane.Kubeconfig).OK(t),
	} {
		args := []string{"report", "-o", "prometheus", "--from-file", "-"}
		if name != "snapshot" {
			args = append(args, "--from-file", metrics)
		}
		if diff := cmp.Diff(steady(live), steady(parseSeries(t, testenv.Run(t, dump, binary(t), args...).OK(t)))); diff != "" {
			t.Errorf("%s (-live +dump): %.2000s", name, diff)
		}
	}
	partial := testenv.Run(t, plane.Kubectl(t, "cluster-info", "dump"), binary(t), "report", "--from-file", "-")
	wantText(t, partial.OK(t)+partial.Stderr, "node-49", "without -A")
}
