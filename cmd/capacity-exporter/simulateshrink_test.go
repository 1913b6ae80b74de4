package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

// spareNodes is a dump of 4-core nodes that each run one pod of the Deployment shop/web.
func spareNodes(t *testing.T, nodes int, cpu string) (flag string) {
	t.Helper()
	var dump strings.Builder
	for i := range nodes {
		fmt.Fprintf(&dump, `---
kind: Node
metadata: {name: n%[1]d, labels: {node.kubernetes.io/instance-type: four}}
status:
  capacity: &size {cpu: "4", memory: 16Gi, pods: "110"}
  allocatable: *size
  conditions: [{type: Ready, status: "True"}]
---
kind: Pod
metadata:
  {namespace: shop, name: web-abc-%[1]d, labels: {pod-template-hash: abc},
   ownerReferences: [{kind: ReplicaSet, name: web-abc, controller: true}]}
spec: {nodeName: n%[1]d, containers: [{name: app, resources: {requests: {cpu: %[2]s}}}]}
status: {phase: Running}
`, i, cpu)
	}
	return " --from-file " + tempFile(t, "dump.yaml", dump.String()+noPolicies)
}

func TestShrinkAppliesAdviceAndPricesWhatGoes(t *testing.T) {
	const advice = `{"workloads": [{"namespace": "shop", "kind": "Deployment", "name": "web",
		"containers": [{"name": "app", "cpu": {"requested": 2.1, "recommended": %g}}]}]}`
	config := tempFile(t, "config.yaml", "version: 1\nprices: {currency: EUR, instanceTypes: {four: {perHour: 0.25}}}")
	shrink := "simulate shrink --survive none --config.file " + config + spareNodes(t, 6, "2100m")
	wantPhrases(t, runProgram(t, "", shrink).ok(t),
		"No node can go, of 6 nodes.", "shop/web-abc-0 (cpu 2100m) has nowhere to go: cpu on 5 nodes",
		"the most that packing allows")

	shrink += " --requests -"
	wantPhrases(t, runProgram(t, fmt.Sprintf(advice, 1.2), shrink).ok(t),
		"4 of 6 nodes can go, which saves 730.00 EUR a month.", "90% of its cpu", "Moves")
	var answer struct {
		Removable     []string
		Moves         []struct{ Namespace, Pod, From, To string }
		Kept          []struct{ BlockedBy []string }
		SavingPerHour float64
	}
	err := json.Unmarshal([]byte(runProgram(t, fmt.Sprintf(advice, 2.0), shrink+" --max-requested 100% -o json").ok(t)), &answer)
	if err != nil || len(answer.Removable) != 3 || len(answer.Moves) != 3 || answer.SavingPerHour != 0.75 ||
		fmt.Sprint(answer.Kept) != "[{[cpu]} {[cpu]} {[cpu]}]" {
		t.Errorf("%+v, %v", answer, err)
	}

	got := runProgram(t, fmt.Sprintf(advice, 5.0), shrink+" -o markdown")
	if got.code != int(exitTooFew) || !strings.Contains(got.stdout, "**No: with the changed requests, 6 pods") {
		t.Errorf("%+v", got)
	}
}

func TestShrinkCutsLongListsUnlessAllIsAsked(t *testing.T) {
	shrink := "simulate shrink" + spareNodes(t, 25, "2100m")
	wantPhrases(t, runProgram(t, "", shrink).ok(t), "And 5 more, which --all lists.", "first reason: cpu 25.")
	if got := strings.Count(runProgram(t, "", shrink+" --all").ok(t), "nowhere to go"); got != 25 {
		t.Errorf("%d nodes are listed", got)
	}
}

func TestMachinesRanksAListWithSizesAndTodaysType(t *testing.T) {
	const list = "Type;vCPUs;Memory (GiB);Price\nfour;4;16;0,25\neight;8;32;0,5\ntwo;2;8;0,1\n"
	args := "simulate machines --survive none --max-requested 100 --machines - --size cpu=16,memory=64Gi,price=1.1" + spareNodes(t, 6, "2100m")
	wantPhrases(t, runProgram(t, list, args).ok(t),
		"is 2 × eight, at 730.00 a month.", "Today it has 6 nodes, at 1095.00 a month.",
		"eight", "16x64Gi", "four (today's)", "two: shop/web-abc-0 needs cpu 2100m")
	var answer struct {
		Options []struct {
			Type, LimitedBy string
			Nodes           int
			CostPerHour     float64
		}
	}
	err := json.Unmarshal([]byte(runProgram(t, list, args+" -o json").ok(t)), &answer)
	if want := "[{eight cpu 2 1} {16x64Gi cpu 1 1.1} {four cpu 6 1.5}]"; fmt.Sprint(answer.Options) != want {
		t.Errorf("%+v, %v", answer, err)
	}
}

func TestShrinkAndMachinesExit2WithTheCause(t *testing.T) {
	for args, cause := range map[string]string{
		"shrink --demo --pool genral":                 "did you mean general?",
		"shrink --demo --survive zome":                "did you mean topology.kubernetes.io/zone",
		"shrink --demo --max-requested 0.9":           "not a whole percentage",
		"shrink --demo --max-requested 101":           "not a whole percentage",
		"shrink --demo --requests absent.json":        "absent.json: no such file",
		"shrink --demo --requests -":                  "standard input: is empty",
		"shrink --from-file - --requests -":           "cannot both read standard input",
		"shrink --demo -l a=b":                        "--pool",
		"machines --demo":                             "choose a pool with --pool: batch,",
		"machines --demo --pool gpus":                 "did you mean gpu?",
		"machines --demo --pool gpu --machines -":     "standard input: there are no headings",
		"machines --demo --size cpu=8":                "--size cpu=8: it needs both cpu and memory",
		"machines --demo --size cpu=8,memory=8Gi,x=1": `"x" is none of`,
	} {
		got := runProgram(t, "", "simulate "+args)
		if got.code != exitBadInput || got.stdout != "" || !strings.Contains(got.stderr, cause) {
			t.Errorf("%q: got %+v, want %q", args, got, cause)
		}
	}
}
