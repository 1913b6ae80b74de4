package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/simulate/simulatetest"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// steadyPrometheus says that the ReplicaSet web has used this many cores, and 1000Mi, for a week.
func steadyPrometheus(t *testing.T, cores float64) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		const series = `{"metric":{"pod_pattern":"web","container":"main"},"value":[1,"%v"]}`
		var result string
		switch query := r.FormValue("query"); {
		case strings.HasPrefix(query, "count_over_time"):
			result = fmt.Sprintf(series, 7*24*3600)
		case strings.HasPrefix(query, "quantile_over_time"):
			result = fmt.Sprintf(series, cores)
		case strings.Contains(query, "working_set"):
			result = fmt.Sprintf(series, 1000<<20)
		}
		fmt.Fprintf(w, `{"status":"success","data":{"resultType":"vector","result":[%s]}}`, result)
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
	dump, err := json.Marshal(struct {
		Kind  string        `json:"kind"`
		Items []kube.Object `json:"items"`
	}{"List", objects})
	if err != nil {
		t.Fatal(err)
	}
	return string(dump)
}

func TestRightsizeEndsWithWhatItFrees(t *testing.T) {
	priced := " --config.file " + tempFile(t, "config.yaml", "version: 1\nprices: {currency: EUR, default: {perHour: 0.1}}")
	unpriced := " --config.file " + tempFile(t, "config.yaml", "version: 1\nprices: {instanceTypes: {x: {perHour: 1}}}")
	for name, c := range map[string]struct {
		cores   float64
		flags   string
		phrases []string
	}{
		// Three pods of 1150m fit in 90% of a node, so two nodes hold all four. The empty node could go anyway.
		"lower requests": {1, priced, []string{
			"CPU: 7.40 cores.", "Memory: 3.51 GiB.", "Nodes: 2. With the advice 3 could go, and 1 without it.",
			"Money: 146.00 EUR a month. All the nodes that could go with it cost 219.00 EUR a month.",
		}},
		"as JSON":             {1, priced + " -o json", []string{`"cpu": 7.4,`, `"nodes": 2, "savingPerHour": 0.2, "currency": "EUR"`}},
		"nodes with no price": {1, unpriced, []string{"Nodes: 2.", "Money: unknown"}},
		// No two pods of 2300m share a node.
		"too little to free a node": {2, priced, []string{"CPU: 2.80 cores.", "Nodes: none.", "Money: none."}},
		"higher requests":           {3, "", []string{"Too low", "CPU: none; it needs 1.80 cores more.", "Nodes: none."}},
		"more than any node has":    {4, "", []string{"no node that it may run on is large enough", "CPU: 0.00 cores."}},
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
