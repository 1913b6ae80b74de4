package text

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/diagnosis"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
)

// danger gives the verdict, and the margins behind it.
func (p *explainPage) danger() {
	danger := &p.Danger
	p.heading(DangerTopic, p.dangerHeading())
	p.section().Tone = cmp.Or(dangerTone(p.Node), terminal.Bold)
	p.paragraph(p.describeConditions() + describeHeadroom(danger))
	// Unseen memory is worth a word even on a node that is safe.
	if !p.isLong && danger.Level == diagnosis.LevelNo && danger.Memory.Hidden == 0 {
		return
	}
	p.signals(true)
	if regime := describeRegime(danger); regime != "" {
		p.paragraph(regime)
	}
	if danger.Memory.Regime != diagnosis.CommittedMemory {
		p.paragraph(p.describeNodeMargin())
	}
	if danger.NodeMargin.Known || danger.PodMargin.Known {
		p.paragraph(p.describePodMargin())
	}
	p.signals(false)
	if len(danger.Signals) == 0 {
		p.paragraph("Its disk, inodes and PIDs were not read: --kubelet.stats reads them from the kubelet.")
	}
	if danger.ShortOfDisk() {
		p.paragraph("For disk, the kubelet removes dead containers and unused images, then evicts pods, " +
			"first those that use more ephemeral storage than they request.")
	}
	if danger.ShortOfPIDs() {
		p.paragraph("For PIDs, the kubelet evicts the pods of lowest priority first.")
	}
}

// signals gives the margins of disk, inodes and PIDs that are short, or those that are not.
func (p *explainPage) signals(short bool) {
	for _, margin := range p.Danger.Signals {
		if p.Danger.Has(margin.Cause) == short {
			p.paragraph(describeSignal(margin, short))
		}
	}
}

func describeSignal(margin diagnosis.SignalMargin, short bool) string {
	name, show := "PIDs", func(value int64) string { return strconv.FormatInt(value, 10) }
	switch margin.Cause {
	case diagnosis.DiskSpace:
		name, show = "Disk space", func(value int64) string { return SumTerm(amount.EphemeralStorage, value) }
	case diagnosis.Inodes:
		name = "Inodes"
	}
	left := leftOrOver(diagnosis.Margin{Optional: amount.Some(margin.Left())}, show)
	threshold := "threshold " + show(margin.Threshold)
	if margin.Assumed {
		threshold = "assumed " + threshold
	}
	text := fmt.Sprintf("%s: %s (%s %s of %s - %s).",
		name, left, margin.Signal, show(margin.Available), show(margin.Capacity), threshold)
	switch {
	case short && margin.Assumed:
		text += " --kubelet.configz reads the real one."
	case short && margin.Threshold == 0:
		text += " With no threshold, the kubelet evicts nothing before it runs out."
	}
	return text
}

func (p *explainPage) dangerHeading() string {
	switch danger, level := &p.Danger, p.Danger.Level; {
	case level == diagnosis.LevelYes:
		return "This node is in danger"
	case level == diagnosis.LevelClose && danger.ShortOfMemory() && danger.Memory.Regime.KernelKills():
		return "This node is close to running out of memory"
	case level == diagnosis.LevelClose:
		return "This node is close to evicting pods"
	case level == diagnosis.LevelNo && danger.DiskIsRead():
		return "This node is not in danger"
	case level == diagnosis.LevelNo:
		return "This node is not in danger of running out of memory"
	case !p.Ready:
		return "This node is not Ready, and its danger is unknown"
	}
	return "This node's danger is unknown"
}

func describeRegime(danger *diagnosis.Danger) string {
	switch danger.Memory.Regime {
	case diagnosis.NoMemoryThreshold:
		return "The kubelet has no memory threshold, so it does not evict for memory: " +
			"the kernel kills processes when none is left."
	case diagnosis.HugePagesCountAsFree:
		return "A kubelet before 1.37 counts huge pages as available, so it does not evict in time: " +
			"the kernel kills processes when no other memory is left."
	case diagnosis.CommittedMemory:
		return "On Windows the kubelet evicts on committed memory, which is not read here. " +
			"Only MemoryPressure shows that it is short."
	}
	return ""
}

