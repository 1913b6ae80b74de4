package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

// dumpOfPools has a 4-core node for each "NODE POOL NAMESPACE CORES", with one pod.
func dumpOfPools(day string, nodes ...string) string {
	dump := `{apiVersion: capacity-exporter/v1, kind: Snapshot, metadata: {name: snapshot, creationTimestamp: "2026-` + day + `T00:00:00Z"}}`
	for _, node := range nodes {
		f := strings.Fields(node)
		dump += fmt.Sprintf(`
---
{apiVersion: v1, kind: Node, metadata: {name: %[1]s, labels: {agentpool: %[2]s}}, status: {conditions: [{type: Ready, status: "True"}],
  capacity: {cpu: "4", memory: 8Gi, pods: "9"}, allocatable: {cpu: "4", memory: 8Gi, pods: "9"}}}
---
{apiVersion: v1, kind: Pod, metadata: {namespace: %[3]s, name: on-%[1]s}, status: {phase: Running},
  spec: {nodeName: %[1]s, containers: [{name: c, resources: {requests: {cpu: "%[4]s"}}}]}}`, f[0], f[1], f[2], f[3])
	}
	return dump
}

func TestReportSince(t *testing.T) {
	then := tempFile(t, "then.yaml", dumpOfPools("10-01", "n1 web shop 1", "n2 old ads 2", "n3 db data 1"))
	now := tempFile(t, "now.yaml", dumpOfPools("11-01", "n1 web shop 1.5", "n3 db data 1", "n4 web ml 4", "n5 web ml 1"))
	prices := tempFile(t, "config.yaml", "{version: 1, prices: {currency: USD, default: {perHour: 0.1}}}")
	report := func(flags string) outcome {
		return runProgram(t, "", "report --config.file "+prices+" --from-file "+now+" --since "+then+" "+flags)
	}
	wantPhrases(t, report("--by pool").ok(t), "Since 2026-10-01 00:00 UTC: nodes +1, CPU requests +3.50, the month's cost in USD +73.00.",
		"web changed +2 +5.50", "+146.00", "old gone -1 -2.00", "-73.00", "TOTAL +1 +3.50", "before 3 4.00", "now 4 7.50", "1 row is the same")
	wantPhrases(t, report("--by namespace").ok(t), "ml new +2 +5.000", "ads gone -1 -2.000", "shop changed +0.500")
	wantPhrases(t, report("--by namespace --sort name").ok(t), "ads gone", "ml new", "shop changed")
	wantPhrases(t, report("--pool old").ok(t), "n2 old gone")
	wantPhrases(t, report("--by pool -o csv --resource cpu").ok(t), "change,before_requested", "changed,1,", "gone,2,", "same,1,")
	for _, by := range []string{"node", "zone", "pod", "workload", "container", "label:team,pool"} {
		for _, format := range []string{"table", "json", "yaml", "csv", "markdown"} {
			wantPhrases(t, report("--by "+by+" -o "+format).ok(t), "before")
		}
	}

	type figures struct{ Requested float64 }
	var answer struct {
		Rows []struct {
			Pool, Change string
			Before       *struct{ Nodes int }
			Resources    []struct {
				figures
				Before *figures
			}
		}
	}
	if err := json.Unmarshal([]byte(report("--by pool -o json").ok(t)), &answer); err != nil {
		t.Fatal(err)
	}
	if web := answer.Rows[0]; web.Pool != "web" || web.Before.Nodes != 1 || web.Resources[0].Requested != 6.5 || web.Resources[0].Before.Requested != 1 {
		t.Errorf("got %+v", web)
	}

	for args, cause := range map[string]string{
		"report --from-file " + then + " --since " + now: "swap the two",
		"report --demo --since " + then:                  "only one of the two is the example",
		"report --demo --since absent.json":              "--since: absent.json: no such file",
		"report --demo -o html --since " + then:          "-o html is a review",
	} {
		if got := runProgram(t, "", args); got.code != exitBadInput || !strings.Contains(got.stderr, cause) {
			t.Errorf("%s: got %+v, want %q", args, got, cause)
		}
	}
}
