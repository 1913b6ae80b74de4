package reservation_test

import "testing"

func TestEKS(t *testing.T) {
	checkNodes(t, "eks", []nodeCase{
		{name: "max pods is the ENI limit",
			version: "v1.33.0-eks-1", cores: 2, memoryMi: 7700, pods: 29, heldCPU: 70, heldMi: 574 + 100,
			state: "matches", inference: "reserved for 29 pods, the node's pod capacity"},
		{name: "prefix delegation raises max pods, not the reservation",
			version: "v1.33.0-eks-1", cores: 2, memoryMi: 7700, pods: 110, heldCPU: 70, heldMi: 574 + 100,
			state: "matches", inference: "reserved for an ENI limit of 29 pods, solved from the reservation"},
		{name: "no instance type has a limit of 70",
			version: "v1.33.0-eks-1", cores: 2, memoryMi: 7700, pods: 29, heldCPU: 70, heldMi: 1025 + 100,
			state: "custom", driftMi: 1025 - 574, inference: "ENI limit assumed to be the node's pod capacity, 29"},
		{name: "Bottlerocket reserves for max pods",
			version: "v1.33.0-eks-1", image: "Bottlerocket OS 1.40.0", cores: 2, memoryMi: 7700, pods: 110, heldCPU: 70, heldMi: 1465 + 100,
			state: "matches", inference: "reserved for 110 pods, the node's pod capacity"},
		{name: "and never for the ENI limit",
			version: "v1.33.0-eks-1", image: "Bottlerocket OS 1.40.0", cores: 2, memoryMi: 7700, pods: 110, heldCPU: 70, heldMi: 574 + 100,
			state: "custom", driftMi: 574 - 1465, inference: "ENI limit assumed to be the node's pod capacity, 110"},
		{name: "custom CPU leaves the limit known",
			version: "v1.33.0-eks-1", cores: 2, memoryMi: 7700, pods: 110, heldCPU: 250, heldMi: 574 + 100,
			state: "custom", driftCPU: 180, inference: "reserved for an ENI limit of 29 pods, solved from the reservation"},
		{name: "Fargate",
			version: "v1.33.0-eks-1", labels: map[string]string{"eks.amazonaws.com/compute-type": "fargate"},
			cores: 2, memoryMi: 3800, pods: 1, heldCPU: 0, heldMi: 100,
			state: "unknown"},
		{name: "Auto Mode",
			version: "v1.33.0-eks-1", labels: map[string]string{"eks.amazonaws.com/compute-type": "auto"},
			cores: 2, memoryMi: 3800, pods: 27, heldCPU: 220, heldMi: 700,
			state: "unknown"},
		{name: "Windows",
			version: "v1.33.0-eks-1", labels: map[string]string{"kubernetes.io/os": "windows"},
			cores: 2, memoryMi: 8000, pods: 29, heldCPU: 70, heldMi: 574 + 100,
			state: "unknown"},
	})
}
