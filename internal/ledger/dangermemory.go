package ledger

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/reservation"
)

// closeMemoryBytes caps what is close for memory. Without it, a 512Gi node with 25Gi left would be close.
const closeMemoryBytes = 2 << 30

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

// MemoryRegime says what happens when a node's memory runs out.
type MemoryRegime uint8

// The regimes.
const (
	// KubeletEvicts is the usual one.
	KubeletEvicts MemoryRegime = iota
	// NoMemoryThreshold leaves it to the kernel, as k3s does.
	NoMemoryThreshold
	// HugePagesCountAsFree also does: before 1.37 they keep memory.available above the threshold.
	HugePagesCountAsFree
	// CommittedMemory is the signal on Windows, which we do not read.
	CommittedMemory
)

// KernelKills reports whether the kernel runs out of memory before the kubelet evicts anything.
func (r MemoryRegime) KernelKills() bool { return r == NoMemoryThreshold || r == HugePagesCountAsFree }

// MemoryTerms is what the two margins of memory are worked out from.
type MemoryTerms struct {
	Regime MemoryRegime
	// Usage is the machine's and PodUsage the pods', by the kubelet's own stats where those are read.
	Usage, PodUsage amount.Optional
	// UsageIsLowerBound says that the node's reading may leave out page cache that the kubelet counts.
	UsageIsLowerBound bool
	// Threshold is the larger of the hard and the soft one.
	Threshold       amount.Optional
	ThresholdIsSoft bool
	// Hidden is the most that the pods hold in memory-backed volumes which PodUsage leaves out.
	Hidden int64
	// everyPodRead says that nothing else is missing from PodUsage.
	everyPodRead bool
}

func (n *nodeEntry) memoryTerms(books *NodeBooks, memory *Account) MemoryTerms {
	if strings.EqualFold(books.OS, "windows") {
		return MemoryTerms{Regime: CommittedMemory}
	}
	terms := MemoryTerms{
		Usage: memory.Usage, PodUsage: memory.PodUsage, Hidden: n.hiddenMemory.Value(),
		everyPodRead: memory.PodUsage.Known && books.PodsReported == books.PodsExpected,
	}
	if !terms.PodUsage.Known {
		terms.PodUsage = books.readings.Usage(amount.Memory)
	}
	if n.stats != nil && n.stats.podsMemory.Known {
		terms.PodUsage, terms.Hidden, terms.everyPodRead = n.stats.podsMemory, 0, true
	}
	switch {
	case n.stats != nil && n.stats.memory.Known:
		terms.Usage = n.stats.memory
	case n.fromAdapter && terms.Usage.Known:
		// Total less available memory has the huge pages in it, and may lack even the pods' own cache.
		terms.Usage.Value = max(terms.Usage.Value-memory.Parts[HugePages], terms.PodUsage.Value)
		terms.UsageIsLowerBound = true
	}
	if books.Reservation.Memory.Exact {
		terms.Threshold = amount.Some(memory.Parts[Eviction])
	}
	if n.kubelet != nil {
		if _, soft := n.kubelet.Thresholds(reservation.MemoryAvailable, memory.Capacity); soft > terms.Threshold.Value {
			terms.Threshold, terms.ThresholdIsSoft = amount.Some(soft), true
		}
	}
	terms.Regime = regimeOf(books.Node, memory, terms.Threshold)
	return terms
}

func regimeOf(node *Node, memory *Account, threshold amount.Optional) MemoryRegime {
	if node.reports(MemoryPressure) {
		return KubeletEvicts // whatever we make of its settings
	}
	if threshold.Known && threshold.Value == 0 {
		return NoMemoryThreshold
	}
	hugePages, mostThreshold := memory.Parts[HugePages], threshold.Value
	if !threshold.Known {
		mostThreshold = memory.Reserved.Value - hugePages
	}
	if hugePages > 0 && hugePages >= mostThreshold {
		if kubelet, err := version.ParseGeneric(node.KubeletVersion); err == nil &&
			kubelet.LessThan(version.MajorMinor(1, 37)) {
			return HugePagesCountAsFree
		}
	}
	return KubeletEvicts
}

// marginRange is the least and the most that a margin can be.
type marginRange struct{ least, most amount.Optional }

func (r marginRange) margin() Margin {
	if r.least == r.most {
		return Margin{Optional: r.most}
	}
	return Margin{Optional: r.most, Bound: AtMost}
}

func (t *MemoryTerms) machineRange(memory *Account, ordinary int64) marginRange {
	if !t.Usage.Known {
		return marginRange{}
	}
	r := marginRange{most: amount.Some(amount.Add(ordinary-t.Usage.Value, -t.Threshold.Value))}
	switch {
	case t.UsageIsLowerBound:
	case t.Threshold.Known:
		r.least = r.most
	default:
		// The hard threshold is a part of what the node holds back.
		r.least = amount.Some(min(memory.Allocatable-t.Usage.Value, r.most.Value))
	}
	return r
}

func (t *MemoryTerms) podsRange(memory *Account) marginRange {
	var r marginRange
	if t.PodUsage.Known {
		r.most = amount.Some(memory.Allocatable - t.PodUsage.Value)
	}
	if t.everyPodRead {
		r.least = amount.Some(memory.Allocatable - amount.Add(t.PodUsage.Value, t.Hidden))
	}
	if t.Usage.Known && !t.UsageIsLowerBound {
		// Whatever the readings leave out, it is a part of the machine's usage.
		if left := memory.Allocatable - max(t.Usage.Value, t.PodUsage.Value); !r.least.Known || left > r.least.Value {
			r.least = amount.Some(left)
		}
	}
	return r
}

func (d *Danger) judgeMemory(ready bool, memory *Account) {
	// No working set counts huge pages, and nothing else can use them.
	ordinary := max(memory.Capacity-memory.Parts[HugePages], 0)
	closeBelow := min(ordinary/closeFraction, closeMemoryBytes)
	machine, pods := d.Memory.machineRange(memory, ordinary), d.Memory.podsRange(memory)
	d.NodeMargin, d.PodMargin = machine.margin(), pods.margin()
	// An upper bound counts as an exact figure does: if that is too little, so is the truth.
	if machine.most.Known {
		d.judge(NodeMemory, machine.most.Value, closeBelow)
	}
	if pods.most.Known {
		d.judge(PodMemory, pods.most.Value, closeBelow)
	}

	most := machine.most
	if pods.most.Known && (!most.Known || pods.most.Value < most.Value) {
		most = pods.most
	}
	var least amount.Optional
	if machine.least.Known && pods.least.Known {
		least = amount.Some(min(machine.least.Value, pods.least.Value))
	}
	switch {
	// What a node that is not Ready last reported may be old, so it cannot show that the node is safe.
	case ready && least.Known && least.Value >= closeBelow:
		d.Level = DangerNo
		d.Headroom = Margin{Optional: least, Bound: AtLeast}
	case most.Known && most.Value < closeBelow:
		d.Headroom = Margin{Optional: most, Bound: AtMost}
	}
	if most == least {
		d.Headroom.Bound = Exactly
	}
}

// LacksOnlyThreshold reports whether the kubelet's settings could settle a level that is unknown.
func (d *Danger) LacksOnlyThreshold() bool {
	return d.Memory.Usage.Known && !d.Memory.UsageIsLowerBound && !d.Memory.Threshold.Known
}
