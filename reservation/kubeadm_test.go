package reservation_test

import "testing"

func TestKubeadm(t *testing.T) {
	checkNodes(t, "kubeadm", []nodeCase{
		{name: "the kubelet's defaults speak for themselves",
			version: "v1.33.1", cores: 4, memoryMi: 7900, pods: 110, heldCPU: 0, heldMi: 100,
			state: "matches"},
		{name: "kind holds nothing back, and has not drifted",
			version: "v1.33.1", cores: 4, memoryMi: 7900, pods: 110, heldCPU: 0, heldMi: 0,
			state: "unknown"},
		{name: "a plain version does not prove kubeadm",
			version: "v1.33.1", cores: 4, memoryMi: 7900, pods: 110, heldCPU: 100, heldMi: 356,
			state: "unknown"},
		{
			name:     "nor does Windows get its defaults",
			version:  "v1.33.1",
			image:    "Windows Server 2022",
			cores:    4,
			memoryMi: 7900,
			pods:     110,
			heldCPU:  0,
			heldMi:   100,
			state:    "unknown",
		},
	})
}
