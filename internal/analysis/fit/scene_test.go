package fit_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
	"github.com/capacity-exporter/capacity-exporter/internal/state/statetest"
	"github.com/capacity-exporter/capacity-exporter/internal/view/data"
)

type objects = []kube.Object

// with lays YAML fields over a value.
func with[T any](base *T, fields string) *T {
	if err := yaml.UnmarshalStrict([]byte("{"+fields+"}"), base); err != nil {
		panic(err)
	}
	return base
}

// node has 4 cores, 8Gi and 10 slots unless allocatable says otherwise.
func node(name, labels, allocatable string) *corev1.Node {
	return fixture.Node(name, corev1.LabelHostname+"="+name+" "+labels, "cpu=4 memory=8Gi pods=10 "+allocatable, "")
}

// pod is labelled app=web, and has these fields in its spec.
func pod(id, node, requests, spec string) *corev1.Pod {
	return with(fixture.Pod(id, node, requests, ""), "metadata: {labels: {app: web}}, spec: {"+spec+"}")
}

func nominated(node string, waiting *corev1.Pod) *corev1.Pod {
	waiting.Status.NominatedNodeName = node
	return waiting
}

func quota(hard, used string) *corev1.ResourceQuota {
	q := with(&corev1.ResourceQuota{}, "metadata: {namespace: shop, name: budget}")
	if q.Spec.Hard = fixture.Resources(hard); used != "" {
		q.Status = corev1.ResourceQuotaStatus{Hard: q.Spec.Hard, Used: fixture.Resources(used)}
	}
	return q
}

func avoids(topologyKey, app, more string) string {
	return fmt.Sprintf(
		"affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: %q, labelSelector: {matchLabels: {app: %q}}, %s}]}}",
		topologyKey,
		app,
		more,
	)
}

func listens(port string) string { return "containers: [{name: main, ports: [{" + port + "}]}]" }

func workload(name, requests, spec string, replicas int64) fit.Workload {
	return fit.Workload{Kind: "Deployment", Name: name, Pod: pod("shop/"+name, "", requests, spec), Replicas: replicas}
}

func place(t *testing.T, all objects, workloads ...fit.Workload) data.Fit {
	t.Helper()
	answer, err := fit.Ask(t.Context(), statetest.Dump(t, all...), &fit.Question{Workloads: workloads})
	if err != nil {
		t.Fatal(err)
	}
	return data.FitOf(answer)
}

// gist reads "2 by cpu; a=2; b=0 cordoned".
func gist(a data.Fit) string {
	parts := []string{fmt.Sprintf("%d by %s", a.Fits, a.LimitedBy)}
	for _, n := range a.Nodes {
		parts = append(
			parts,
			strings.TrimSpace(fmt.Sprintf("%s=%d %s", n.Name, n.Fits, strings.Join(n.Details, " & "))),
		)
	}
	return strings.Join(parts, "; ")
}
