package reservation_test

import (
	"testing"

	"github.com/capacity-exporter/capacity-exporter/reservation"
)

func TestGKE(t *testing.T) {
	checkNodes(t, "gke", []nodeCase{
		{name: "a gigabyte is 1000Mi",
			version: "v1.33.1-gke.100", cores: 2, memoryMi: 7950, pods: 110, heldCPU: 70, heldMi: 1819 + 100,
			state: "matches", inference: "nominal memory of 8192Mi, solved from the reservation"},
		{name: "so the documented figure is custom",
			version: "v1.33.1-gke.100", cores: 2, memoryMi: 7950, pods: 110, heldCPU: 70, heldMi: 1843 + 100,
			state: "custom", driftMi: 24, inference: "nominal memory of 8192Mi, estimated from capacity"},
		{name: "image streaming adds 4%",
			version: "v1.33.1-gke.100", cores: 2, memoryMi: 7950, pods: 110, heldCPU: 70, heldMi: 1819 + 72 + 100,
			state: "matches", inference: "nominal memory of 8192Mi, solved from the reservation"},
		{name: "over 110 pods add 400m",
			version: "v1.33.1-gke.100", cores: 4, memoryMi: 15990, pods: 256, heldCPU: 480, heldMi: 2623 + 100,
			state: "matches", inference: "nominal memory of 16384Mi, solved from the reservation"},
		{name: "a shared core",
			version: "v1.33.1-gke.100", labels: instanceType("e2-medium"),
			cores: 2, memoryMi: 3920, pods: 110, heldCPU: 1060, heldMi: 1019 + 100,
			state: "matches", inference: "nominal memory of 4096Mi, solved from the reservation"},
		{name: "a whole core is not shared",
			version: "v1.33.1-gke.100", labels: instanceType("e2-standard-2"),
			cores: 2, memoryMi: 7950, pods: 110, heldCPU: 1060, heldMi: 1819 + 100,
			state: "custom", driftCPU: 990, inference: "nominal memory of 8192Mi, solved from the reservation"},
		{name: "n1-highcpu-4 has 3.6Gi",
			version: "v1.33.1-gke.100", cores: 4, memoryMi: 3530, pods: 110, heldCPU: 80, heldMi: 921 + 100,
			state: "matches", inference: "nominal memory of 3686Mi, solved from the reservation"},
		{name: "a custom machine type names its size",
			version: "v1.33.1-gke.100", labels: instanceType("n2-custom-4-20736"),
			cores: 4, memoryMi: 20300, pods: 110, heldCPU: 80, heldMi: 2884 + 100,
			state: "matches", inference: "nominal memory of 20736Mi, from the instance type"},
		{name: "1.37 reserves per pod",
			version: "v1.37.0-gke.1", cores: 8, memoryMi: 32100, pods: 110, heldCPU: 90, heldMi: 2150 + 100,
			state: "matches"},
		{
			name:     "and more on Ubuntu",
			version:  "v1.37.0-gke.1",
			image:    "Ubuntu 24.04",
			cores:    8,
			memoryMi: 32100,
			pods:     110,
			heldCPU:  90,
			heldMi:   2350 + 100,
			state:    "matches",
		},
		{name: "or not yet",
			version: "v1.37.0-gke.1", cores: 8, memoryMi: 32100, pods: 110, heldCPU: 90, heldMi: 3606 + 100,
			state: "matches", inference: "nominal memory of 32768Mi, solved from the reservation"},
	})
}

func TestGKEDisks(t *testing.T) {
	// Capacities are multiples of 128Mi, whose float32 tenth is 13421773 bytes.
	for name, c := range map[string]struct{ capacityGi, heldGi, wantKubeGi int64 }{
		"half of a 20Gi disk":          {16, 10, 10},
		"6Gi and 35% of 200Gi":         {193, 76, 76},
		"at most 100Gi":                {488, 100, 100},
		"one local SSD":                {368, 50, 50},
		"two local SSDs":               {737, 75, 75},
		"no disk of this size has 5Gi": {94, 5, 41},
	} {
		node := nodeCase{cores: 2, memoryMi: 7950, pods: 110, heldCPU: 70, heldMi: 1919}.node("gke")
		node.Capacity.StorageBytes = c.capacityGi * gi
		node.Allocatable.StorageBytes = (c.capacityGi-c.heldGi)*gi - c.capacityGi*8*13421773
		got := reservation.Explain(node, reservation.Options{}).Storage
		if got.Kube != c.wantKubeGi*gi || got.Unexplained != (c.heldGi-c.wantKubeGi)*gi ||
			got.Exact != (c.heldGi == c.wantKubeGi) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
