package breakdown

import (
	"cmp"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/cost"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/devices"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// summarize fills in what a Result says beside its rows.
func (b *builder) summarize(nodes []*ledger.NodeBooks) {
	if prices := b.view.Config.Prices; prices != nil {
		b.Money = &Money{Currency: prices.Currency, Total: cost.OfNodes(nodes...)}
	}
	b.Counts = *countsOf(nodes)
	for _, level := range []ledger.DangerLevel{ledger.DangerYes, ledger.DangerClose} {
		for _, node := range nodes {
			if node.Danger.Level == level {
				b.Urgent = append(b.Urgent, node)
			}
		}
	}
	b.countPending()
}

// Fullest is the row and line with the least room, and the share of it that is taken. They are nil if no row has
// anything to give. It leaves out what is meant to be full: huge pages, and nodes that are made for one pod.
func (r *Result) Fullest() (row *Row, line *Line, taken amount.Ratio) {
	for i := range r.Rows {
		candidate := &r.Rows[i]
		if candidate.Virtual || !ledger.CanFill(candidate.nodes) {
			continue
		}
		for j := range candidate.Lines {
			share := candidate.Lines[j].Taken()
			if share.Known && (row == nil || share.Value > taken.Value) && !candidate.Lines[j].Resource.IsHugePages() {
				row, line, taken = candidate, &candidate.Lines[j], share
			}
		}
	}
	return row, line, taken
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

func (b *builder) countPending() {
	count := func(reason kube.WaitReason, pods int64) {
		b.Pending += pods
		if reason == kube.WaitUnschedulable {
			b.Unschedulable += pods
		}
	}
	if b.GroupsNodes() {
		b.Queues = slices.SortedStableFunc(slices.Values(b.view.Books.Queues), func(a, b ledger.Queue) int {
			return cmp.Or(cmp.Compare(b.Reason, a.Reason), cmp.Compare(b.Pods, a.Pods))
		})
		for _, queue := range b.Queues {
			count(queue.Reason, queue.Pods)
		}
		return
	}
	for _, pod := range b.selectedPods("") {
		count(pod.Waiting, 1)
	}
}

// noteUnmatched finds the options that match nothing, before any row is dropped.
func (b *builder) noteUnmatched() {
	b.UnmatchedNamespaces, b.UnmatchedKeys = b.unmatchedNamespaces(), b.unmatchedKeys()
	b.NamespacesUnread = b.Purposes()&kube.ForLabels != 0 && !b.view.Coverage(kube.Namespace).HasObjects()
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
		if (key.isNodeLabel() || key.isPodLabel()) && len(b.Rows) > 0 && !slices.ContainsFunc(b.Rows, hasLabel) {
			unmatched = append(unmatched, key)
		}
	}
	return unmatched
}
