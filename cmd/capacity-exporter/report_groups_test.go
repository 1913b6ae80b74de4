package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/fixture"
)

// ownedCluster has two replicas of a Deployment with a sidecar, a CronJob's pod whose init container asks
// for more than the rest, a pod with no owner and no reading, and one that waits.
func ownedCluster() []kube.Object {
	const size = "cpu=10 memory=10Gi pods=110"
	at := time.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC)
	shop := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop", Labels: fixture.Pairs("team=red")}}
	kube.Namespace.Stamp(shop)
	objects := []kube.Object{
		shop,
		fixture.Node("a", "agentpool=p topology.kubernetes.io/zone=east role=", size, ""),
		fixture.Node("b", "agentpool=p failure-domain.beta.kubernetes.io/zone=east", size, ""),
		fixture.Node("c", "agentpool=q", size+" nvidia.com/gpu=2 example.com/tun=1000", ""),
		fixture.NodeMetrics("a", "cpu=5 memory=5Gi", at),
	}
	for _, node := range []string{"a", "b"} {
		pod := fixture.Pod("shop/web-5d9-"+node, node, "cpu=1 memory=1Gi", "memory=2Gi")
		pod.Labels = fixture.Pairs("app=web pod-template-hash=5d9")
		pod.Spec.InitContainers = []corev1.Container{fixture.Sidecar("proxy", "cpu=100m memory=128Mi", "")}
		reading := fixture.PodMetrics("shop/"+pod.Name, "cpu=250m memory=512Mi", at)
		reading.Containers = append(reading.Containers,
			metricsv1beta1.ContainerMetrics{Name: "proxy", Usage: fixture.Resources("cpu=150m memory=32Mi")})
		objects = append(objects, fixture.OwnedBy("ReplicaSet", "web-5d9", pod), reading)
	}
	backup := fixture.Pod("shop/backup-29539440-x", "a", "cpu=500m memory=256Mi", "")
	backup.Labels = fixture.Pairs("team=blue")
	backup.Spec.InitContainers = []corev1.Container{fixture.Container("fetch", "cpu=2", "")}
	return append(objects,
		fixture.OwnedBy("Job", "backup-29539440", backup),
		fixture.PodMetrics("shop/"+backup.Name, "cpu=100m memory=300Mi", at),
		fixture.Pod("data/debug", "c", "cpu=3 memory=1Gi", ""),
		fixture.Unschedulable("", fixture.Pod("data/huge", "", "cpu=99", "")))
}

