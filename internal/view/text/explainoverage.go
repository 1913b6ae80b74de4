package text

import (
	"fmt"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/diagnosis"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
)

// overage explains one figure that is over 100%: the cause, the heaviest pods and the next step.
func (p *explainPage) overage(overage *diagnosis.Overage) {
	ratio := overage.Figure.OfAllocatable
	var reads string
	switch {
	case !ratio.Known:
		reads = "is over an allocatable of 0"
	case ratio.Percent() > 100:
		reads = "reads " + ratio.String()
	default:
		reads = "is just over 100%"
	}
	p.heading(fmt.Sprintf("Why %s %s %s: %s", overage.Resource.Name, overage.Figure.Measure, reads, overage.Reason))
	p.paragraph(p.describeCause(overage.Reason, &overage.Resource))
	p.heaviestPods(overage.Heaviest)
	p.paragraph("Next: " + nextStep(overage.Reason, overage.Resource.Name))
}

func (p *explainPage) describeCause(reason diagnosis.Reason, resource *diagnosis.Resource) string {
	show := func(value int64) string { return sumTerm(resource.Name, value) }
	capacity, allocatable := show(resource.Capacity), show(resource.Allocatable)
	requested, usage := show(resource.Requested.Amount.Value), show(resource.Usage.Amount.Value)
	reserved := show(resource.Reserved.Value)
	split := fmt.Sprintf("Usage %s is pods %s + system %s. Capacity %s is allocatable %s + reserved %s.",
		usage, show(resource.PodUsage.Value), show(resource.SystemUsage.Value), capacity, allocatable, reserved)

	switch reason {
	case diagnosis.LimitsOvercommitted:
		cause := fmt.Sprintf("Limits add up to %s, and allocatable is %s. "+
			"That is allowed: the scheduler checks only requests, which are %s.",
			show(resource.Limit.Amount.Value), allocatable, requested)
		if resource.UnlimitedPods > 0 {
			cause += " The sum leaves out " + terminal.Count(resource.UnlimitedPods, "pod") + " with no limit."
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
			"that it holds back. Only %d of its %s reported, too few to say who.",
			usage, allocatable, reserved, p.PodsReported, terminal.Count(p.PodsExpected, "running pod"))
	case diagnosis.PodsOverAllocatable:
		return split + " The pods alone use more than their share."
	case diagnosis.SystemOverReservation:
		return split + " The pods are within their share, but the system uses more than the " +
			show(resource.SystemReserved) + " held back for it."
	}
	return split + " Both are within their share: " +
		"the percentage counts the system on top and leaves its reservation out below."
}

func nextStep(reason diagnosis.Reason, resource amount.Resource) string {
	switch reason {
	case diagnosis.LimitsOvercommitted:
		return nextStepForLimits(resource)
	case diagnosis.RequestsOverAllocatable:
		return nextStepForRequests(resource)
	case diagnosis.OverCapacity:
		return "if the machine was resized, restart the kubelet. " +
			"On a nested node (kind, minikube), do not rely on node usage."
	case diagnosis.UsageInReserved:
		return "check that kubectl top pod -A shows this node's pods, then ask again."
	case diagnosis.PodsOverAllocatable:
		return "raise the requests of the pods that use more than they ask for, " +
			"so that the scheduler spreads them, or move some."
	case diagnosis.SystemOverReservation:
		return "find what runs outside pods (systemd-cgtop on the node). " +
			"If it is normal, raise the reservation as below."
	}
	return "nothing, while there is no danger. " +
		"For how full the machine is, read the percentage of capacity (kubectl top node --show-capacity)."
}

func nextStepForLimits(resource amount.Resource) string {
	switch resource {
	case amount.CPU:
		return "nothing, unless latency suffers. Pods that burst together are slowed, never killed."
	case amount.Memory, amount.EphemeralStorage:
		return "if these pods can peak together, raise their requests towards their limits. " +
			"Otherwise those furthest over their requests are evicted first."
	}
	return "this resource's limits equal its requests, so see why those are over."
}

func nextStepForRequests(resource amount.Resource) string {
	if resource.IsExtended() {
		return "check the device plugin and the devices' health. " +
			"A device that dynamic resource allocation provides is not in allocatable, and needs nothing."
	}
	return "move pods off before the kubelet restarts, for it will then reject those that do not fit."
}

func (p *explainPage) heaviestPods(pods []diagnosis.PodDemand) {
	if len(pods) == 0 {
		return
	}
	left, right := terminal.Left, terminal.Right
	table := &terminal.Table{Indent: indent + indent}
	table.Row(left("heaviest pods"), right("requested"), right("limit"), right("usage"))
	for _, pod := range pods {
		limit := pod.Limit.Human(pod.Resource)
		if pod.Limit.Value == 0 {
			limit = "none"
		}
		table.Row(
			left(pod.Namespace+"/"+pod.Name),
			right(pod.Requested.Human(pod.Resource)),
			right(limit),
			right(pod.Usage.Human(pod.Resource)),
		)
	}
	p.table(table)
}
