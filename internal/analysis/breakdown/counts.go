package breakdown

import (
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// Counts counts a set of nodes.
type Counts struct {
	// The Cordoned and the NotReady have nothing free, and Fargate's take no other pod.
	Nodes, Cordoned, NotReady, Fargate int64
	// These are the nodes that are not known to be safe.
	InDanger, Close, Unknown int64
	// Unmetered have no usage reading, and so are not in the set's usage.
	Unmetered int64
	// ThresholdUnread are those of the Unknown that lack only their eviction threshold.
	ThresholdUnread int64
	// DiskUnread are judged only by their memory and their conditions.
	DiskUnread int64
}

func countsOf(nodes []*ledger.NodeBooks) *Counts {
	counts := &Counts{Nodes: int64(len(nodes))}
	for _, node := range nodes {
		if node.Fargate {
			counts.Fargate++
		}
		switch node.State() {
		case ledger.Cordoned:
			counts.Cordoned++
		case ledger.NotReady:
			counts.NotReady++
		}
		switch node.Danger.Level {
		case ledger.DangerYes:
			counts.InDanger++
		case ledger.DangerClose:
			counts.Close++
		case ledger.DangerUnknown:
			counts.Unknown++
			if node.Ready && node.Danger.LacksOnlyThreshold() {
				counts.ThresholdUnread++
			}
		}
		if !node.Danger.DiskIsRead() {
			counts.DiskUnread++
		}
		memory := node.Accounts.Of(amount.Memory)
		if memory == nil || !memory.Usage.Known {
			counts.Unmetered++
		}
	}
	return counts
}

// severity is 0 for a node that is known to be safe.
func severity(node *ledger.NodeBooks) int {
	switch {
	case node.Danger.Level == ledger.DangerYes:
		return 4
	case node.Danger.Level == ledger.DangerClose:
		return 3
	case !node.Ready:
		return 2
	case node.Danger.Level == ledger.DangerUnknown:
		return 1
	}
	return 0
}