func TestReportSaysWhoseItIs(t *testing.T) {
	const total = "TOTAL 4 7.200 24% 0.000 0.900* 3.300*"
	wantAnswers(t, map[string][]string{
		"report --by workload --sort unused": {
			"NAMESPACE KIND WORKLOAD PODS CPU REQ % LIM USE UNUSED MEMORY REQ % LIM USE UNUSED " +
				"shop CronJob backup 1 2.000 6% 0.000 0.100 1.900 256Mi 0% 0Mi 300Mi 0Mi " +
				"shop Deployment web 2 2.200 7% 0.000 0.800 1.400 2304Mi 7% 4096Mi 1088Mi 1216Mi " +
				"data - (none) 1 3.000 10% 0.000 - - 1024Mi 3% 0Mi - - " + total,
			"no usage reading for 1 of 4 running pods",
		},
		"report --by workload --sort memory:unused": {"UNUSED shop Deployment web", "shop CronJob", "data -"},
		"report --by container --resource cpu": {
			"shop CronJob backup main 1 0.500 1% 0.000 0.100 0.400 shop CronJob backup (pod) 1 1.500 5% 0.000 0.000 1.500 " +
				"shop Deployment web main 2 2.000 6% 0.000 0.500 1.500 " +
				"shop Deployment web proxy 2 0.200 0% 0.000 0.300 0.000 " + total,
		},
		"report --by pod,container --resource cpu": {"data huge - - main 99.000", "shop web-5d9-a a p proxy 0.100 1%"},
		"report --by label:team":                   {"TEAM PODS", "blue 1 2.000", "red 2 2.200", "(none) 1 3.000", total},
		"report --by zone,label:team --resource cpu": {
			"east blue 1 2.000 10%", "east red 2 2.200 11%", "(none) (none) 1 3.000 30%", total,
		},
		"report --by zone":                    {"east 2 20.00 21% 0% 50%", "(none) 1 10.00 30%", "TOTAL 30.00 24%"},
		"report --by zone --sort unused":      {"east 2 20.00 21% 0% 50% 3.30 20.0Gi", "TOTAL 30.00 24% 0% 50% 3.30*"},
		"report --by node-label:role":         {`ROLE NODES`, `"" 1 10.00`, "(none) 2 20.00"},
		"report --by label:tema":              {"(none) 4 7.200", "Nothing here has label:tema"},
		"report --by label:tema -o json":      {`"unmatchedKeys": [ "label:tema" ]`},
		"report --pod.selector app=web":       {"Pending: no pods.", "a p 1 1.100 11%", "b p 1 1.100", "TOTAL 2 2.200"},
		"report --pod.selector app=wbe":       {"No pod on these nodes matches app=wbe"},
		"report --by workload -l agentpool=q": {"data - (none) 1", "TOTAL 1 3.000 30%"},
		"report --by container,label:team --pod.selector app -o json": {
			`"by": "container,label:team"`,
			`"namespace": "shop", "kind": "Deployment", "workload": "web", "container": "main", ` +
				`"group": { "label:team": "red" }`,
			`"requested": 2, "limit": 0, "usage": 0.5`, `"unused": 1.5`,
		},
		"report --by workload,zone --resource cpu -o csv": {
			"namespace,kind,workload,zone,resource,", ",virtual,unused", "shop,Deployment,web,east,cpu,core,2.2,", ",false,1.4",
		},
	}, ownedCluster()...)
}

func TestTheDefaultTableHasOneLineForANode(t *testing.T) {
	table := runProgram(t, dumpOfObjects(t, ownedCluster()...), "report --from-file -").ok(t)
	wantPhrases(t, table,
		"NODE POOL CPU REQ LIM USE MEMORY REQ LIM USE OTHER REQUESTS IN DANGER? "+
			"a p 10.00 31% 0% 50% 10.0Gi 13% 20% 50% no "+
			"b p 10.00 11% 0% - 10.0Gi 11% 20% - unknown: no reading "+
			"c q 10.00 30% 0% - 10.0Gi 10% 0% - nvidia.com/gpu 0/2 unknown: no reading TOTAL")
	if !strings.Contains(table, "\nIn danger: unknown for 2 nodes. Pending: 1 pod, 1 unschedulable.\nNext: fit --pending") {
		t.Errorf("it does not open with nodes in danger and pending pods:\n%s", table)
	}
	if strings.Contains(strings.ToLower(table), "month") {
		t.Errorf("there is money without prices:\n%s", table)
	}

	full := []kube.Object{
		fixture.Node("full", "", "cpu=1 memory=1Gi pods=1", ""), fixture.Pod("a/p", "full", "cpu=1m", ""),
		fixture.Node("roomy", "", "cpu=1 memory=1Gi pods=9", ""),
	}
	wantAnswers(t, map[string][]string{
		"report":                 {"pods 1/1", "roomy unpooled 1.00 0% 0% - 1.0Gi 0% 0% - unknown"},
		"report --over 50":       {"full unpooled 1.00 0% 0% - 1.0Gi 0% 0% - pods 1/1", "1 of 2 nodes shown"},
		"report --resource pods": {"NODE POOL PODS REQ IN DANGER? full unpooled 1 100%"},
		"report --sort free":     {"USE FREE MEMORY", "roomy", "full"},
	}, full...)
}

func TestLabelsWithoutNamespacesAreSaidToBeThePodsOwn(t *testing.T) {
	dump := dumpOfObjects(t, ownedCluster()[1:]...)
	const args = "report --from-file - --by label:team"
	wantPhrases(t, runProgram(t, dump, args).ok(t), "blue 1", "(none) 3", "No namespaces were read")
	wantPhrases(t, runProgram(t, dump, args+" -o json").ok(t), `"namespacesUnread": true`)
}

