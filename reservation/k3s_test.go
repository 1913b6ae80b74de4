package reservation_test

import "testing"

func TestK3s(t *testing.T) {
	checkNodes(t, "k3s", []nodeCase{
		{name: "nothing is held back",
			version: "v1.33.1+k3s1", cores: 4, memoryMi: 7900, pods: 110, heldCPU: 0, heldMi: 0,
			state: "matches"},
		{name: "anything is custom",
			version: "v1.33.1+k3s1", cores: 4, memoryMi: 7900, pods: 110, heldCPU: 0, heldMi: 100,
			state: "custom", driftMi: 100},
	})
}
