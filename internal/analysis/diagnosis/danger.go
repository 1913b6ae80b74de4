package diagnosis

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// Level answers whether a node is in danger of evicting pods.
type Level string

// The levels.
const (
	LevelYes     Level = "yes"
	LevelClose   Level = "close"
	LevelNo      Level = "no"
	LevelUnknown Level = "unknown"
)

// Cause is what puts a node at LevelYes or LevelClose.
type Cause string

// The causes.
const (
	MemoryPressure Cause = "memory_pressure"
	DiskPressure   Cause = "disk_pressure"
	PIDPressure    Cause = "pid_pressure"
	NodeMemory     Cause = "node_memory"
)

// closeShare is the share of a node's memory capacity under which its headroom counts as close.
const closeShare = 0.05

// Danger is the verdict on a node, with the facts that it rests on.
type Danger struct {
	Level  Level
	Causes []Cause

	Ready bool
	// Pressure lists the pressure conditions that hold, as Kubernetes names them.
	Pressure []string

	// EvictionHeadroom is MemoryCapacity less MemoryUsage and EvictionThreshold. It may be negative, and is
	// unknown if the usage or the threshold is.
	EvictionHeadroom                  amount.Optional
	MemoryUsage                       amount.Optional
	MemoryCapacity, EvictionThreshold int64
}

// DangerOf judges a node by its conditions and by the memory left before eviction.
func DangerOf(node *ledger.NodeBooks) Danger {
	danger := Danger{Ready: node.Ready, Pressure: node.Pressure, EvictionHeadroom: node.EvictionHeadroom}
	if memory := node.Accounts.Of(amount.Memory); memory != nil {
		danger.MemoryUsage = memory.Usage
		danger.MemoryCapacity = memory.Capacity
		danger.EvictionThreshold = memory.Parts[ledger.Eviction]
	}
	memoryLevel := levelOfHeadroom(danger.EvictionHeadroom.Over(danger.MemoryCapacity))
	switch {
	case len(node.Pressure) > 0:
		danger.Level = LevelYes
	case !node.Ready:
		// What such a node last reported may be old.
		danger.Level = LevelUnknown
		return danger
	default:
		danger.Level = memoryLevel
	}

	danger.Causes = pressureCauses(node.Pressure)
	if memoryLevel == LevelYes || danger.Level == LevelClose {
		danger.Causes = append(danger.Causes, NodeMemory)
	}
	return danger
}

func levelOfHeadroom(shareOfCapacity amount.Ratio) Level {
	switch {
	case !shareOfCapacity.Known:
		return LevelUnknown
	case shareOfCapacity.Value <= 0:
		return LevelYes
	case shareOfCapacity.Value < closeShare:
		return LevelClose
	}
	return LevelNo
}

func pressureCauses(conditions []string) []Cause {
	var causes []Cause
	for _, condition := range conditions {
		switch corev1.NodeConditionType(condition) {
		case corev1.NodeMemoryPressure:
			causes = append(causes, MemoryPressure)
		case corev1.NodeDiskPressure:
			causes = append(causes, DiskPressure)
		case corev1.NodePIDPressure:
			causes = append(causes, PIDPressure)
		}
	}
	return causes
}
