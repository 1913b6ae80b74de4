package reservation_test

import "testing"

func TestACK(t *testing.T) {
	checkNodes(t, "ack", []nodeCase{
		{name: "1.28.0 with a suffix is 1.28",
			version: "v1.28.0-aliyun.1", cores: 4, memoryMi: 7740, pods: 48, heldCPU: 80, heldMi: 783 + 300,
			state: "matches"},
		{name: "both halves may be rounded down",
			version: "v1.30.1-aliyun.1", cores: 4, memoryMi: 7740, pods: 48, heldCPU: 80, heldMi: 782 + 300,
			state: "matches"},
		{name: "a quarter of reported memory is the cap",
			version: "v1.30.1-aliyun.1", cores: 2, memoryMi: 3600, pods: 110, heldCPU: 70, heldMi: 900 + 300,
			state: "matches"},
		{name: "the tiers are current on 1.26",
			version: "v1.26.3-aliyun.1", cores: 4, memoryMi: 7740, pods: 48, heldCPU: 100, heldMi: 1752 + 300,
			state: "matches"},
		{name: "and older on 1.28",
			version: "v1.28.3-aliyun.1", cores: 4, memoryMi: 7740, pods: 48, heldCPU: 100, heldMi: 1752 + 300,
			state: "older", driftCPU: 20, driftMi: 1752 - 783},
		{name: "a raised reservation is custom",
			version: "v1.28.3-aliyun.1", cores: 4, memoryMi: 7740, pods: 48, heldCPU: 580, heldMi: 1783 + 300,
			state: "custom", driftCPU: 500, driftMi: 1000},
		{
			name:     "no figure is published for Windows",
			version:  "v1.28.3-aliyun.1",
			image:    "Windows Server 2022",
			cores:    4,
			memoryMi: 8191,
			pods:     48,
			heldCPU:  1500,
			heldMi:   3000,
			state:    "unknown",
		},
	})
}