// In pool p a core costs 0.1 an hour and a GiB 0.01, so a node costs 1.1. Pool q has no price.
func TestReportGivesEachRowsCost(t *testing.T) {
	path := filepath.Join(t.TempDir(), "config.yaml")
	const prices = "version: 1\nprices: {currency: EUR, default: {perCoreHour: 0.1, perGiBHour: 0.01}}\n"
	if err := os.WriteFile(path, []byte(prices), 0o600); err != nil {
		t.Fatal(err)
	}
	report := "report --config.file " + path
	wantAnswers(t, map[string][]string{
		report + " --by pool": {
			"EUR/MONTH", "p 2", "1606.00", "TOTAL", "1606.00*", "The nodes cost 1606.00 EUR a month", "no price for 1 node",
		},
		report + " --by pool -o json": {
			`"currency": "EUR"`, `"costPerHour": 2.2, "costParts": { "daemonsets": 0, "reserved": 0, ` +
				`"unrequested": 1.755, "workloads": 0.445 }`, `"pool": "q"`, `}, "unpricedNodes": 1, "resources"`,
		},
		report + " --by container --sort cost -o json": {
			`"container": "main", "costPerHour": 0.22,`, `"container": "(pod)", "costPerHour": 0.15,`,
			`"container": "main", "costPerHour": 0.0525,`, `"container": "proxy", "costPerHour": 0.0225,`,
			`"container": "main", "unpricedPods": 1,`, `"total": { "costPerHour": 0.445, "unpricedPods": 1,`,
		},
		report + " --by namespace -o csv": {
			",unused,unused_partial,cost_per_hour,unpriced", ",,true shop,cpu,", ",3.3,false,0.445,false shop,memory,",
			",,false shop,pods,",
		},
	}, ownedCluster()...)
}

func TestReportRefusesWhatItCannotGroupOrSort(t *testing.T) {
	for args, message := range map[string]string{
		"--by team":                      "--by team needs --team.label KEY",
		"--by zone,":                     `--by: "" is not`,
		"--by label:":                    "does not end in a label's key",
		"--by node-label:a=b":            "does not end in a label's key",
		"--pod.selector a=(":             "--pod.selector:",
		"--by zone -n shop":              "try --by namespace,zone",
		"--by zone -L rack":              "--label-columns needs",
		"--sort cost":                    "no prices",
		"--sort pods:unused":             "only cpu and memory",
		"--by workload --sort free":      "nothing free",
		"--pod.selector a -o prometheus": "only --node.selector narrows it",
	} {
		got := runProgram(t, "", reportSmall+args)
		if got.code != exitBadInput || !strings.Contains(got.stderr, message) {
			t.Errorf("%s: exit %d, %s", args, got.code, got.stderr)
		}
	}
}

func TestAWideTableDropsItsLesserColumnsAndKeepsItsWarnings(t *testing.T) {
	for args, phrases := range map[string][]string{
		"node": {
			"TOTAL", "NODE STATE OTHER REQUESTS IN DANGER?", "example-batch-2 cordoned",
			"example-database-1 hugepages-2Mi 4Gi/4Gi yes: MemoryPressure", "example-gpu-2 nvidia.com/gpu 4/3",
		},
		"pool":                  {"1 close", "TOTAL", "gpu", "nvidia.com/gpu 6/7"},
		"namespace":             {"LIM USE UNUSED"},
		"workload":              {"CPU REQ USE UNUSED MEMORY REQ", "--long has the columns"},
		"workload --sort limit": {"CPU REQ LIM USE"},
		"pod":                   {"NAMESPACE POD NODE CPU REQ USE MEMORY REQ"},
		"container":             {"WORKLOAD CONTAINER"},
	} {
		table := runProgram(t, "", "report --demo --by "+args).ok(t)
		wantPhrases(t, table, phrases...)
		for line := range strings.SplitSeq(table, "\n") {
			if len(line) > 120 {
				t.Errorf("--by %s has a line of %d columns:\n%s", args, len(line), line)
				break
			}
		}
	}
	wantPhrases(t, runProgram(t, "", "report --demo --by workload -o markdown").ok(t), "| % | LIM |", "OTHER REQUESTS")
}
