package breakdown

import (
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/cost"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/devices"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// summarise fills in what a Result says beside its rows, before any of them is dropped.
func (b *builder) summarise(nodes []*ledger.NodeBooks) {
	b.UnmatchedNamespaces, b.UnmatchedKeys = b.unmatchedNamespaces(), b.unmatchedKeys()
	b.NamespacesUnread = b.Purposes()&kube.ForLabels != 0 && !b.view.Coverage(kube.Namespace).HasObjects()
	b.Attention = attentionOf(nodes)
	b.countPending()
	b.countDevices()
}

// countsDevices is false where the rows are narrowed in a way that says nothing of devices.
func (o *Options) countsDevices() bool {
	return o.GroupsNodes() && len(o.Resources) == 0 && !o.Over.Known
}

func (b *builder) countDevices() {
	if !b.countsDevices() {
		return
	}
	count := devices.ByPool
	if b.By.Has(ByNode) {
		count = devices.ByNode
	}
	isOfAnotherPool := func(total devices.Total) bool { return !isSelected(b.Pools, total.Pool) }
	b.Devices = slices.DeleteFunc(count(b.view), isOfAnotherPool)
}

func moneyOf(prices *ledger.Prices, nodes []*ledger.NodeBooks) *Money {
	if prices == nil {
		return nil
	}
	return &Money{Currency: prices.Currency, Nodes: cost.OfNodes(nodes...)}
}

func (b *builder) countReadings(readings ledger.PodReadings) {
	b.PodsUnreported, b.PodsExpected = readings.Expected-readings.Reported, readings.Expected
}

func attentionOf(nodes []*ledger.NodeBooks) Attention {
	var attention Attention
	for _, node := range nodes {
		switch node.Danger.Level {
		case ledger.DangerYes:
			attention.InDanger = append(attention.InDanger, node.Name)
		case ledger.DangerClose:
			attention.Close = append(attention.Close, node.Name)
		case ledger.DangerUnknown:
			attention.Unknown = append(attention.Unknown, node.Name)
		}
	}
	return attention
}

func (b *builder) countPending() {
	count := func(reason kube.WaitReason, pods int64) {
		b.Attention.Pending += pods
		if reason == kube.WaitUnschedulable {
			b.Attention.Unschedulable += pods
		}
	}
	if b.ofNodes {
		for _, queue := range b.view.Books.Queues {
			count(queue.Reason, queue.Pods)
		}
		return
	}
	for _, pod := range b.selectedPods("") {
		count(pod.Waiting, 1)
	}
}

// unmatchedNamespaces asks the pods, because a row may span several namespaces.
func (b *builder) unmatchedNamespaces() []string {
	if len(b.Namespaces) == 0 {
		return nil
	}
	seen := map[string]bool{}
	note := func(node string) {
		for _, pod := range b.view.Pods[node] {
			seen[pod.Namespace] = true
		}
	}
	for _, node := range b.view.Books.Nodes {
		if isSelected(b.Pools, node.Pool) {
			note(node.Name)
		}
	}
	if b.listsPending() {
		note("")
	}
	var unmatched []string
	for _, namespace := range b.Namespaces {
		if !seen[namespace] {
			unmatched, seen[namespace] = append(unmatched, namespace), true
		}
	}
	return unmatched
}

func (b *builder) unmatchedKeys() []Grouping {
	var unmatched []Grouping
	for _, key := range b.keys {
		hasLabel := func(row Row) bool {
			value, applies := row.Group[key]
			return applies && value != None && value != ledger.UnknownLabel
		}
		if key.isInGroup() && key != ByZone && len(b.Rows) > 0 && !slices.ContainsFunc(b.Rows, hasLabel) {
			unmatched = append(unmatched, key)
		}
	}
	return unmatched
}