func (p *explainPage) describeConditions() string {
	conditions := "It reports no pressure."
	if len(p.Pressure) > 0 {
		conditions = "It reports " + strings.Join(p.Pressure, " and ") + ", so the kubelet may evict pods."
	}
	if !p.Ready {
		return "It is not Ready, so what it reports may be old. " + conditions
	}
	return conditions
}

func describeHeadroom(danger *diagnosis.Danger) string {
	headroom, kernelKills := danger.Headroom, danger.Memory.Regime.KernelKills()
	size := marginSize(headroom, memoryTerm)
	left := " " + strings.ToUpper(size[:1]) + size[1:] + " of memory is left"
	switch {
	case !headroom.Known:
		return ""
	case kernelKills && headroom.Value <= 0:
		return " Its memory has all but run out."
	case kernelKills:
		return left + "."
	case headroom.Value < 0:
		return " Its memory is " + size + " past the point of eviction."
	}
	return left + " before eviction."
}

func (p *explainPage) describeNodeMargin() string {
	danger, memory, account := &p.Danger, &p.Danger.Memory, p.Accounts.Of(amount.Memory)
	if !danger.NodeMargin.Known {
		return "Its memory usage is unknown: metrics-server has no fresh reading of it."
	}
	terms := "capacity " + memoryTerm(account.Capacity)
	if hugePages := account.Parts[diagnosis.HugePages]; hugePages > 0 {
		terms += " - huge pages " + memoryTerm(hugePages)
	}
	terms += " - usage " + memoryTerm(memory.Usage.Value)
	if memory.ThresholdIsSoft {
		terms += " - soft threshold " + memoryTerm(memory.Threshold.Value)
	} else if memory.Threshold.Value > 0 {
		terms += " - threshold " + memoryTerm(memory.Threshold.Value)
	}
	text := fmt.Sprintf("The machine: %s (%s).", leftOrOver(danger.NodeMargin, memoryTerm), terms)
	switch {
	case memory.UsageIsLowerBound:
		text += " The reading seems to be prometheus-adapter's, which may leave out page cache that the kubelet " +
			"counts; --kubelet.stats reads the kubelet's own."
	case !memory.Threshold.Known && danger.Headroom.Bound == diagnosis.AtLeast:
		text += fmt.Sprintf(" Its hard threshold is a part of what it holds back, so at least %s is left.",
			memoryTerm(account.Allocatable-memory.Usage.Value))
	case !memory.Threshold.Known:
		text += " Its eviction threshold is unknown; --kubelet.configz reads it from the kubelet."
	}
	return text
}

func (p *explainPage) describePodMargin() string {
	danger := &p.Danger
	text := "The pods: unknown."
	if danger.PodMargin.Known {
		text = fmt.Sprintf("The pods: %s (allocatable %s - their usage %s).", leftOrOver(danger.PodMargin, memoryTerm),
			memoryTerm(p.Accounts.Of(amount.Memory).Allocatable), memoryTerm(danger.Memory.PodUsage.Value))
	}
	if danger.PodMargin.Known && danger.PodMargin.Bound == diagnosis.Exactly {
		return text
	}
	if p.PodsReported < p.PodsExpected {
		text += fmt.Sprintf(" There is no reading for %d of %s.",
			p.PodsExpected-p.PodsReported, terminal.Count(p.PodsExpected, "running pod"))
	}
	if danger.Memory.Hidden > 0 {
		text += " " + p.describeHiddenMemory() + " --kubelet.stats reads it."
	} else if danger.Headroom.Bound == diagnosis.AtLeast {
		text += " Together they cannot use more than the machine does."
	}
	return text
}

func (p *explainPage) describeHiddenMemory() string {
	var names []string
	for _, pod := range p.PodsHidingMemory() {
		names = append(names, pod.Namespace+"/"+pod.Name)
	}
	return fmt.Sprintf("The memory-backed emptyDir of %s may hold more: "+
		"metrics-server does not see what a container that has ended wrote there.", cmp.Or(firstFew(names), "a pod"))
}

func leftOrOver(margin diagnosis.Margin, show func(int64) string) string {
	if margin.Value < 0 {
		return marginSize(margin, show) + " over"
	}
	return marginSize(margin, show) + " left"
}

func memoryTerm(value int64) string { return SumTerm(amount.Memory, value) }
