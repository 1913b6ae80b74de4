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

// danger gives the verdict, and the two margins behind it.
func (p *explainPage) danger() {
	danger := &p.Danger
	p.heading(DangerTopic, dangerHeading(danger))
	p.section().Tone = cmp.Or(dangerTone(danger), terminal.Bold)
	p.paragraph(describeConditions(danger) + describeHeadroom(danger.Headroom))
	p.paragraph(describeNodeMargin(danger))
	if danger.NodeMargin.Known || danger.PodMargin.Known {
		p.paragraph(p.describePodMargin())
	}
	if danger.ShortOfDisk() {
		p.paragraph("For disk, the kubelet removes unused images, then evicts pods that use more ephemeral storage " +
			"than they request. metrics-server does not measure that: see kubectl describe node.")
	}
	if danger.ShortOfPIDs() {
		p.paragraph("For PIDs, the kubelet evicts the pods of lowest priority first. " +
			"metrics-server does not count processes: look on the node.")
	}
}

func dangerHeading(danger *diagnosis.Danger) string {
	switch {
	case danger.Level == diagnosis.LevelYes:
		return "This node is in danger"
	case danger.Level == diagnosis.LevelClose:
		return "This node is close to evicting pods"
	case danger.Level == diagnosis.LevelNo:
		return "This node is not in danger"
	case !danger.Ready:
		return "This node is not Ready, and its danger is unknown"
	}
	return "This node's danger is unknown"
}

func describeConditions(danger *diagnosis.Danger) string {
	conditions := "It reports no pressure."
	if len(danger.Pressure) > 0 {
		conditions = "It reports " + strings.Join(danger.Pressure, " and ") + ", so the kubelet may evict pods."
	}
	if !danger.Ready {
		return "It is not Ready, so what it reports may be old. " + conditions
	}
	return conditions
}

func describeHeadroom(headroom diagnosis.Margin) string {
	switch {
	case !headroom.Known:
		return ""
	case headroom.Value < 0:
		return " Its memory is " + marginSize(headroom, memoryTerm) + " past the point of eviction."
	}
	size := marginSize(headroom, memoryTerm)
	return " " + strings.ToUpper(size[:1]) + size[1:] + " of memory is left before eviction."
}

func describeNodeMargin(danger *diagnosis.Danger) string {
	margin := danger.NodeMargin
	if !margin.Known {
		return "Its memory usage is unknown: metrics-server has no fresh reading of it."
	}
	terms := "capacity " + memoryTerm(danger.Capacity)
	if danger.HugePages > 0 {
		terms += " - huge pages " + memoryTerm(danger.HugePages)
	}
	terms += " - usage " + memoryTerm(danger.Usage)
	if margin.Bound != diagnosis.Exactly {
		return fmt.Sprintf("The machine: %s (%s). Its eviction threshold is unknown; "+
			"--kubelet.configz reads it from the kubelet.", leftOrOver(margin), terms)
	}
	terms += " - threshold " + memoryTerm(danger.EvictionThreshold)
	return fmt.Sprintf("The machine: %s (%s).", leftOrOver(margin), terms)
}

func (p *explainPage) describePodMargin() string {
	margin := p.Danger.PodMargin
	text := "The pods: unknown."
	if margin.Known {
		text = fmt.Sprintf("The pods: %s (allocatable %s - their usage %s).",
			leftOrOver(margin), memoryTerm(p.Danger.Allocatable), memoryTerm(p.Danger.PodUsage))
	}
	if p.PodsReported < p.PodsExpected {
		text += fmt.Sprintf(" There is no reading for %d of %s.",
			p.PodsExpected-p.PodsReported, terminal.Count(p.PodsExpected, "running pod"))
	}
	if p.Danger.Headroom.Bound == diagnosis.AtLeast {
		text += " Together they cannot use more than the machine does."
	}
	return text
}

func leftOrOver(margin diagnosis.Margin) string {
	if margin.Value < 0 {
		return marginSize(margin, memoryTerm) + " over"
	}
	return marginSize(margin, memoryTerm) + " left"
}

func memoryTerm(value int64) string { return SumTerm(amount.Memory, value) }

// EvictionOrder lists some or all of a node's pods.
func EvictionOrder(pods []diagnosis.Pod) *Section {
	p := &explainPage{}
	p.heading(EvictionTopic, "The pods, in the kubelet's order of eviction for memory")
	left, right := terminal.Left, terminal.Right
	table := &terminal.Table{Indent: indent}
	table.Row(terminal.Cell{}, left("pod"), left("owner"),
		right("priority"), right("requested"), right("usage"), right("past request"))
	anyUnread := false
	for _, pod := range pods {
		anyUnread = anyUnread || !pod.Memory.Usage.Known
		rank := strconv.Itoa(pod.Rank)
		if pod.Critical {
			rank = "never"
		}
		owner := cmp.Or(pod.Owner, "none")
		if pod.OwnerUnknown {
			owner = amount.Unknown
		}
		table.Row(
			right(rank),
			left(pod.Namespace+"/"+pod.Name),
			left(owner),
			right(strconv.Itoa(int(pod.Priority))),
			right(pod.Memory.Requested.Human(amount.Memory)),
			right(pod.Memory.Usage.Human(amount.Memory)),
			pastRequestCell(pod.MemoryOverRequest),
		)
	}
	p.table(table)
	if anyUnread {
		p.paragraph("The place of a pod with no reading is a guess.")
	}
	return p.section()
}

func pastRequestCell(excess amount.Optional) terminal.Cell {
	switch {
	case !excess.Known:
		return terminal.Right(amount.Unknown)
	case excess.Value <= 0:
		return terminal.Right("within")
	}
	return terminal.Right(memoryTerm(excess.Value)).In(terminal.Warning)
}
