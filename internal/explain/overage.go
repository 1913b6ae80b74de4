package explain

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/terminal"
)

const heaviestShown = 5

func (p *page) overages() {
	for _, overage := range p.Overages {
		account := p.Accounts.Of(overage.Resource)
		reads := "is over an allocatable of 0"
		if ratio := account.Ratio(overage.Measure, ledger.OfAllocatable); ratio.Percent() > 100 {
			reads = "reads " + ratio.String()
		} else if ratio.Known {
			reads = "is just over 100%"
		}
		p.heading("", fmt.Sprintf("Why %s %s %s: %s", overage.Resource, overage.Measure, reads, overage.Reason))
		cause, step := p.causeOf(overage.Reason, account)
		p.say("%s", cause)
		p.heaviest(overage)
		p.say("Next: %s", step)
	}
}

func (p *page) causeOf(reason ledger.Reason, a *ledger.Account) (cause, step string) {
	show := func(value int64) string { return term(a.Resource, value) }
	usage, allocatable := show(a.Usage.Value), show(a.Allocatable)
	split := fmt.Sprintf("Usage %s is pods %s + system %s. Capacity %s is allocatable %s + reserved %s.",
		usage, show(a.PodUsage.Value), show(a.SystemUsage.Value), show(a.Capacity), allocatable, show(a.Reserved.Value))
	switch reason {
	case ledger.LimitsOvercommitted:
		return fmt.Sprintf("Limits add up to %s, and allocatable is %s. That is allowed: the scheduler checks only requests, which are %s.",
			show(a.Limit.Value), allocatable, show(a.Requested.Value)) + unlimited(a), limitStep(a.Resource)
	case ledger.RequestsOverAllocatable:
		return fmt.Sprintf("Requests add up to %s, and allocatable is %s. The scheduler never does that: pods bypassed it (static pods, or a set nodeName), or allocatable shrank under them.",
			show(a.Requested.Value), allocatable), requestStep(a)
	case ledger.OverCapacity:
		return fmt.Sprintf("Usage is %s, more than the capacity of %s. The reading and the Node disagree: the machine was resized, or the node is a container that sees its host's usage.",
			usage, show(a.Capacity)), "if the machine was resized, restart the kubelet. On a nested node (kind, minikube), do not rely on node usage."
	case ledger.UsageInReserved:
		return fmt.Sprintf("Usage is %s, and allocatable is %s, so the node is using some of the %s that it holds back. Only %d of its %s reported, too few to say who.",
			usage, allocatable, show(a.Reserved.Value), p.PodsReported, terminal.Count(p.PodsExpected, "running pod")), "check that kubectl top pod -A shows this node's pods, then ask again."
	case ledger.PodsOverAllocatable:
		return split + " The pods alone use more than their share.", "raise the requests of the pods that use more than they ask for, so that the scheduler spreads them, or move some."
	case ledger.SystemOverReservation:
		return split + fmt.Sprintf(" The pods are within their share, but the system uses more than the %s held back for it.", show(a.SystemShare)),
			"find what runs outside pods (systemd-cgtop on the node). If it is normal, raise the reservation as below."
	}
	return split + " Both are within their share: the percentage counts the system on top and leaves its reservation out below.",
		"nothing, while there is no danger. For how full the machine is, read the percentage of capacity (kubectl top node --show-capacity)."
}

func unlimited(a *ledger.Account) string {
	if a.UnlimitedPods.Value == 0 {
		return ""
	}
	return fmt.Sprintf(" The sum leaves out %s with no limit.", terminal.Count(a.UnlimitedPods.Value, "pod"))
}

func limitStep(resource amount.Resource) string {
	switch resource {
	case amount.CPU:
		return "nothing, unless latency suffers. Pods that burst together are slowed, never killed."
	case amount.Memory, amount.EphemeralStorage:
		return "if these pods can peak together, raise their requests towards their limits. Otherwise those furthest over their requests are evicted first."
	}
	return "this resource's limits equal its requests, so see why those are over."
}

func requestStep(a *ledger.Account) string {
	if a.Resource.IsExtended() {
		return "check the device plugin and the devices' health. A device that dynamic resource allocation provides is not in allocatable, and needs nothing."
	}
	return "move pods off before the kubelet restarts, for it will then reject those that do not fit."
}

func (p *page) heaviest(overage ledger.Overage) {
	weight := func(pod ledger.PodBooks) int64 {
		demand := ledger.DemandOf(pod.Demands, overage.Resource)
		return demand.Amount(overage.Measure).Value
	}
	pods := slices.DeleteFunc(slices.Clone(p.Pods), func(pod ledger.PodBooks) bool { return weight(pod) == 0 })
	if len(pods) == 0 || overage.Resource == amount.Pods {
		return
	}
	slices.SortStableFunc(pods, func(a, b ledger.PodBooks) int { return cmp.Compare(weight(b), weight(a)) })
	table := &terminal.Table{Indent: indent + indent}
	table.Row(terminal.Left("heaviest pods"), terminal.Right("requested"), terminal.Right("limit"), terminal.Right("usage"))
	for _, pod := range pods[:min(len(pods), heaviestShown)] {
		demand := ledger.DemandOf(pod.Demands, overage.Resource)
		limit := demand.Limit.Human(overage.Resource)
		if demand.Limit.Value == 0 {
			limit = "none"
		}
		table.Row(terminal.Left(pod.Namespace+"/"+pod.Name), terminal.Right(demand.Requested.Human(overage.Resource)),
			terminal.Right(limit), terminal.Right(demand.Usage.Human(overage.Resource)))
	}
	p.table(table)
}
