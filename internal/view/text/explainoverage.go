package text

import (
	"fmt"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/diagnosis"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
)

// overage explains one figure that is over 100%: the cause, the heaviest pods and the next step.
func (p *explainPage) overage(overage *diagnosis.Overage) {
	p.overageHeading(overage)
	p.paragraph(p.describeCause(overage.Reason, overage.Account))
	// The order of eviction shows the pods behind memory usage.
	isMemoryUsage := overage.Resource == amount.Memory && overage.Measure == diagnosis.Usage
	if !isMemoryUsage || len(p.Shortlist.Pods) == 0 {
		p.heaviestPods(overage)
	}
	p.paragraph("Next: " + p.nextStep(overage))
}

// harmlessOverage explains, in one paragraph, a figure that is over 100% on healthy nodes too.
func (p *explainPage) harmlessOverage(overage *diagnosis.Overage) {
	p.overageHeading(overage)
	cause := p.describeCause(overage.Reason, overage.Account)
	p.paragraph(cause + " " + harmlessAdvice(overage.Reason, overage.Resource))
}

func (p *explainPage) overageHeading(overage *diagnosis.Overage) {
	ratio := overage.Account.Ratio(overage.Measure, diagnosis.OfAllocatable)
	var reads string
	switch {
	case !ratio.Known:
		reads = "is over an allocatable of 0"
	case ratio.Percent() > 100:
		reads = "reads " + ratio.String()
	default:
		reads = "is just over 100%"
	}
	title := fmt.Sprintf("Why %s %s %s: %s", overage.Resource, overage.Measure, reads, CauseInBrief(overage.Reason))
	p.heading(OverageTopic, title)
	p.section().Overage = overage
}

func (p *explainPage) describeCause(reason diagnosis.Reason, account *diagnosis.Account) string {
	show := func(value int64) string { return SumTerm(account.Resource, value) }
	capacity, allocatable := show(account.Capacity), show(account.Allocatable)
	requested, usage := show(account.Requested.Value), show(account.Usage.Value)
	reserved := show(account.Reserved.Value)
	split := fmt.Sprintf("Usage %s is pods %s + system %s. Capacity %s is allocatable %s + reserved %s.",
		usage, show(account.PodUsage.Value), show(account.SystemUsage.Value), capacity, allocatable, reserved)

	switch reason {
	case diagnosis.LimitsOvercommitted:
		cause := fmt.Sprintf("Limits add up to %s, and allocatable is %s. "+
			"That is allowed: the scheduler checks only requests, which are %s.",
			show(account.Limit.Value), allocatable, requested)
		if account.UnlimitedPods.Value > 0 {
			cause += " The sum leaves out " + terminal.Count(account.UnlimitedPods.Value, "pod") + " with no limit."
		}
		return cause
	case diagnosis.RequestsOverAllocatable:
		return fmt.Sprintf("Requests add up to %s, and allocatable is %s. The scheduler never does that: "+
			"pods bypassed it (static pods, or a set nodeName), or allocatable shrank under them.",
			requested, allocatable)
	case diagnosis.OverCapacity:
		return fmt.Sprintf("Usage is %s, more than the capacity of %s. The reading and the Node disagree: "+
			"the machine was resized, or the node is a container that sees its host's usage.",
			usage, capacity)
	case diagnosis.UsageInReserved:
		return fmt.Sprintf("Usage is %s, and allocatable is %s, so the node is using some of the %s "+
			"that it holds back. %s", usage, allocatable, reserved, p.whySplitIsUnknown(account))
	case diagnosis.PodsOverAllocatable:
		if !account.SystemUsage.Known {
			return fmt.Sprintf("The pods alone use %s, and allocatable is %s.",
				show(account.PodUsage.Value), allocatable)
		}
		return split + " The pods alone use more than their share."
	case diagnosis.SystemOverReservation:
		return split + " The pods are within their share, but the system uses more than the " +
			show(account.SystemShare) + " held back for it."
	}
	return split + " Both are within their share. " +
		"Usage includes what the system uses, but allocatable excludes what is reserved for it."
}

