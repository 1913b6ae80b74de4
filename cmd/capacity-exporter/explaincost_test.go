package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// An eighth of each node is reserved. On a, a sixteenth is a DaemonSet's and a quarter a workload's.
const clusterToPrice = `
kind: List
items:
- {kind: Node, metadata: {name: a, labels: {agentpool: same, node.kubernetes.io/instance-type: big}}, status: &size {
    capacity: {cpu: "4", memory: 16Gi}, allocatable: {cpu: 3500m, memory: 14Gi}}}
- {kind: Node, metadata: {name: b, labels: {agentpool: same, node.kubernetes.io/instance-type: big}}, status: *size}
- {kind: Node, metadata: {name: c, labels: {agentpool: mixed, node.kubernetes.io/instance-type: big}}, status: *size}
- {kind: Node, metadata: {name: d, labels: {agentpool: mixed}}, status: *size}
- {kind: Node, metadata: {name: e, labels: {agentpool: spot, node.kubernetes.io/instance-type: big}}, status: *size}
- {kind: Node, metadata: {name: v, labels: {type: virtual-kubelet}}, status: *size}
- {kind: Pod, metadata: {name: logs, ownerReferences: [{kind: DaemonSet, name: logs, controller: true}]},
   spec: {nodeName: a, containers: [{name: main, resources: {requests: {cpu: 250m, memory: 1Gi}}}]}}
- {kind: Pod, metadata: {name: web},
   spec: {nodeName: a, containers: [{name: main, resources: {requests: {cpu: "1", memory: 4Gi}}}]}}
`

func pricedDump(t *testing.T) (flags string) {
	t.Helper()
	return " --from-file - --config.file " + tempFile(t, "config.yaml", `
version: 1
prices: {currency: EUR, instanceTypes: {big: {perHour: 0.32}}}
nodePools: [{name: spot, price: {perHour: 0.08}}]`)
}

func TestExplainSaysWhatTheReservationCosts(t *testing.T) {
	for node, phrases := range map[string][]string{
		"a": {
			"What it costs EUR a month", "reserved 29.20", "DaemonSets 14.60",
			"workloads 58.40", "unrequested 131.40", "price 233.60",
			"the instance type big", "29.20 EUR a month here, and 58.40 EUR on the pool's 2 nodes",
		},
		"c": {"at least 29.20 EUR in the whole pool: 1 of its nodes had no price"},
		"d": {"What it costs The node has no price", "Totals leave it out"},
		"e": {"price 58.40", "that of the pool spot", "costs 7.30 EUR a month."},
		"v": {"What it costs A virtual node has no price"},
	} {
		wantPhrases(t, runProgram(t, clusterToPrice, "explain --long "+node+pricedDump(t)).ok(t), phrases...)
	}
}

func TestExplainsJSONHasTheCostOrSaysThatThereIsNoPrice(t *testing.T) {
	for node, want := range map[string]string{
		"a": `{"currency":"EUR","source":"instance_type","perHour":0.32,` +
			`"parts":{"daemonsets":0.02,"reserved":0.04,"unrequested":0.18,"workloads":0.08}}`,
		"d": `{"currency":"EUR","unpriced":true}`,
	} {
		var answer struct{ Cost json.RawMessage }
		output := runProgram(t, clusterToPrice, "explain -o json "+node+pricedDump(t)).ok(t)
		if err := json.Unmarshal([]byte(output), &answer); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, strings.Join(strings.Fields(string(answer.Cost)), "")); diff != "" {
			t.Errorf("%s (-want +got):\n%s", node, diff)
		}
	}
}

func TestWithNoPricesExplainSaysNothingOfMoney(t *testing.T) {
	for _, format := range []string{"table", "json"} {
		output := runProgram(t, clusterToPrice, "explain a --from-file - -o "+format).ok(t)
		if strings.Contains(output, "cost") || strings.Contains(output, "price") {
			t.Error(output)
		}
	}
}
