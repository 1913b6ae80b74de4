package reservation_test

import (
	"maps"
	"testing"

	"github.com/capacity-exporter/capacity-exporter/reservation"
)

// A nodeCase is a node, with figures worked by hand, and what Explain should make of it.
type nodeCase struct {
	name, version, image string
	labels               map[string]string
	cores, memoryMi      int64 // as reported
	pods                 int64
	heldCPU, heldMi      int64 // capacity - allocatable

	state             string
	driftCPU, driftMi int64
	inference         string
}

func (c nodeCase) node(provider string) reservation.Node {
	labels := map[string]string{}
	maps.Copy(labels, marks[provider])
	maps.Copy(labels, c.labels)
	return reservation.Node{
		Labels:         labels,
		KubeletVersion: c.version,
		OSImage:        c.image,
		Pods:           c.pods,
		Capacity:       reservation.Amounts{CPUMillis: c.cores * 1000, MemoryBytes: c.memoryMi * mi},
		Allocatable: reservation.Amounts{
			CPUMillis:   c.cores*1000 - c.heldCPU,
			MemoryBytes: (c.memoryMi - c.heldMi) * mi,
		},
	}
}

func checkNodes(t *testing.T, provider string, cases []nodeCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			e := reservation.Explain(c.node(provider), reservation.Options{})
			drift := reservation.Amounts{CPUMillis: c.driftCPU, MemoryBytes: c.driftMi * mi}
			if e.State.String() != c.state || e.CPU.Drift() != drift.CPUMillis ||
				e.Memory.Drift() != drift.MemoryBytes ||
				e.Inference.String() != c.inference {
				t.Errorf("got %s, drift %dm and %dMi, inference %q",
					e.State, e.CPU.Drift(), e.Memory.Drift()/mi, e.Inference)
			}
			if exact := c.state == "matches" ||
				c.state == "older"; e.Memory.Exact != exact ||
				exact && e.Memory.Unexplained != 0 {
				t.Errorf("memory: %+v", e.Memory)
			}
			unexplained := reservation.Account{Unexplained: c.heldMi * mi}
			if c.state == "unknown" &&
				(e.Policy != "" || e.Source != reservation.SourceNone || e.Memory != unexplained) {
				t.Errorf("something is claimed: %+v", e)
			}
			if c.state != "older" {
				drift = reservation.Amounts{}
			}
			if e.UpgradeGain() != drift {
				t.Errorf("an upgrade gains %+v, want %+v", e.UpgradeGain(), drift)
			}
		})
	}
}

func instanceType(name string) map[string]string {
	return map[string]string{"node.kubernetes.io/instance-type": name}
}
