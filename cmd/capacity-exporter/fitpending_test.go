package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

// crowdedZone has long names, as GKE gives them. Two pods of one Deployment wait for the zone that is full.
func crowdedZone() (cluster string) {
	const pool = "general-purpose-spot-e2-standard-4-2026"
	for i, zone := range []string{"europe-west4-a", "europe-west4-b", "europe-west4-b"} {
		cluster += storageObject("v1", "Node", fmt.Sprintf("gke-production-europe-%s-%d", pool, i),
			"labels: {cloud.google.com/gke-nodepool: "+pool+", topology.kubernetes.io/zone: "+zone+"}",
			"status: {allocatable: {cpu: 4, memory: 8Gi, pods: 9}, conditions: [{type: Ready, status: 'True'}]}")
	}
	pod := func(name, cpu, spec string) string {
		return storageObject("v1", "Pod", name, "labels: {pod-template-hash: x}, "+
			"ownerReferences: [{kind: ReplicaSet, name: "+name[:3]+"-x, controller: true}]",
			"spec: {containers: [{name: c, resources: {requests: {cpu: "+cpu+", memory: 3Gi}}}], "+spec+"}")
	}
	const selector = "nodeSelector: {topology.kubernetes.io/zone: europe-west4-a}"
	return cluster + pod("api-x-0", "3", "nodeName: gke-production-europe-"+pool+"-0") +
		pod("web-x-0", "2", selector) + pod("web-x-1", "2", selector)
}

func TestPendingPodsAreGroupedWithTheirCausesAndRemedies(t *testing.T) {
	table := runProgram(t, crowdedZone(), "fit --from-file - --pending")
	wantPhrases(t, table.stdout, "Deployment default/web: 2 pods", "In the way: cpu (1 node); lacks the label",
		"Lower the cpu request to 500m, and lower the memory request to 2560Mi.", "in the zone europe-west4-a.")

	var answer struct {
		Pods []struct {
			Namespace, Pod, Verdict string
			Nodes                   []struct{ Name string }
			Remedies                []struct {
				Changes []struct {
					Action, Zone string
					Count        int
				}
			}
		}
	}
	asJSON := runProgram(t, crowdedZone(), "fit --from-file - --pending -o json")
	if err := json.Unmarshal([]byte(asJSON.stdout), &answer); err != nil || len(answer.Pods) != 2 {
		t.Fatalf("%v in %s", err, asJSON.stdout)
	}
	last := answer.Pods[1]
	got := fmt.Sprintln(table.code, asJSON.code, last.Pod, last.Verdict, len(last.Nodes), last.Remedies[1].Changes)
	if want := "1 1 web-x-1 too_few 3 [{add_nodes europe-west4-a 1}]\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFitTablesFit120Columns(t *testing.T) {
	deployment := func(name string) string {
		return storageObject("apps/v1", "Deployment", name+strings.Repeat("-kube-prometheus-stack", 2), "",
			"spec: {replicas: 3, selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: "+
				"[{name: c, resources: {requests: {cpu: 3, memory: 7Gi, ephemeral-storage: 20Gi}}}]}}}")
	}
	manifest := tempFile(t, "chart.yaml", deployment("operator")+deployment("alertmanager"))
	for _, question := range []string{"--pod default/web-x-0 --all-nodes", "--pending", "--all-nodes -f " + manifest} {
		out := runProgram(t, crowdedZone(), "fit --from-file - "+question)
		for line := range strings.SplitSeq(out.stdout, "\n") {
			if len(line) > 120 || out.code != 1 {
				t.Fatalf("%s exits %d, or is too wide:\n%s%s", question, out.code, out.stdout, out.stderr)
			}
		}
	}
}
