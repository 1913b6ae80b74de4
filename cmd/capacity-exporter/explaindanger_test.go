package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

// crowdedNode is a dump of node n, whose pods use 10100Mi of the 10000Mi that is allocatable.
func crowdedNode(t *testing.T) string {
	t.Helper()
	at := time.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC)
	objects := []kube.Object{
		fixture.Node("n", "", "cpu=4 memory=12000Mi pods=20", "memory=10000Mi"),
		fixture.NodeMetrics("n", "cpu=1 memory=10500Mi", at),
	}
	add := func(name string, priority int32, requested, usage int) *corev1.Pod {
		pod := fixture.Pod("x/"+name, "n", fmt.Sprintf("memory=%dMi", requested), "cpu=1")
		pod.Spec.Priority = &priority
		objects = append(objects, pod)
		if usage > 0 {
			objects = append(objects, fixture.PodMetrics("x/"+name, fmt.Sprintf("cpu=1m memory=%dMi", usage), at))
		}
		return pod
	}
	fixture.OwnedBy("DaemonSet", "agent", add("agent", 2_000_000_000, 100, 2100))
	fixture.OwnedBy("StatefulSet", "db", add("db", 0, 5000, 4000))
	static := fixture.OwnedBy("Node", "n", add("etcd", 0, 100, 200))
	static.Annotations = map[string]string{corev1.MirrorPodAnnotationKey: "hash"}
	add("exact", -5, 100, 100)
	add("important", 1000, 100, 2600)
	fixture.OwnedBy("ReplicaSet", "plain-set", add("little", 0, 100, 200))
	add("low", -1, 99, 100)
	add("unread", 0, 100, 0)
	web := fixture.OwnedBy("ReplicaSet", "web-shop-5d9c", add("web", 0, 100, 800))
	web.Labels = fixture.Pairs("pod-template-hash=5d9c")

	return dumpOfObjects(t, objects...)
}

func TestExplainJSONListsPodsInTheOrderOfEviction(t *testing.T) {
	type pod struct {
		Pod, Owner string
		Critical   bool
	}
	type document struct {
		Danger struct{ Level, EvictionHeadroomBound string }
		Pods   []pod
	}
	want := document{Pods: []pod{
		{Pod: "low"},
		{Pod: "web", Owner: "Deployment/web-shop"},
		{Pod: "little", Owner: "ReplicaSet/plain-set"},
		{Pod: "important"},
		{Pod: "unread"},
		{Pod: "exact"},
		{Pod: "db", Owner: "StatefulSet/db"},
		{Pod: "etcd", Owner: "Node/n", Critical: true},
		{Pod: "agent", Owner: "DaemonSet/agent", Critical: true},
	}}
	want.Danger.Level, want.Danger.EvictionHeadroomBound = "yes", "at_most"
	var got document
	output := runProgram(t, crowdedNode(t), "explain n -o json --from-file -").ok(t)
	if err := json.Unmarshal([]byte(output), &got); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestExplainGoesFromTheVerdictToWhatIsHarmless(t *testing.T) {
	output := runProgram(t, crowdedNode(t), "explain n --from-file -").ok(t)
	rest := strings.Join(strings.Fields(output), " ")
	for _, phrase := range []string{
		"This node is in danger", "at least 100Mi past the point of eviction",
		"the pods alone take more", "the scheduler does not count limits", "2 x/web Deployment/web-shop 0 100Mi 800Mi 700Mi",
		// The agent is last in the order, but is one of the two that cause the shortage.
		"5 x/unread none 0 100Mi - - never x/agent DaemonSet/agent", "2000Mi",
		"How full it is",
	} {
		var found bool
		_, rest, found = strings.Cut(rest, phrase)
		if !found {
			t.Fatalf("%q is missing or out of order in:\n%s", phrase, output)
		}
	}
	if strings.Contains(output, "x/db") {
		t.Errorf("the largest pod is within its request, but is blamed in:\n%s", output)
	}
}

func TestTheDangerSeries(t *testing.T) {
	var got []string
	for line := range strings.Lines(runProgram(t, "", "report --demo -o prometheus").ok(t)) {
		if labels, found := strings.CutPrefix(line, "capacity_node_danger"); found {
			got = append(got, strings.TrimSpace(labels))
		}
	}
	want := []string{
		`{cause="memory_pressure",level="yes",node="example-database-1",pool="unpooled"} 1`,
		`{cause="node_memory",level="yes",node="example-database-1",pool="unpooled"} 1`,
		`{cause="pod_memory",level="yes",node="example-database-1",pool="unpooled"} 1`,
		`{cause="node_memory",level="close",node="example-general-3",pool="general"} 1`,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestTheExampleUsesNoMoreMemoryThanItHas(t *testing.T) {
	type resource struct {
		Resource                  string
		Capacity, Usage, PodUsage float64
	}
	var report struct {
		Rows []struct {
			Node      string
			Resources []resource
		}
	}
	if err := json.Unmarshal([]byte(runProgram(t, "", "report --demo -o json").ok(t)), &report); err != nil {
		t.Fatal(err)
	}
	if len(report.Rows) == 0 {
		t.Fatal("the example has no nodes")
	}
	for _, row := range report.Rows {
		byName := map[string]resource{}
		for _, line := range row.Resources {
			byName[line.Resource] = line
		}
		memory := byName["memory"]
		if memory.PodUsage > memory.Usage || memory.Usage+byName["hugepages-2Mi"].Capacity > memory.Capacity {
			t.Errorf("%s is not possible: %+v", row.Node, row.Resources)
		}
	}
}
