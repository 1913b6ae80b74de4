package compat

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

// checkCommands compares the exit code, stderr and stdout of each command with one golden file.
func checkCommands(t *testing.T, name string, commands ...string) {
	t.Helper()
	var transcript strings.Builder
	for _, args := range commands {
		r := run(t, exporter, args)
		fmt.Fprintf(&transcript, "$ %s %s\n--- exit code %d\n--- stderr\n%s--- stdout\n%s\n",
			exporter, args, r.exitCode, r.stderr, r.stdout)
	}
	checkGolden(t, name+".txt", transcript.String())
}

func TestGoldenReport(t *testing.T) {
	// JSON and YAML take a line for each figure, so their long reports are cut to a few pools.
	fewerRows := map[string]string{"node": " --pool general,gpu", "pod": " --pool gpu,batch"}
	for _, by := range []string{"node", "pool", "namespace", "pod"} {
		report := "report --demo --by " + by
		checkCommands(t, "report-"+by+"-table", report, report+" --long")
		checkCommands(t, "report-"+by+"-csv", report+" -o csv")
		checkCommands(t, "report-"+by+"-json", report+" -o json"+fewerRows[by])
		checkCommands(t, "report-"+by+"-yaml", report+" -o yaml"+fewerRows[by])
	}
	checkCommands(t, "report-groups",
		"report --demo --by workload --sort memory:unused",
		"report --demo --by container -n shop",
		"report --demo --by label:team,pool --sort cost",
		"report --demo --by zone -o markdown",
		"report --demo --by label:team -o csv",
		"report --demo --by container,zone --pool gpu -o json")
	checkCommands(t, "report-review", "report --demo -o markdown")
	// The scrape holds every node's series already.
	checkCommands(t, "report-prometheus", "report --demo -o prometheus -l eks.amazonaws.com/nodegroup=gpu")
	checkCommands(t, "report-options",
		"report --demo --basis capacity --sort memory:usage --resource memory -L topology.kubernetes.io/zone",
		"report --demo --over 100",
		"report --demo --by pod -n shop --sort requested",
		"report --demo --by pool --pool.label topology.kubernetes.io/zone",
		"report --demo --pool absent",
		"report --demo -n shop")
}

func TestGoldenExplain(t *testing.T) {
	var report struct{ Rows []struct{ Node string } }
	if err := json.Unmarshal([]byte(mustRun(t, exporter, "report --demo -o json").stdout), &report); err != nil {
		t.Fatal(err)
	}
	var commands []string
	for _, row := range report.Rows {
		commands = append(commands, "explain --demo "+row.Node)
	}
	checkCommands(t, "explain", append(commands, "explain --demo gpu")...)
}

func TestGoldenFit(t *testing.T) {
	for name, questions := range map[string][]string{
		"sizes": {
			"--cpu 500m --memory 1Gi",
			"--cpu 64",
			"--cpu 4 --resource nvidia.com/gpu=1 --toleration nvidia.com/gpu --replicas 3",
		},
		"manifest": {"-f testdata/workloads.yaml", "-f testdata/admission.yaml"},
		"pod":      {"--pod ml/train-large", "--pod shop/web-1"},
		"class":    {"--class default/large", "--class research/standard", "--class default/batch"},
		"user":     {"--user user-3"},
	} {
		for _, format := range []string{"table", "json"} {
			var commands []string
			for _, question := range questions {
				commands = append(commands, "fit --demo "+question+" -o "+format)
			}
			checkCommands(t, "fit-"+name+"-"+format, commands...)
		}
	}
	checkCommands(t, "fit-options", "fit --demo --user user-1", "fit --demo --memory 4 --all-nodes", "fit --demo")
}

func TestGoldenReserve(t *testing.T) {
	const (
		one     = "reserve --provider gke --kubernetes-version 1.33 --cpu 2 --memory 8Gi"
		several = "reserve --provider gke,eks,aks,ack,openshift,k3s,kubeadm --kubernetes-version 1.33 " +
			"--cpu 2,16 --memory 8Gi,64Gi"
	)
	checkCommands(t, "reserve-table", one, several, one+" --provider absent")
	checkCommands(t, "reserve-json", several+" -o json")
}

func TestGoldenRightsize(t *testing.T) {
	checkCommands(t, "rightsize-table", "rightsize --demo", "rightsize --demo -n shop -o yaml")
	checkCommands(t, "rightsize-json", "rightsize --demo -o json api search postgres etl")
}

func TestGoldenQuotas(t *testing.T) {
	checkCommands(t, "quotas", "quotas --demo", "quotas")
}

func TestGoldenSnapshot(t *testing.T) {
	checkCommands(t, "snapshot", "snapshot --demo")
}
