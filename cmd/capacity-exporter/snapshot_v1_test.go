package main

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

// The file stands for those that people have kept. It is never regenerated: a new format gets a new file.
const snapshotVersion1 = "testdata/snapshot-v1.json"

func TestASnapshotOfVersion1OpensWhole(t *testing.T) {
	const source = fitConfig + "--from-file " + snapshotVersion1
	again := runProgram(t, "", "snapshot"+source).ok(t)
	if diff := cmp.Diff(decodeAs[any](t, contentOf(t, snapshotVersion1)), decodeAs[any](t, again)); diff != "" {
		t.Errorf("something of it was not read:\n%s", diff)
	}
	checkFitAnswers(t, snapshotVersion1)
	wantPhrases(t, runProgram(t, "", "report --long"+source).ok(t),
		"TOTAL cpu 16.000 3.000 18%", "TOTAL memory 49152Mi 3072Mi 6% 4096Mi 8% 3072Mi 37% 13312Mi")
	series := runProgram(t, "", "report -o prometheus"+source).ok(t)
	for _, want := range []string{
		`capacity_node_reserved_part{node="a",part="eviction",pool="unpooled",resource="memory",unit="byte"} 104857600`,
		`capacity_node_daemonset_requested{node="a",pool="unpooled",resource="cpu",unit="core"} 2`,
		`capacity_node_pod_usage{node="b",pool="unpooled",resource="cpu",unit="core"} 0.005`,
		`capacity_quota_used{namespace="team",resource="requests.cpu",resourcequota="gold",unit="core"} 1`,
		`capacity_workload_idle_seconds{namespace="lab",resource_pool="open",workload="study"} 3600`,
	} {
		wantPhrases(t, series, want+" ")
	}
}
