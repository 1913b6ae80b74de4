//go:build bench

package bench

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/simulatetest"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// fullShare is how much of a well-packed cluster's CPU is requested.
const fullShare = 0.87

// writeBusyDump has a cluster whose workloads have the rules of real ones.
func writeBusyDump(b *testing.B, nodes int) string {
	items := simulatetest.Busy(nodes, fullShare)
	for _, item := range items {
		for _, kind := range kube.Kinds(kube.ForEverything) {
			if kind.Holds(item) {
				kind.Stamp(item)
			}
		}
	}
	list, err := json.Marshal(items)
	testenv.Must(b, err)
	return testenv.WriteFile(b, "busy.json", `{"apiVersion":"v1","kind":"List","items":`+string(list)+"}")
}

// simulate runs a question on a dump, and prints its verdict and cost.
func simulate(b *testing.B, program, dump, question string) wholeRun {
	run := runOnDump(b, dump, program, strings.Fields("simulate "+question+" -o json --accept unread_kind")...)
	var answer struct{ Verdict string }
	testenv.Must(b, json.Unmarshal(run.output, &answer))
	fmt.Printf("%s: %s, in %.2f s of CPU\n", question, answer.Verdict, run.cpuSeconds)
	return run
}

func BenchmarkUpgradeBesideDrains(b *testing.B) {
	program, dump := testenv.Build(b, "capacity-exporter"), writeBusyDump(b, 300)
	fmt.Printf("\nOn 300 nodes that are %.0f%% full:\n", 100*fullShare)
	drains := simulate(b, program, dump, "drain --each node")
	for _, strategy := range []string{"eks", "gke", "aks", "in-place"} {
		run := simulate(b, program, dump, "upgrade --strategy "+strategy)
		judge(b, "upgrade over the drains", run.cpuSeconds/drains.cpuSeconds, 10)
	}
}
