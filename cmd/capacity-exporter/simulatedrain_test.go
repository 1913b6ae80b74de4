package main

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestDrainAndLoseOnTheExample(t *testing.T) {
	for args, want := range map[string]struct {
		code    int
		phrases []string
	}{
		"drain example-general-4":      {0, []string{"Yes: draining example-general-4 moves 1 pod", "shop/api-2"}},
		"drain node/example-general-4": {0, []string{"Yes: draining example-general-4"}},
		"drain example-batch-2":        {1, []string{"No controller would replace data/report-1.", "add --force"}},
		// zone-c has no other node of web's pool, and prometheus's volume is there too.
		"drain example-general-3": {1, []string{
			"No: draining example-general-3 leaves 1 of 2 pods with no node.", "Deployment web", "spread: zone-a has 1",
			"add 2 new nodes like example-general-3 (pool general, in zone-c)",
		}},
		"drain example-general-3 --add general=1": {3, []string{"may take the room first: shop/web-4."}},
		"drain example-general-3 --add general=2": {0, []string{"Yes:", "This is with 2 new nodes", "shop/web-3"}},
		"drain example-legacy-1":                  {1, []string{"billing/invoices never allows an eviction"}},
		"drain example-database-1": {1, []string{
			"No other node reaches the volume of data/postgres-0.",
		}},
		"drain --each node --nodes cloud.google.com/gke-nodepool=general --add general=2 --delete-emptydir-data": {3, []string{
			"Cannot tell: for 2 of 4 nodes", "only if the new node of the pool general comes up in zone-b",
		}},
		"drain example-batch-1": {0, []string{"Yes, with 1 new node:", "in the pool batch"}},
		"lose --nodes topology.kubernetes.io/zone=zone-c": {1, []string{
			"No: losing 3 nodes", "StatefulSet prometheus monitoring 0 of 1 remain", "once the lost nodes are deleted", "shop/web-3",
		}},
		"lose --each zone -o markdown": {1, []string{"**No: 3 of 3 zones cannot be lost safely.**", "| zone-a | **no** | 7 |"}},
	} {
		got := runProgram(t, "", "simulate --demo "+args)
		if got.code != want.code {
			t.Errorf("%s: exit %d, want %d\n%s%s", args, got.code, want.code, got.stdout, got.stderr)
		}
		wantPhrases(t, got.stdout, want.phrases...)
	}
}

func TestASnapshotGivesTheSameDisruptions(t *testing.T) {
	snapshot := runProgram(t, "", "snapshot --demo").ok(t)
	for _, args := range []string{"simulate drain --each node -o json", "simulate lose --each zone -o json"} {
		args += " --config.file ../../internal/source/demo/config.yaml" // for the prices of new nodes
		want, got := runProgram(t, "", args+" --demo"), runProgram(t, snapshot, args+" --from-file -")
		var answer struct {
			Scenarios []struct{ Lost []struct{ Cause string } }
		}
		if err := json.Unmarshal([]byte(got.stdout), &answer); err != nil || got.stdout != want.stdout {
			t.Errorf("%s: %v, or it differs:\n%s", args, err, got.stdout)
		}
		if !strings.Contains(got.stdout, `"empty_dir"`) || strings.Contains(got.stdout, "null") {
			t.Errorf("%s should name an emptyDir, and have no null", args)
		}
	}
}

func TestABadDisruptionExits2WithTheNearestNames(t *testing.T) {
	const zone = "topology.kubernetes.io/zone"
	for args, cause := range map[string]string{
		"drain":                                        "say which nodes go",
		"drain example-genral-1":                       "did you mean example-general-1?",
		"drain example-gpu-1 --nodes a=b":              "not both",
		"drain -l a=b":                                 "--nodes SELECTOR",
		"drain --nodes a=(":                            "--nodes: ",
		"lose --nodes zone=zone-a":                     "did you mean " + zone + "?",
		"lose --nodes " + zone + "=zone-aa":            "did you mean zone-a?",
		"lose --each topology.kubernetes.io/zon":       "did you mean " + zone + "?",
		"drain example-gpu-1 --add gpus=1":             "did you mean gpu?",
		"drain example-gpu-1 --add gpu":                "should be POOL=N",
		"drain example-gpu-1 --add gpu=-1":             "should be POOL=N",
		"drain example-gpu-1 --add gpu:zone-x=1":       `there is no zone "zone-x"`,
		"drain example-gpu-1 --add gpu=99999999":       "at most 5000 nodes",
		"lose --nodes " + zone + "=zone-b --add gpu=1": "would be among those that are lost",
		"lose example-database-1 --each " + zone:       "none of the nodes has a value",
	} {
		got := runProgram(t, "", "simulate --demo "+args)
		if got.code != exitBadInput || got.stdout != "" || !strings.Contains(got.stderr, cause) {
			t.Errorf("%q: got %+v, want %q", args, got, cause)
		}
	}
	for args, cause := range map[string]string{"--loss.label a=b": "not a label key", "--loss.label a -l b": "every node"} {
		if got := runProgram(t, "", "serve --demo "+args); got.code != exitBadInput || !strings.Contains(got.stderr, cause) {
			t.Errorf("%q: got %+v, want %q", args, got, cause)
		}
	}
}
