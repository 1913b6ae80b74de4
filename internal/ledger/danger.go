package ledger

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// DangerLevel answers whether a node is in danger of evicting pods.
type DangerLevel string

// The levels.
const (
	DangerYes     DangerLevel = "yes"
	DangerClose   DangerLevel = "close"
	DangerNo      DangerLevel = "no"
	DangerUnknown DangerLevel = "unknown"
)

// DangerCause is what puts a node at DangerYes or DangerClose.
type DangerCause string

// The causes.
const (
	MemoryPressure DangerCause = "memory_pressure"
	DiskPressure   DangerCause = "disk_pressure"
	PIDPressure    DangerCause = "pid_pressure"
	NodeMemory     DangerCause = "node_memory"
	PodMemory      DangerCause = "pod_memory"
	DiskSpace      DangerCause = "disk_space"
	Inodes         DangerCause = "inodes"
	PIDs           DangerCause = "pids"
)

// A margin is close when it is under a twentieth of what there is in all.
const closeFraction = 20

// DangerFinding is one cause, at the level that it would give the node on its own.
type DangerFinding struct {
	Level DangerLevel
	Cause DangerCause
}

// Danger is the verdict on a node. Every command, series, dashboard and alert shows this one.
type Danger struct {
	// Level is the gravest of the findings, if there are any.
	Level    DangerLevel
	Findings []DangerFinding

	// NodeMargin is capacity less huge pages, usage and the eviction threshold: the kubelet's memory.available.
	// PodMargin is allocatable less the pods' usage: its allocatableMemory.available.
	// Each is an upper bound if one of its terms is incomplete.
	NodeMargin, PodMargin Margin
	// Headroom is the smaller margin. It is known only if it decides the level of the node's memory, so a node
	// with a Headroom and no findings is safe, and one with neither is unknown.
	Headroom Margin
	Memory   MemoryTerms
	// Signals has the tightest margin of disk space, of inodes and of PIDs. It is empty without the kubelet's stats.
	Signals []SignalMargin
}

// Causes lists the findings that are as grave as the node's level.
func (d *Danger) Causes() []DangerCause {
	var causes []DangerCause
	for _, finding := range d.Findings {
		if finding.Level == d.Level {
			causes = append(causes, finding.Cause)
		}
	}
	return causes
}

// Has reports whether a cause holds, at either level.
func (d *Danger) Has(cause DangerCause) bool {
	return slices.ContainsFunc(d.Findings, func(finding DangerFinding) bool { return finding.Cause == cause })
}

// ShortOfMemory reports whether the node is evicting pods for memory, or is close to it.
func (d *Danger) ShortOfMemory() bool {
	return d.Has(MemoryPressure) || d.Has(NodeMemory) || d.Has(PodMemory)
}

// ShortOfDisk reports the same of disk space or inodes.
func (d *Danger) ShortOfDisk() bool { return d.Has(DiskPressure) || d.Has(DiskSpace) || d.Has(Inodes) }

// ShortOfPIDs reports the same of PIDs.
func (d *Danger) ShortOfPIDs() bool { return d.Has(PIDPressure) || d.Has(PIDs) }

// dangerOf judges a node whose other figures are filled in.
func (n *nodeEntry) dangerOf(books *NodeBooks) Danger {
	danger := Danger{Level: DangerUnknown, Signals: n.signalMargins()}
	for _, cause := range []DangerCause{DiskPressure, MemoryPressure, PIDPressure} {
		if books.reports(cause) {
			danger.Findings = append(danger.Findings, DangerFinding{Level: DangerYes, Cause: cause})
		}
	}
	if memory := books.Accounts.Of(amount.Memory); memory != nil && memory.Capacity > 0 {
		danger.Memory = n.memoryTerms(books, memory)
		danger.judgeMemory(books.Ready, memory)
	}
	danger.judgeSignals()
	for _, finding := range danger.Findings {
		if danger.Level != DangerYes {
			danger.Level = finding.Level
		}
	}
	return danger
}

var pressureConditions = map[DangerCause]corev1.NodeConditionType{
	MemoryPressure: corev1.NodeMemoryPressure,
	DiskPressure:   corev1.NodeDiskPressure,
	PIDPressure:    corev1.NodePIDPressure,
}

// IsPressure reports whether the cause is a condition that the kubelet sets, and not a margin.
func (c DangerCause) IsPressure() bool { return pressureConditions[c] != "" }

func (n *Node) reports(pressure DangerCause) bool {
	return len(n.Pressure) > 0 && slices.Contains(n.Pressure, string(pressureConditions[pressure]))
}

func (d *Danger) judge(cause DangerCause, left, closeBelow int64) {
	switch {
	case left <= 0:
		d.Findings = append(d.Findings, DangerFinding{Level: DangerYes, Cause: cause})
	case left < closeBelow:
		d.Findings = append(d.Findings, DangerFinding{Level: DangerClose, Cause: cause})
	}
}
