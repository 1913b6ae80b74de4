package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/simulatetest"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// steadyPrometheus says that the workload web has used this many cores, and 1000Mi, for a week.
func steadyPrometheus(t *testing.T, cores float64) string {
	return faultyPrometheus(t, cores, func(_, reply string) string { return reply })
}

// faultyPrometheus is steadyPrometheus with replies that spoil may change.
func faultyPrometheus(t *testing.T, cores float64, spoil func(query, reply string) string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		const series = `{"metric":{"pod_pattern":"web","container":"main","namespace":"shop","pod":%q},"value":[1,"%v"]}`
		var result string
		query := r.FormValue("query")
		switch {
		case strings.HasPrefix(query, "count_over_time"), strings.Contains(query, "timestamp"):
			result = fmt.Sprintf(series, "", 7*24*3600)
		case strings.HasPrefix(query, "quantile_over_time"), strings.Contains(query, "irate"):
			result = fmt.Sprintf(series, "", cores)
		case strings.HasPrefix(query, "topk"):
			result = fmt.Sprintf(series, regexp.MustCompile(`web-[-\w]+`).FindString(query), 1)
		case strings.Contains(query, "working_set") && !strings.Contains(query, "resets"):
			result = fmt.Sprintf(series, "", 1000<<20)
		}
		fmt.Fprint(w, spoil(query, `{"status":"success","data":{"resultType":"vector","result":[`+result+`]}}`))
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// fourOnFive is five nodes of 4 cores. Four of them have a pod of web, which requests 3 cores and 2Gi.
func fourOnFive(t *testing.T) string {
	var objects []kube.Object
	for i, letter := range "bcdfg" {
		node := simulatetest.Node(fmt.Sprint("node-", i), "main", "a", 4)
		objects = append(objects, node)
		if i < 4 {
			pod := simulatetest.Pod("web", i, node.Name, "cpu=3 memory=2Gi", "")
			pod.Name = "web-xxxx" + string(letter)
			objects = append(objects, pod)
		}
	}
	return wholeDumpOf(t, objects...)
}

func TestRightsizeOpensWithWhatItFrees(t *testing.T) {
	priced := " --config.file " + tempFile(t, "config.yaml", "version: 1\nprices: {currency: EUR, default: {perHour: 0.1}}")
	unpriced := " --config.file " + tempFile(t, "config.yaml", "version: 1\nprices: {instanceTypes: {x: {perHour: 1}}}")
	for name, c := range map[string]struct {
		cores   float64
		flags   string
		phrases []string
	}{
		// Three pods of 1150m fit in 90% of a node, so two nodes hold all four. The empty node could go anyway.
		"packed tightly": {1, priced + " --survive none", []string{
			"CPU: 7.40 cores.", "Memory: 3.51 GiB.", "Nodes: 2. With the advice 3 could go, and 1 without it.",
			"Money: 146.00 EUR a month. All the nodes that could go with it cost 219.00 EUR a month.",
		}},
		// To outlive a node they need three, and today they need the empty one.
		"lower requests": {1, priced, []string{
			"Nodes: 2. With the advice 2 could go, and 0 without it.", "With --survive none, 3 could go", "73.00 EUR a month",
		}},
		"as JSON":             {1, priced + " -o json", []string{`"cpu": 7.4,`, `"nodes": 2, "savingPerHour": 0.2, "currency": "EUR"`}},
		"nodes with no price": {1, unpriced, []string{"Nodes: 2.", "Money: unknown"}},
		// No two pods of 2300m share a node.
		"too little to free a node": {2, priced, []string{"CPU: 2.80 cores.", "Nodes: none.", "Money: none."}},
		"higher requests":           {3, "", []string{"CPU: none; it needs 1.80 cores more.", "Nodes: none.", "Too low"}},
		"more than any node has":    {4, "", []string{"CPU: 0.00 cores.", "no node that it may run on is large enough"}},
	} {
		t.Run(name, func(t *testing.T) {
			args := "rightsize --from-file - --prometheus.url " + steadyPrometheus(t, c.cores) + c.flags
			output := runProgram(t, fourOnFive(t), args).ok(t)
			wantPhrases(t, output, c.phrases...)
			if c.flags == "" && strings.Contains(output, "Money") {
				t.Errorf("money with no prices:\n%s", output)
			}
		})
	}
}

func TestShrinkRemovesTheNodesThatTheAdviceCounted(t *testing.T) {
	var advice struct{ Frees struct{ Removable []string } }
	var shrunk struct{ Removable []string }
	output := runProgram(t, "", "rightsize --demo -o json").ok(t)
	if err := json.Unmarshal([]byte(output), &advice); err != nil {
		t.Fatal(err)
	}
	output = runProgram(t, "", "simulate shrink --demo -o json --requests "+tempFile(t, "advice.json", output)).ok(t)
	if err := json.Unmarshal([]byte(output), &shrunk); err != nil {
		t.Fatal(err)
	}
	if len(shrunk.Removable) == 0 || !slices.Equal(advice.Frees.Removable, shrunk.Removable) {
		t.Errorf("rightsize counts %v, and shrink removes %v", advice.Frees.Removable, shrunk.Removable)
	}
}

func TestRightsizeRefusesBadInput(t *testing.T) {
	for args, cause := range map[string]string{
		"--from-file x":                     "needs --prometheus.url",
		"--demo --prometheus.tenant blue":   "needs --prometheus.url",
		"--demo --prometheus.url host:9090": "must look like http://host:9090",
		"--demo --window 7":                 "not a duration such as 7d",
		"--demo --window 12h":               "too short",
		"--demo --window 1y":                "over the limit of 90d",
		"--demo -l a=b":                     "would hide some of a workload's pods",
		"--demo -n shpo":                    "shop",
		"--demo deployment/wbe":             "deployment/web",
		"--demo --prometheus.url " + steadyPrometheus(t, 1) + " --prometheus.matcher prod": "not a label matcher",
	} {
		got := runProgram(t, "", "rightsize "+args)
		if got.code != exitBadInput || got.stdout != "" || !strings.Contains(got.stderr, cause) {
			t.Errorf("%s: got %+v, want %q", args, got, cause)
		}
	}
}

func TestAPartialOrMalformedReplyGivesNoAdvice(t *testing.T) {
	for cause, spoil := range map[string]func(query, reply string) string{
		"isPartial": func(_, reply string) string { return `{"isPartial":true,` + reply[1:] },
		"not that of Prometheus' API": func(query, reply string) string {
			if strings.Contains(query, "oom_events") {
				return "{}"
			}
			return reply
		},
		"malformed": func(_, _ string) string {
			return `{"status":"success","data":{"resultType":"vector","result":[null]}}`
		},
		"lacks its labels": func(query, reply string) string {
			if strings.Contains(query, "working_set") {
				return `{"status":"success","data":{"resultType":"vector","result":[null]}}`
			}
			return reply
		},
	} {
		got := runProgram(t, fourOnFive(t), "rightsize -o json --from-file - --prometheus.url "+faultyPrometheus(t, 1, spoil))
		if got.code != int(exitCannotTell) || !strings.Contains(got.stdout, cause) || strings.Contains(got.stdout, "recommended") {
			t.Errorf("%s: got %+v", cause, got)
		}
	}
}

// workloadWeb is a dump of a node, and of one pod of a Deployment or a CronJob, whose only pod has then failed.
func workloadWeb(kind, owners, resources string) string {
	apiVersion, controller, name, phase := "apps/v1", "ReplicaSet", "web-7d9f8b6c5d", "Running"
	if kind == "CronJob" {
		apiVersion, controller, name, phase = "batch/v1", "Job", "web-29900000", "Failed"
	}
	return fmt.Sprintf(`---
{apiVersion: v1, kind: Node, metadata: {name: a},
  status: {capacity: {cpu: 16, memory: 64Gi, pods: 110}, conditions: [{type: Ready, status: "True"}]}}
---
{apiVersion: %s, kind: %s, metadata: {name: web, namespace: shop, ownerReferences: [%s]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: %s-bcdfg, namespace: shop, labels: {pod-template-hash: 7d9f8b6c5d},
  ownerReferences: [{apiVersion: %[1]s, kind: %[5]s, name: %[4]s, controller: true}]},
  spec: {nodeName: a, containers: [{name: main, resources: {%[6]s}}]}, status: {phase: %[7]s}}
`, apiVersion, kind, owners, name, controller, resources, phase)
}

func TestWhatAPatchMayChange(t *testing.T) {
	const (
		burstable  = "requests: {cpu: 4, memory: 2Gi}"
		guaranteed = "requests: {cpu: 2, memory: 2Gi}, limits: {cpu: 2, memory: 2Gi}"
		operator   = "{apiVersion: example.com/v1, kind: Collector, name: main, controller: true}"
		autoscaler = "---\n{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web, namespace: shop}, " +
			"spec: {maxReplicas: 9, scaleTargetRef: {kind: Collector, name: main}}}\n"
		inOwner = "set it in its owner, Collector main, which would undo a patch. There is nothing to patch."
	)
	// It uses 1.98 cores and 1000Mi, which with the margin are 2277m and 1150Mi.
	for name, c := range map[string]struct{ dump, want string }{
		"a Guaranteed pod stays so, in whole cores": {
			workloadWeb("Deployment", "", guaranteed), `limits: cpu: "3" memory: 1150Mi requests: cpu: "3" memory: 1150Mi`,
		},
		"a raised limit keeps its ratio": {
			workloadWeb("Deployment", "", "requests: {cpu: 1, memory: 2Gi}, limits: {cpu: 2}"), "limits: cpu: 4554m requests: cpu: 2277m",
		},
		"a BestEffort pod stays so":      {workloadWeb("Deployment", "", ""), "so add it yourself. There is nothing to patch."},
		"an operator's Deployment":       {workloadWeb("Deployment", operator, burstable), "(cpu=2277m memory=1150Mi): " + inOwner},
		"an operator's CronJob":          {workloadWeb("CronJob", operator, burstable), inOwner},
		"an owner that is no controller": {workloadWeb("Deployment", strings.Replace(operator, "true", "false", 1), burstable), inOwner},
		"an HPA on the owner":            {workloadWeb("Deployment", operator, burstable) + autoscaler, "(memory=1150Mi): " + inOwner},
	} {
		// A snapshot must keep all that the advice rests on.
		for _, input := range []string{c.dump, runProgram(t, c.dump, "snapshot --from-file -").ok(t)} {
			got := runProgram(t, input, "rightsize -o yaml --from-file - --prometheus.url "+steadyPrometheus(t, 1.98))
			if !strings.Contains(strings.Join(strings.Fields(strings.ReplaceAll(got.stdout, "#", "")), " "), c.want) {
				t.Errorf("%s: got %+v", name, got)
			}
		}
	}
}

func TestRightsizeAnswersWhenEveryPodHasFinished(t *testing.T) {
	dump := workloadWeb("CronJob", "", "requests: {cpu: 4, memory: 2Gi}")
	output := runProgram(t, dump, "rightsize --from-file - --prometheus.url "+steadyPrometheus(t, 1)).stdout
	wantPhrases(t, output, "2 too high", "CPU: 0.00 cores.")
}
