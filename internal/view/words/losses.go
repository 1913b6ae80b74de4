package words

import (
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/machines"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/shrink"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/survival"
)

// aboutLosses is what shrink and machines say of the room that they keep for a loss.
var aboutLosses = map[finding.Cause]string{
	scheduler.NeedsTwoNodes: "the two-node rule",
	scheduler.NeedsTwoZones: "the two-zone rule",

	survival.LossFailsToday: "Even today, the loss of ${objects} leaves pods with no node; simulate lose --each " +
		"$1 says why.",

	machines.RulesWorsenLoss: "Once the pods are placed afresh, their own rules make the loss of ${objects} leave " +
		"more of them with no node than it does today, however many nodes there are.",

	shrink.IsLastNode:  "it is the last node that takes pods",
	shrink.IsOneOfTwo:  "without it, the cluster would be one loss from having no node that takes pods",
	shrink.IsOtherZone: "without it, all the nodes that take pods would be in one zone",
	shrink.RequestsWorsenLoss: "With the changed requests, the loss of ${objects} leaves more pods with no node " +
		"than it does today, even if every node stays.",
	shrink.LossesCutShort: "Simulating the losses took too long to try every kind of node, so more may be able to " +
		"go. Ask about one pool at a time.",
	shrink.NotReadyHasNoRoom: "Not Ready, and so counted as having no room: ${objects}. A drain of such a node " +
		"waits for its kubelet.",
}
