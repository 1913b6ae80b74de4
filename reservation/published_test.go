package reservation_test

import (
	"cmp"
	"encoding/csv"
	"os"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/capacity-exporter/capacity-exporter/reservation"
)

const (
	ki int64 = 1 << 10
	mi int64 = 1 << 20
	gi int64 = 1 << 30
)

// marks holds a label that each provider puts on its nodes.
var marks = map[string]map[string]string{
	"ack":       {"alibabacloud.com/nodepool-id": "np1"},
	"aks":       {"kubernetes.azure.com/cluster": "MC_group"},
	"eks":       {"eks.amazonaws.com/nodegroup": "workers"},
	"gke":       {"cloud.google.com/gke-nodepool": "default-pool"},
	"openshift": {"node.openshift.io/os_id": "rhcos"},
}

func readRows(t *testing.T, path string, want int) []map[string]string {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	records, err := csv.NewReader(file).ReadAll()
	if err != nil || len(records) != want+1 {
		t.Fatalf("%s: %d records, want a header and %d rows: %v", path, len(records), want, err)
	}
	var rows []map[string]string
	for _, record := range records[1:] {
		row := map[string]string{}
		for i, name := range records[0] {
			row[name] = record[i]
		}
		rows = append(rows, row)
	}
	return rows
}

func value(text string) int64 {
	quantity := resource.MustParse(cmp.Or(text, "0"))
	return quantity.Value()
}

func millis(text string) int64 {
	quantity := resource.MustParse(cmp.Or(text, "0"))
	return quantity.MilliValue()
}

func TestPublishedTables(t *testing.T) {
	for _, row := range readRows(t, "testdata/published-reservations.csv", 25) {
		got, err := reservation.Predict(
			reservation.Provider(row["provider"]),
			row["kubernetes_version"],
			reservation.Machine{
				CPUMillis:   millis(cmp.Or(row["cpu_cores"], "2")),
				MemoryBytes: value(cmp.Or(row["memory_mib"], "8192")) * mi,
				MaxPods:     value(cmp.Or(row["max_pods"], "110")),
			},
		)
		if err != nil {
			t.Fatalf("%v: %v", row, err)
		}
		if want := row["reserved_cpu_millis"]; want != "" && got.KubeAndSystem().CPUMillis != value(want) {
			t.Errorf("%v: got %dm", row, got.KubeAndSystem().CPUMillis)
		}
		if want := row["reserved_memory_mib"]; want != "" && got.KubeAndSystem().MemoryBytes != value(want)*mi {
			t.Errorf("%v: got %d bytes", row, got.KubeAndSystem().MemoryBytes)
		}
	}
}

func nodeFromRow(row map[string]string) reservation.Node {
	labels := map[string]string{}
	for name, value := range marks[row["provider"]] {
		labels[name] = value
	}
	if row["instance_type"] != "" {
		labels["node.kubernetes.io/instance-type"] = row["instance_type"]
	}
	_, hugePages, _ := strings.Cut(row["hugepages"], "=")
	amounts := func(prefix string) reservation.Amounts {
		return reservation.Amounts{
			CPUMillis:    millis(row[prefix+"_cpu"]),
			MemoryBytes:  value(row[prefix+"_memory"]),
			StorageBytes: value(row[prefix+"_ephemeral"]),
		}
	}
	return reservation.Node{
		Labels: labels, KubeletVersion: row["kubelet_version"], OSImage: row["os"],
		Capacity: amounts("capacity"), Allocatable: amounts("allocatable"),
		Pods: value(row["capacity_pods"]), HugePagesBytes: value(hugePages),
	}
}

func TestRealNodes(t *testing.T) {
	type outcome struct {
		state                string
		cpu, memory, storage int64 // unexplained
	}
	// OpenShift's figures are in the rows' notes. The rest have no policy, so
	// theirs are capacity - allocatable.
	unmatched := map[string]outcome{
		"openshift-03": {"matches", 0, 0, -gi},
		"openshift-04": {"matches", 0, 0, -gi},
		"openshift-09": {"custom", 0, -536576 * ki, -gi},
		"ack-04":       {"unknown", 0, 1000 * mi, 82437788*ki - 75974665296},
		"other-01":     {"unknown", 100, 356 * mi, 52574180*ki - 48452364208},
		"other-02":     {"unknown", 0, 32941864*ki - 29222*mi, 103176100*ki - 95087093603},
		"other-03":     {"unknown", 0, 4041568*ki - 3110*mi, 82533764*ki - 76063116777},
		"other-04":     {"unknown", 0, 0, 0},
		"other-05":     {"unknown", 0, 0, 0},
	}
	for _, row := range readRows(t, "testdata/real-nodes.csv", 45) {
		t.Run(row["id"], func(t *testing.T) {
			e := reservation.Explain(nodeFromRow(row), reservation.Options{})
			want := unmatched[row["id"]]
			if row["formula_matches"] == "yes" {
				want = outcome{state: "matches"}
				if e.Policy != row["provider"] || !e.Memory.Exact {
					t.Errorf("policy %q, exact %v", e.Policy, e.Memory.Exact)
				}
			}
			got := outcome{e.State.String(), e.CPU.Unexplained, e.Memory.Unexplained, e.Storage.Unexplained}
			if got != want {
				t.Errorf("got %+v, want %+v", got, want)
			}
			if size, _, _ := strings.Cut(e.Inference.String(), ","); e.Inference.Method == reservation.NominalSolved &&
				!strings.Contains(row["note"], strings.Replace(size, "memory of ", "", 1)) {
				t.Errorf("inferred %s, but the node is %s", size, row["note"])
			}
		})
	}
}
