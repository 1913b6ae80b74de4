//go:build e2e

package observer_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/prometheus/common/model"
	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

// stack is a cluster with the real metrics-server, exporter and Prometheus, and both shipped plugins.
type stack struct{ *cluster }

func TestExamples(t *testing.T) {
	t.Parallel()
	s := stack{startCluster(t)}
	s.populate(t)
	s.StartMetricsServer(t)
	exporter := testenv.FreeAddress(t)
	testenv.Start(t, testenv.Build(t, "capacity-exporter"), "serve", "--kubeconfig="+s.Kubeconfig, "--web.listen-address="+exporter, "--usage.interval=2s")
	prometheus := startPrometheus(t, `
container_memory_working_set_bytes{namespace="arbiter-system",pod="mem-cost",container="a"} 1000
container_memory_working_set_bytes{namespace="arbiter-system",pod="mem-cost",container="b"} 234
container_memory_working_set_bytes{namespace="shop",pod="mem-cost",container="a"} 50000
kube_node_status_allocatable{node="node-1",resource="cpu"} 3.25
kube_node_status_allocatable{node="node-2",resource="cpu"} 2
`, exporter)
	_, usageSocket := startPlugin(t, "metrics-server", "--kubeconfig="+s.serviceAccount)
	_, prometheusSocket := startPlugin(t, "prometheus", "--prometheus.url="+prometheus.URL)
	s.startObserver(t, []string{usageSocket, prometheusSocket})

	// With data in place the first fetch succeeds, and no test waits out an example's interval.
	testenv.Eventually(t, patience, func() error {
		usage, err := prometheus.Query(`capacity_node_usage_ratio{node="node-1"}`)
		if err == nil && len(usage) != 4 {
			err = fmt.Errorf("the exporter's usage ratios are %v", usage)
		}
		return err
	})
	s.Kubectl(t, "apply", "-f", component("examples"), "-f", "testdata/arbiter-examples.yaml")
	sideBySide(t, map[string]func(*testing.T){"ours": s.ourExamples, "Arbiter's": s.arbitersExamples, "metrics-server": s.metricsServer})
}

// populate makes three nodes of 4 cores and 16Gi, with 3.2 cores and 12.5Gi allocatable. node-1 uses 1 core and
// 13Gi, and has 2.4 cores and 8Gi requested. node-2 is empty and in the same pool; node-3 is fuller and in another.
func (s stack) populate(t *testing.T) {
	t.Helper()
	node := func(name, labels string) *corev1.Node {
		return fixture.Node(name, "kubernetes.io/os=linux "+labels, "cpu=4 memory=16Gi pods=110", "cpu=3200m memory=12800Mi pods=110")
	}
	first := node("node-1", "karpenter.sh/nodepool=web data-test=data-test")
	kubelet := s.StartKubelet(t, first, testenv.Usage{NanoCores: 999_500_000, Bytes: 13 << 30})
	kubelet.SetPodUsage("arbiter-system", "mem-cost", testenv.Usage{NanoCores: 249_500_000, Bytes: 1 << 30})
	s.CreateNodes(t, first, node("node-2", "karpenter.sh/nodepool=web"), node("node-3", "karpenter.sh/nodepool=batch"))
	pod := fixture.Pod("arbiter-system/mem-cost", "node-1", "cpu=2400m memory=8Gi", "")
	pod.Labels = map[string]string{"app": "mem-cost"}
	s.CreatePods(t, pod, fixture.Pod("shop/mem-cost", "node-3", "cpu=3 memory=12Gi", ""))
}

// expectNewest waits until an indicant is ready, and checks each metric's target, newest value and unit.
func (s stack) expectNewest(t *testing.T, name string, want map[string]string) {
	t.Helper()
	o := s.awaitReason(t, name, "Fetched")
	got := map[string]string{}
	for metric := range o.Status.Metrics {
		e := o.entry(metric)
		got[metric] = strings.Join([]string{e.TargetItem, e.Records[len(e.Records)-1].Value, e.Unit}, " ")
	}
	expect(t, name, got, fmt.Sprint(want))
}

func (s stack) ourExamples(t *testing.T) {
	s.expectNewest(t, "node-usage", map[string]string{"cpu": "node-1 1000.000 m", "memory": "node-1 13958643712.000 byte"})
	s.expectNewest(t, "node-ratios", map[string]string{
		"cpu-requested-of-allocatable":    "node-1 750.000000 m",  // 2.4 ÷ 3.2
		"cpu-requested-of-capacity":       "node-1 600.000000 m",  // 2.4 ÷ 4
		"memory-requested-of-allocatable": "node-1 640.000000 m",  // 8 ÷ 12.5
		"memory-requested-of-capacity":    "node-1 500.000000 m",  // 8 ÷ 16
		"cpu-usage-of-allocatable":        "node-1 312.500000 m",  // 1 ÷ 3.2
		"cpu-usage-of-capacity":           "node-1 250.000000 m",  // 1 ÷ 4
		"memory-usage-of-allocatable":     "node-1 1040.000000 m", // 13 ÷ 12.5
		"memory-usage-of-capacity":        "node-1 812.500000 m",  // 13 ÷ 16
	})
	s.expectNewest(t, "pool-ratios", map[string]string{
		"cpu-requested-of-allocatable":    "node-1 375.000000 m", // 2.4 ÷ 6.4
		"cpu-requested-of-capacity":       "node-1 300.000000 m", // 2.4 ÷ 8
		"memory-requested-of-allocatable": "node-1 320.000000 m", // 8 ÷ 25
		"memory-requested-of-capacity":    "node-1 250.000000 m", // 8 ÷ 32
	})
}

func (s stack) arbitersExamples(t *testing.T) {
	s.expectNewest(t, "node-cpu", map[string]string{"cpu": "node-1 1000.000 m"})
	s.expectNewest(t, "pod-memory", map[string]string{"memory": "mem-cost 1234.000000 byte"})
	for name, want := range map[string]string{
		"cluster-cpu": `[{} 5250]`, "each-node": `[{node="node-1"} 3.25 {node="node-2"} 2]`,
	} {
		e := s.awaitReason(t, name, "Fetched").entry("cpu")
		var matrix model.Matrix
		testenv.Must(t, json.Unmarshal([]byte(e.Records[0].Value), &matrix))
		var got []string
		for _, series := range matrix {
			got = append(got, series.Metric.String(), series.Values[len(series.Values)-1].Value.String())
		}
		expect(t, name, got, want)
		expect(t, name+"'s target", e.TargetItem, "")
	}
}

func (s stack) metricsServer(t *testing.T) {
	const source, cpu = "metrics-server", "cpu: {unit: m}"
	s.create(t, manifest{name: "pod-usage", source: source, target: "kind: Pod, labels: {app: mem-cost}", metrics: `cpu: {unit: ""}, memory: {unit: Mi}`})
	s.expectNewest(t, "pod-usage", map[string]string{"cpu": "mem-cost 250.000 m", "memory": "mem-cost 1073741824.000 byte"})
	s.expectFaults(t, source, []fault{
		{manifest{name: "no-kubelet", target: "kind: Node, name: node-2", metrics: cpu}, "EmptyResult", "has no reading"},
		{manifest{name: "no-target", target: "kind: Node", metrics: cpu}, "EmptyResult", "needs a Node or Pod"},
		{manifest{name: "gpu", metrics: "gpu: {unit: m}"}, "FetchFailed", `not "gpu"`},
		{manifest{name: "peak", metrics: "cpu: {unit: m, aggregations: [max]}"}, "UnsupportedAggregation", `"max" is not one of time`},
	})
}
