package reservation_test

import "testing"

func TestAKS(t *testing.T) {
	checkNodes(t, "aks", []nodeCase{
		{name: "per pod, whatever the size",
			version: "v1.31.1", cores: 4, memoryMi: 15991, pods: 30, heldCPU: 140, heldMi: 650 + 100,
			state: "matches"},
		{name: "capped at a quarter of the nominal size",
			version: "v1.31.1", cores: 2, memoryMi: 7940, pods: 250, heldCPU: 100, heldMi: 2048 + 100,
			state: "matches", inference: "nominal memory of 8192Mi, solved from the reservation"},
		{
			name:      "the tiers are older from 1.29",
			version:   "v1.29.0",
			cores:     2,
			memoryMi:  7940,
			pods:      30,
			heldCPU:   100,
			heldMi:    1843 + 750,
			state:     "older",
			driftMi:   1843 + 750 - 650 - 100,
			inference: "nominal memory of 8192Mi, solved from the reservation",
		},
		{name: "256Gi rounded once",
			version: "v1.28.5", cores: 32, memoryMi: 257900, pods: 30, heldCPU: 420, heldMi: 12165 + 750,
			state: "matches", inference: "nominal memory of 262144Mi, solved from the reservation"},
		{name: "256Gi rounded by tier",
			version: "v1.28.5", cores: 32, memoryMi: 257900, pods: 30, heldCPU: 420, heldMi: 12164 + 750,
			state: "matches", inference: "nominal memory of 262144Mi, solved from the reservation"},
		{name: "a custom node is held to the likeliest size",
			version: "v1.28.5", cores: 2, memoryMi: 7940, pods: 30, heldCPU: 100, heldMi: 3000 + 750,
			state: "custom", driftMi: 3000 - 1843, inference: "nominal memory of 8192Mi, estimated from capacity"},
		{
			name:     "Windows is not known from 1.29",
			version:  "v1.30.0",
			image:    "Windows Server 2022",
			cores:    4,
			memoryMi: 28671,
			pods:     30,
			heldCPU:  140,
			heldMi:   3399 + 2048,
			state:    "unknown",
		},
		{name: "a virtual node has no policy",
			version: "v1.30.0", labels: map[string]string{"type": "virtual-kubelet"},
			cores: 10000, memoryMi: 4096000, pods: 5000, heldCPU: 0, heldMi: 0,
			state: "unknown"},
	})
}
