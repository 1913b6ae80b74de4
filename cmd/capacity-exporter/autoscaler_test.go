package main

import (
	"strings"
	"testing"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

func autoscaledPools() []kube.Object {
	const size = "cpu=4 memory=16Gi pods=110"
	return []kube.Object{
		fixture.Node("a", "karpenter.sh/nodepool=main", size, ""), fixture.Node("b", "hcloud/node-group=web", size, ""),
		fixture.Pod("shop/web", "a", "cpu=1", ""), fixture.NodePool("main", "spec: {limits: {cpu: 14}}"),
		fixture.AutoscalerStatus(fixture.NodeGroup{Name: "web", Nodes: 1, Max: 5, Backoff: "QUOTA_EXCEEDED"}),
	}
}

func TestASnapshotKeepsTheAutoscalersLimitsAndNoOtherConfigMap(t *testing.T) {
	elsewhere := fixture.AutoscalerStatus(fixture.NodeGroup{Name: "web", Nodes: 1, Max: 77})
	elsewhere.Namespace = "tenant"
	dump := dumpOf(t, append(autoscaledPools(), elsewhere)...) +
		`{"apiVersion":"v1","kind":"ConfigMap","metadata":{"namespace":"kube-system","name":"x"},"data":{"password":1}}`
	snapshot := runProgram(t, dump, "--from-file - snapshot").ok(t)
	for _, secret := range []string{"password", "tenant", "account 1234"} {
		if strings.Contains(snapshot, secret) {
			t.Errorf("the snapshot has %q", secret)
		}
	}
	for _, file := range []string{dump, snapshot} {
		wantPhrases(t, runProgram(t, file, "--from-file - report -o prometheus").ok(t),
			`capacity_pool_info{autoscaled="true",pool="web"} 1`,
			`capacity_pool_ceiling{pool="main",resource="cpu",unit="core"} 14`,
			`capacity_pool_ceiling{pool="web",resource="pods",unit="integer"} 550`,
			`capacity_pool_addable_nodes{pool="main"} 2`, `capacity_pool_addable_nodes{pool="web"} 0`)
		wantPhrases(t, runProgram(t, file, "--from-file - report --by pool").ok(t),
			"can add 2 nodes (4 of 14 cores)", "cannot add nodes now: Backoff QUOTA_EXCEEDED")
		wantPhrases(t, runProgram(t, file, "--from-file - report --by pool -o json").ok(t), `"addableNodes": 2`, `"cpu": 14`)
	}
}

func TestTheTextOfAnOldClusterAutoscalerLeavesItsLimitsUnknown(t *testing.T) {
	old := fixture.AutoscalerStatus()
	old.Data["status"] = "Cluster-autoscaler status at 2024-01-01 00:00:00 +0000 UTC:\nCluster-wide:\n  Health:      Healthy (ready=1)\n"
	got := runProgram(t, dumpOf(t, append(autoscaledPools()[:3], old)...), "--from-file - report -o prometheus")
	wantPhrases(t, got.stderr, "since 1.30", "maxNodes")
	wantPhrases(t, got.stdout, `capacity_pool_info{autoscaled="unknown",pool="web"} 1`)
}

func TestASelectorHidesTheNodePoolsOfOtherNodes(t *testing.T) {
	got := runProgram(t, dumpOf(t, autoscaledPools()...), "--from-file - report --by pool -l hcloud/node-group").ok(t)
	if strings.Contains(got, "main") {
		t.Errorf("the pool main is shown:\n%s", got)
	}
}

func TestAnEmptyNodePoolCountsOnlyForTheClassesThatItMayTake(t *testing.T) {
	config := tempFile(t, "config.yaml", `version: 1
classes:
- {name: plain, default: true, cpu: 8, memory: 1Gi}
- {name: tolerant, cpu: 8, memory: 1Gi, tolerations: [{key: gpu}]}`)
	dump := wholeDumpOf(t, fixture.Node("a", "", "cpu=4 memory=16Gi pods=110", ""), fixture.Pod("shop/web", "a", "cpu=1", ""),
		fixture.NodePool("gpu", "spec: {template: {spec: {taints: [{key: gpu, effect: NoSchedule}]}}}"))
	wantPhrases(t, runProgram(t, dump, "--from-file - report -o prometheus --config.file "+config).ok(t),
		`capacity_class_info{autoscaled="false",class="plain"`, `capacity_class_info{autoscaled="unknown",class="tolerant"`)
}
