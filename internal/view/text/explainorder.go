package text

import (
	"cmp"
	"strconv"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/diagnosis"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
)

// EvictionOrder lists some or all of a node's pods.
func EvictionOrder(order diagnosis.Order) *Section {
	p := &explainPage{}
	switch {
	case order.ByKernel:
		p.heading(EvictionTopic, "The pods, by how far their memory is past their requests")
	case order.Resource == amount.Memory:
		p.heading(EvictionTopic, "The pods, in the kubelet's order of eviction for memory")
	default:
		p.heading(DiskEvictionTopic, "The pods, in the kubelet's order of eviction for disk space")
	}
	left, right := terminal.Left, terminal.Right
	table := &terminal.Table{Indent: indent}
	table.Row(terminal.Cell{}, left("pod"), left("owner"),
		right("priority"), right("requested"), right("usage"), right("past request"))
	anyUnread, anyHiding := false, false
	for _, pod := range order.Pods {
		standing := order.Standing(&pod)
		anyUnread = anyUnread || !standing.Usage.Known
		rank := strconv.Itoa(standing.Rank)
		if pod.Critical && !order.ByKernel {
			rank = "never"
		}
		owner := cmp.Or(pod.Owner, "none")
		if pod.OwnerUnknown {
			owner = amount.Unknown
		}
		usage := termOf(order.Resource, standing.Usage)
		if standing.Usage.Known && standing.Hidden > 0 {
			usage, anyHiding = "at least "+usage, true
		}
		table.Row(
			right(rank),
			left(pod.Namespace+"/"+pod.Name),
			left(owner),
			right(strconv.Itoa(int(pod.Priority))),
			right(termOf(order.Resource, standing.Requested)),
			right(usage),
			pastRequestCell(standing),
		)
	}
	p.table(table)
	if anyUnread {
		p.paragraph("The place of a pod with no reading is a guess.")
	}
	if anyHiding {
		p.paragraph("A pod whose memory-backed emptyDir may hold more than its reading shows may go sooner.")
	}
	if order.ByKernel {
		p.paragraph("The kernel kills in its own order: one process at a time, by QoS class and size, not by priority.")
	}
	return p.section()
}

func pastRequestCell(standing *diagnosis.Standing) terminal.Cell {
	switch excess := standing.OverRequest; {
	case excess.Known && excess.Value > 0:
		return terminal.Right(SumTerm(standing.Resource, excess.Value)).In(terminal.Warning)
	case !excess.Known || standing.Hidden > -excess.Value:
		return terminal.Right(amount.Unknown)
	}
	return terminal.Right("within")
}
