package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

func jsonLines(t *testing.T, objects ...kube.Object) string {
	t.Helper()
	var text strings.Builder
	for _, object := range objects {
		if err := json.NewEncoder(&text).Encode(object); err != nil {
			t.Fatal(err)
		}
	}
	return text.String()
}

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
	dump := jsonLines(t, append(autoscaledPools(), elsewhere)...) +
		`{"apiVersion":"v1","kind":"ConfigMap","metadata":{"namespace":"kube-system","name":"x"},"data":{"password":1}}`
	snapshot := runProgram(t, dump, "--from-file - snapshot").ok(t)
	for _, secret := range []string{"password", "tenant", "account 1234"} {
		if strings.Contains(snapshot, secret) {
			t.Errorf("the snapshot has %q", secret)
		}
	}
	for _, file := range []string{dump, snapshot} {
		wantPhrases(t, runProgram(t, file, "--from-file - report -o prometheus").ok(t),
			`capacity_pool_addable_nodes{pool="main"} 2`, `capacity_pool_addable_nodes{pool="web"} 0`,
			`capacity_pool_ceiling{pool="main",resource="cpu",unit="core"} 14`,
			`capacity_pool_ceiling{pool="web",resource="pods",unit="integer"} 550`,
			`capacity_pool_info{autoscaled="true",pool="web"} 1`)
		wantPhrases(t, runProgram(t, file, "--from-file - report --by pool").ok(t),
			"can add 2 nodes (4 of 14 cores)", "cannot add nodes now: Backoff QUOTA_EXCEEDED")
		wantPhrases(t, runProgram(t, file, "--from-file - report --by pool -o json").ok(t), `"addableNodes": 2`, `"cpu": 14`)
	}
}

func TestTheTextOfAnOldClusterAutoscalerLeavesItsLimitsUnknown(t *testing.T) {
	old := fixture.AutoscalerStatus()
	old.Data["status"] = "Cluster-autoscaler status at 2024-01-01 00:00:00 +0000 UTC:\nCluster-wide:\n  Health:      Healthy (ready=1)\n"
	got := runProgram(t, jsonLines(t, append(autoscaledPools()[:3], old)...), "--from-file - report -o prometheus")
	wantPhrases(t, got.stderr, "since 1.30", "maxNodes")
	wantPhrases(t, got.stdout, `capacity_pool_info{autoscaled="unknown",pool="web"} 1`)
}