func (p *explainPage) whySplitIsUnknown(account *diagnosis.Account) string {
	switch {
	case !account.PodUsage.Known:
		return fmt.Sprintf("Only %d of its %s reported, too few to say who.",
			p.PodsReported, terminal.Count(p.PodsExpected, "running pod"))
	case p.Danger.Memory.Hidden > 0:
		return fmt.Sprintf("The pods' containers use %s. %s",
			memoryTerm(account.PodUsage.Value), p.describeHiddenMemory())
	}
	return "The node's reading may have its huge pages in it."
}

func (p *explainPage) nextStep(overage *diagnosis.Overage) string {
	switch {
	case overage.Reason == diagnosis.RequestsOverAllocatable:
		return nextStepForRequests(overage.Resource)
	case overage.Reason == diagnosis.OverCapacity:
		return "if the machine was resized, restart the kubelet. " +
			"On a nested node (kind, minikube), do not rely on node usage."
	case overage.Reason == diagnosis.UsageInReserved && overage.Account.PodUsage.Known:
		return "ask again with --kubelet.stats, which reads the whole of each pod."
	case overage.Reason == diagnosis.UsageInReserved:
		return "check that kubectl top pod -A shows this node's pods, then ask again."
	case overage.SystemIsLargestCause():
		tool := "systemd-cgtop"
		if p.Danger.Memory.Regime == diagnosis.CommittedMemory {
			tool = "Get-Process"
		}
		return "find what runs outside pods (" + tool + " on the node). " +
			"If it is normal, raise the reservation as below."
	}
	return nextStepForPods(overage)
}

func nextStepForPods(overage *diagnosis.Overage) string {
	const step = "raise the requests of the pods that use more than they ask for, " +
		"so that the scheduler spreads them, or move some."
	if len(overage.Heaviest) == 0 {
		return step
	}
	pod := overage.Heaviest[0]
	return fmt.Sprintf("start with %s/%s, which is %s over its request. Unless that is a leak, %s",
		pod.Namespace, pod.Name, SumTerm(pod.Resource, pod.Usage.Value-pod.Requested.Value), step)
}

func harmlessAdvice(reason diagnosis.Reason, resource amount.Resource) string {
	switch {
	case reason == diagnosis.SystemUsageCounted:
		return "kubectl top node --show-capacity shows how full the machine is."
	case resource == amount.CPU:
		return "Pods that burst together are slowed, never killed."
	case resource == amount.Memory || resource == amount.EphemeralStorage:
		return "If the pods can peak together, raise their requests towards their limits."
	}
	return "This resource's limits equal its requests."
}

func nextStepForRequests(resource amount.Resource) string {
	if resource.IsExtended() {
		return "check the device plugin and the devices' health. " +
			"A device that dynamic resource allocation provides is not in allocatable, and needs nothing."
	}
	return "move pods off before the kubelet restarts, for it will then reject those that do not fit."
}

func (p *explainPage) heaviestPods(overage *diagnosis.Overage) {
	if len(overage.Heaviest) == 0 {
		return
	}
	title := "heaviest pods"
	if overage.Measure == diagnosis.Usage {
		title = "furthest past their requests"
	}
	left, right := terminal.Left, terminal.Right
	table := &terminal.Table{Indent: indent + indent}
	table.Row(left(title), right("requested"), right("limit"), right("usage"))
	for _, pod := range overage.Heaviest {
		limit := termOf(pod.Resource, pod.Limit)
		if pod.Limit.Value == 0 {
			limit = "none"
		}
		table.Row(
			left(pod.Namespace+"/"+pod.Name),
			right(termOf(pod.Resource, pod.Requested)),
			right(limit),
			right(termOf(pod.Resource, pod.Usage)),
		)
	}
	p.table(table)
}

// CauseInBrief says in a few words why a figure is over 100%.
func CauseInBrief(reason diagnosis.Reason) string {
	switch reason {
	case diagnosis.RequestsOverAllocatable:
		return "allocatable shrank, or pods skipped the scheduler"
	case diagnosis.OverCapacity:
		return "the reading is larger than the machine"
	case diagnosis.UsageInReserved:
		return "the pods' readings are too incomplete to say why"
	case diagnosis.PodsOverAllocatable:
		return "the pods alone take more than their share"
	case diagnosis.SystemOverReservation:
		return "the system takes more than is reserved for it"
	case diagnosis.SystemUsageCounted:
		return "usage counts the system, allocatable does not"
	}
	return "the scheduler does not count limits"
}
