package rightsize

import (
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// Savings is what following the advice would free, apart from the advice that is blocked.
type Savings struct {
	CPU, Memory Change
	// Nodes is nil until AddNodeSavings.
	Nodes *NodeSavings
}

// Change is how the requests of the pods that have a node would change, in one resource.
type Change struct{ Lowered, Raised int64 }

// Freed is negative if more is needed than is given back.
func (c Change) Freed() int64 { return c.Lowered - c.Raised }

func (c *Change) add(before, after int64) {
	c.Lowered = amount.Add(c.Lowered, max(before-after, 0))
	c.Raised = amount.Add(c.Raised, max(after-before, 0))
}

// savings counts whole pods, as the scheduler does: an init container may keep a pod's request up.
func (s *Survey) savings(workloads []*Workload) Savings {
	var savings Savings
	for i, w := range workloads {
		if !w.Changes() || w.BlockedBy != nil {
			continue
		}
		for _, pod := range s.groups[i].live {
			if pod.Node == "" || pod.Details.Terminating {
				continue
			}
			before, after := kube.RequirementsOf(podObject(pod, nil)), kube.RequirementsOf(podObject(pod, w))
			savings.CPU.add(before.Of(amount.CPU).Requested, after.Of(amount.CPU).Requested)
			savings.Memory.add(before.Of(amount.Memory).Requested, after.Of(amount.Memory).Requested)
		}
	}
	return savings
}
