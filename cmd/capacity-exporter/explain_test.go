package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// The figures are worked by hand from the example's nodes and their providers' formulas.
func TestExplain(t *testing.T) {
	for node, phrases := range map[string][]string{
		"general-1": {
			"not in danger", "2793Mi of memory is left", "The machine: 3479Mi left",
			"Why cpu limit reads 112%: the scheduler does not count limits",
			"Limits add up to 2166m, and allocatable is 1930m", "leaves out 1 pod with no limit",
			"never killed",
			"cpu limit 2166m 112% 108%",
			"capacity 2000m 7479Mi", "- kube-reserved 70m 1736Mi", "- eviction threshold 0 100Mi",
			"= allocatable 1930m 5643Mi",
			"- DaemonSets 100m 200Mi", "- other requests 1000m 2560Mi", "= free 830m 2883Mi", "matches the gke policy",
			"The reservation covers it",
		},
		"general-2": {
			"usage counts the system", "Usage 6200Mi is pods 5100Mi + system 1100Mi",
			"allocatable 5643Mi + reserved 1836Mi", "--show-capacity",
		},
		"general-3": {
			"close to evicting", "the system takes more", "memory 7200Mi 5000Mi 2200Mi 1736Mi 126%",
			"from one reading", `systemReserved: cpu: "50m" memory: "464Mi"`,
			"memory would be 5179Mi, and today's requests would not fit, by 141Mi", "can evict pods",
			"node pool's settings",
		},
		"general-4": {
			"not in danger", "at least 3031Mi is left", "- unexplained 0 512Mi", "custom", "0 cpu and +512Mi memory",
		},
		"small-2": {"the pods alone take more", "Usage 1510m is pods 1400m + system 110m", "shop/thumbnails-1"},
		"batch-1": {
			"not in danger", "At least 5577Mi of memory is left", "no reading for 2 of 3 running pods",
			"too incomplete", "Only 1 of its 3 running pods reported", "Unknown: this needs fresh readings",
		},
		"batch-2":         {"cordoned", "No known figure is over 100%", "= free 0 0", "takes no new pods"},
		"control-plane-1": {"larger than the machine", "Usage is 2350m, more than the capacity of 2000m"},
		"gpu-2": {
			"allocatable shrank", "Requests add up to 4, and allocatable is 3", "device plugin",
			"- unhealthy",
		},
		"legacy-1": {"still carries the aks policy (before 1.29)", "+2045Mi memory"},
		"legacy-2": {"This node is not Ready", "memory usage is unknown"},
		"database-1": {
			"This node is in danger It reports MemoryPressure", "64Mi past",
			"The pods: 32Mi over", "1 data/postgres-0 StatefulSet/postgres 0 49152Mi 57800Mi 8648Mi",
			"- huge pages 0 4096Mi", "the kubelet's own settings", `memory: "1056Mi"`,
		},
	} {
		t.Run(node, func(t *testing.T) {
			wantPhrases(t, runProgram(t, "", "explain --long --demo example-"+node).ok(t), phrases...)
		})
	}
}

func TestExplainJSONGivesTheDanger(t *testing.T) {
	const mi = 1 << 20
	type danger struct {
		Level                 string
		Causes                []string
		EvictionHeadroomBytes *int64
	}
	for node, want := range map[string]danger{
		"general-1":  {"no", []string{}, new(int64(2793 * mi))},
		"general-3":  {"close", []string{"node_memory"}, new(int64(179 * mi))},
		"database-1": {"yes", []string{"memory_pressure", "node_memory", "pod_memory"}, new(int64(-64 * mi))},
		"general-4":  {"no", []string{}, new(int64(3031 * mi))},
		"legacy-2":   {"unknown", []string{}, nil},
	} {
		t.Run(node, func(t *testing.T) {
			var got struct {
				Example bool
				Danger  danger
			}
			output := runProgram(t, "", "explain --demo -o json example-"+node).ok(t)
			if err := json.Unmarshal([]byte(output), &got); err != nil {
				t.Fatal(err)
			}
			withinOneMi := cmp.Comparer(func(a, b int64) bool { return max(a-b, b-a) < mi })
			if diff := cmp.Diff(want, got.Danger, withinOneMi); diff != "" {
				t.Error(diff)
			}
			if !got.Example {
				t.Error("the example is not marked")
			}
		})
	}
}

func TestExplainJSONFields(t *testing.T) {
	const dump = `
		{"kind": "Node", "metadata": {"name": "n"}, "status": {
			"capacity": {"cpu": "2"}, "allocatable": {"cpu": "1"},
			"conditions": [{"type": "Ready", "status": "True"}, {"type": "DiskPressure", "status": "True"}]}}
		{"kind": "Pod", "metadata": {"namespace": "shop", "name": "web"}, "spec": {"nodeName": "n",
			"containers": [{"resources": {"requests": {"cpu": "500m"}, "limits": {"cpu": "2"}}}]}}`
	const wantJSON = `{
		"node": "n", "pool": "unpooled", "state": "schedulable",
		"danger": {"level": "yes", "causes": ["disk_pressure"]},
		"over100": [
			{"resource": "cpu", "measure": "limit", "reason": "limits_overcommitted"},
			{"resource": "pods", "measure": "requested", "reason": "requests_over_allocatable"}],
		"resources": [
			{"resource": "cpu", "unit": "core", "capacity": 2, "allocatable": 1, "reserved": 1,
				"reservedParts": {"kube": 0, "system": 0, "eviction": 0, "hugepages": 0, "unexplained": 1},
				"requested": 0.5, "daemonSetRequested": 0, "limit": 2, "free": 0.5,
				"requestedRatio": 0.5, "limitRatio": 2},
			{"resource": "pods", "unit": "integer", "capacity": 0, "allocatable": 0,
				"requested": 1, "daemonSetRequested": 0, "free": 0}],
		"reservation": {"state": "unknown", "source": "none"},
		"pods": [{"namespace": "shop", "pod": "web", "resources": [
			{"resource": "cpu", "unit": "core", "requested": 0.5, "limit": 2},
			{"resource": "memory", "unit": "byte", "requested": 0, "limit": 0}]}]}`
	var want, got any
	if err := json.Unmarshal([]byte(wantJSON), &want); err != nil {
		t.Fatal(err)
	}
	output := runProgram(t, dump, "explain n -o json --from-file -").ok(t)
	if err := json.Unmarshal([]byte(output), &got); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestExplainAnswersInItsFirstLines(t *testing.T) {
	lines := strings.Split(runProgram(t, "", "explain --demo example-general-2").ok(t), "\n")
	wantPhrases(t, strings.Join(lines[:8], "\n"), "not in danger", "Why memory usage reads 109%: usage counts the system")
	if text := strings.Join(lines, "\n"); strings.Contains(text, "system_usage_counted") || strings.Contains(text, "What it costs") {
		t.Errorf("it has a raw code, or what is for --long:\n%s", text)
	}
}
