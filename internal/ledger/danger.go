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
)

// A margin is close when it is under both a twentieth of the node's ordinary memory and a fixed amount.
// Without the second, a 512Gi node with 25Gi left would be close.
const (
	closeFraction = 20
	closeBytes    = 2 << 30
)

// Bound says how a figure relates to the true one.
type Bound string

// The bounds.
const (
	Exactly Bound = ""
	AtMost  Bound = "at_most"
	AtLeast Bound = "at_least"
)

// Margin is the memory left before the kubelet evicts pods. It is negative past that point.
type Margin struct {
	amount.Optional
	Bound Bound
}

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

	// NodeMargin is capacity less huge pages, usage and the hard eviction threshold: the kubelet's memory.available.
	// PodMargin is allocatable less the pods' usage: its allocatableMemory.available.
	// Each is an upper bound if one of its terms is incomplete.
	NodeMargin, PodMargin Margin
	// Headroom is the smaller margin. It is known only if it decides the level of the node's memory, so a node
	// with a Headroom and no findings is safe, and one with neither is unknown.
	Headroom Margin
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

// dangerOf judges a node whose other figures are filled in. podUsage is the sum of the readings that there are.
func dangerOf(node *NodeBooks, podUsage amount.Optional) Danger {
	danger := Danger{Level: DangerUnknown, Findings: pressureFindings(node.Pressure)}
	memory := node.Accounts.Of(amount.Memory)
	if memory != nil && memory.Capacity > 0 {
		danger.judgeMemory(node, memory, podUsage)
	}
	for _, finding := range danger.Findings {
		if danger.Level != DangerYes {
			danger.Level = finding.Level
		}
	}
	return danger
}

func pressureFindings(conditions []string) []DangerFinding {
	var findings []DangerFinding
	for _, condition := range conditions {
		switch corev1.NodeConditionType(condition) {
		case corev1.NodeMemoryPressure:
			findings = append(findings, DangerFinding{Level: DangerYes, Cause: MemoryPressure})
		case corev1.NodeDiskPressure:
			findings = append(findings, DangerFinding{Level: DangerYes, Cause: DiskPressure})
		case corev1.NodePIDPressure:
			findings = append(findings, DangerFinding{Level: DangerYes, Cause: PIDPressure})
		}
	}
	return findings
}

func (d *Danger) judgeMemory(node *NodeBooks, memory *Account, podUsage amount.Optional) {
	// No reading counts huge pages, and nothing else can use them.
	ordinary := max(memory.Capacity-memory.Parts[HugePages], 0)
	closeBelow := min(ordinary/closeFraction, closeBytes)
	d.NodeMargin = nodeMargin(memory, ordinary, node.Reservation.Memory.Exact)
	d.PodMargin = podMargin(memory, podUsage, node.PodsReported == node.PodsExpected)

	d.judgeMargin(NodeMemory, d.NodeMargin, closeBelow)
	d.judgeMargin(PodMemory, d.PodMargin, closeBelow)

	most, least := d.headroomRange(memory)
	// What a node that is not Ready last reported may be old, so it cannot show that the node is safe.
	safe := node.Ready && least.Known && least.Value >= closeBelow
	switch {
	case safe:
		d.Level = DangerNo
		d.Headroom = Margin{Optional: least, Bound: AtLeast}
	case most.Known && most.Value < closeBelow:
		d.Headroom = Margin{Optional: most, Bound: AtMost}
	}
	if most == least {
		d.Headroom.Bound = Exactly
	}
}

func nodeMargin(memory *Account, ordinary int64, thresholdKnown bool) Margin {
	if !memory.Usage.Known {
		return Margin{}
	}
	unused := ordinary - memory.Usage.Value
	if !thresholdKnown {
		return Margin{Optional: amount.Some(unused), Bound: AtMost}
	}
	return Margin{Optional: amount.Some(amount.Add(unused, -memory.Parts[Eviction]))}
}

func podMargin(memory *Account, reportedUsage amount.Optional, allReported bool) Margin {
	switch {
	case allReported && memory.PodUsage.Known:
		return Margin{Optional: amount.Some(memory.Allocatable - memory.PodUsage.Value)}
	case reportedUsage.Known:
		return Margin{Optional: amount.Some(memory.Allocatable - reportedUsage.Value), Bound: AtMost}
	}
	return Margin{}
}

// judgeMargin takes an upper bound as it takes an exact figure: if that is too little, so is the truth.
func (d *Danger) judgeMargin(cause DangerCause, margin Margin, closeBelow int64) {
	switch {
	case !margin.Known:
	case margin.Value <= 0:
		d.Findings = append(d.Findings, DangerFinding{Level: DangerYes, Cause: cause})
	case margin.Value < closeBelow:
		d.Findings = append(d.Findings, DangerFinding{Level: DangerClose, Cause: cause})
	}
}

// headroomRange gives the most and the least that the smaller margin can be.
func (d *Danger) headroomRange(memory *Account) (most, least amount.Optional) {
	most = d.NodeMargin.Optional
	if d.PodMargin.Known && (!most.Known || d.PodMargin.Value < most.Value) {
		most = d.PodMargin.Optional
	}
	switch {
	case !d.NodeMargin.isExact():
		return most, amount.Optional{}
	case d.PodMargin.isExact():
		return most, most
	}
	// Whatever the pods without a reading use, it is part of the node's usage.
	return most, amount.Some(min(most.Value, memory.Allocatable-memory.Usage.Value))
}

func (m Margin) isExact() bool { return m.Known && m.Bound == Exactly }
