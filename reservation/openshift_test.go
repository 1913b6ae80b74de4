package reservation_test

import "testing"

func TestOpenShift(t *testing.T) {
	checkNodes(t, "openshift", []nodeCase{
		{name: "static stays current on 4.21",
			version: "v1.34.1", cores: 16, memoryMi: 64000, pods: 250, heldCPU: 500, heldMi: 1024 + 100,
			state: "matches"},
		{name: "4.14 auto-sizes 31Gi to 3.5, rounded up",
			version: "v1.27.6", cores: 8, memoryMi: 32000, pods: 250, heldCPU: 90, heldMi: 4096 + 100,
			state: "matches"},
		{name: "4.18 has linear CPU: 0.06 + 63 x 0.012",
			version: "v1.31.6", cores: 64, memoryMi: 257000, pods: 250, heldCPU: 820, heldMi: 12288 + 100,
			state: "matches"},
		{name: "4.21 auto-sizes 62Gi to 4.24",
			version: "v1.34.1", cores: 16, memoryMi: 64000, pods: 250, heldCPU: 500, heldMi: 4096 + 100,
			state: "matches"},
		{name: "and 250Gi to 10.32",
			version: "v1.34.1", cores: 64, memoryMi: 257000, pods: 250, heldCPU: 820, heldMi: 10240 + 100,
			state: "matches"},
		{name: "the sizing of 4.20 is older on 4.21",
			version: "v1.34.1", cores: 64, memoryMi: 257000, pods: 250, heldCPU: 820, heldMi: 12288 + 100,
			state: "older", driftMi: 2048},
		{name: "a custom control plane is held to the static rule",
			version: "v1.34.1", labels: map[string]string{"node-role.kubernetes.io/master": ""},
			cores: 16, memoryMi: 64000, pods: 250, heldCPU: 500, heldMi: 3072 + 100,
			state: "custom", driftMi: 2048},
	})
}
