package words

import (
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scaleup"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/shrink"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
)

// ofAutoscalers has the causes that are about a node autoscaler. autoscalerMessage adds to some of them.
var ofAutoscalers = map[finding.Cause]string{
	scaleup.RestsOnNewNodes: "It needs ${#1 new node} like $3",
	scaleup.MayNeedNewNodes: "It may need ${#1 new node} like $3",
	scaleup.CeilingIsTooLow: "may add too few nodes",
	scaleup.RaiseCeiling:    "may add too few nodes",

	scaleup.GroupIsPaused: "The pool $1 may take ${objects}, but its autoscaler cannot add nodes now ($2).",
	scaleup.GroupIsUnknown: "cluster-autoscaler's node group $1 may take ${objects}, but it could not be matched " +
		"to a pool. Give its pool maxNodes in the configuration.",
	scaleup.ZoneIsNotChosen: "The pool $1 is one node group over several zones, so its next node may not be in the " +
		"zone that a pod needs.",
	scaleup.SpreadCountsOtherZone: "Karpenter spreads pods over the zones of every NodePool, and the pool $1 does " +
		"not have them all, so it may add too few nodes. Select the pool's zones in the pod's node affinity.",
	scaleup.NodesAreComing: "The pool $1 is adding nodes now, which count against its limit. Ask again once they " +
		"are Ready.",
	scaleup.TypeIsUnseen: "The pool $1 may take ${objects}, but only on a machine type, or in a zone, that none of " +
		"the cluster's nodes shows it to have.",
	scaleup.CeilingIsClose: "The pool $1 may take ${objects}, but no placement under its limit was found that " +
		"is sure.",

	shrink.AtMinimumSize:   "the pool $1 may not have fewer than ${#1 node}",
	shrink.NodeBudgetIsNil: "a disruption budget of the NodePool $1 allows no $2 node to go",
	shrink.NodeBudgetIsNilNow: "a disruption budget of the NodePool $1 allows no $2 node to go for $4 from " +
		"each \"$3\" (UTC), which is now",
	shrink.NodeBudgetPaces: "The disruption budgets of the NodePool $1 let ${#1 node} go at a time.",

	shrink.HasNoAutoscaler: "no autoscaler is known to manage it",
	shrink.OverThreshold: "${#1}% of its $1 is requested, and by default cluster-autoscaler removes a node only " +
		"at 50% or less",
	shrink.HoldsSystemPod: "by default cluster-autoscaler does not evict ${object}: a kube-system pod with no " +
		"PodDisruptionBudget, which from 1.33 counts only in its first hour",
	shrink.HoldsLocalStorage: "by default cluster-autoscaler does not evict ${object}, for its emptyDir or hostPath",
	shrink.OnlyWhenEmpty:     "the NodePool $1 has the consolidationPolicy WhenEmpty, and the node runs ${object}",
	shrink.NeverConsolidates: "the NodePool $1 has consolidateAfter: Never",
	shrink.WaitsForQuiet: "nothing keeps it, but Karpenter waits until no pod has come or gone for $1, which is " +
		"the NodePool's consolidateAfter",
	shrink.WaitsToBeUnneeded: "nothing keeps it, but by default cluster-autoscaler waits until a node has been " +
		"unneeded for 10 minutes, and as long after adding any",
	shrink.NothingKeepsIt: "nothing that can be seen keeps it, so its autoscaler's events or log must tell",
}

// autoscalerMessage words the findings that have parts which may be missing.
func autoscalerMessage(f finding.Finding, detail string) string {
	names, numbers := f.Detail.Names, f.Detail.Numbers
	if f.Code == finding.AddsNodes {
		return detail + optional(" (", names[3], ")") + " in the pool " + names[0] + optional(", in ", names[1], "") +
			optional(", for ", names[4], " a month") + "."
	}
	resource, setting := amount.Resource(names[0]), names[2]
	switch setting {
	case scaleup.OfNodePool:
		setting = "limits." + names[0] + " of the NodePool " + names[3]
	case scaleup.OfNodeGroup:
		setting = "the maximum size of its node group"
	default:
		setting = "maxNodes in the configuration, and the autoscaler's own limit,"
	}
	if f.Detail.Cause == scaleup.RaiseCeiling {
		setting += " to " + resource.Exact(numbers[2])
	}
	var overrun string
	if f.Verdict == finding.CannotTell {
		overrun = " Karpenter can overrun limits.nodes, but only by chance."
	}
	return "The pool " + names[1] + optional(", in ", names[4], ",") + " " + detail + ": it has " +
		Usage(resource, numbers[0], numbers[1]) + "." + overrun + " Raise " + strings.TrimSuffix(setting, ",") + "."
}

func optional(before, text, after string) string {
	if text == "" {
		return ""
	}
	return before + text + after
}

// Usage says how much of an autoscaler's limit is used.
func Usage(resource amount.Resource, used, limit int64) string {
	name := string(resource)
	if resource == amount.CPU {
		name = "cores"
	}
	return resource.Human(used) + " of " + resource.Human(limit) + " " + name
}

// NewNodes counts the nodes that a yes rests on.
func NewNodes(all []scaleup.ScaleUp) string {
	count := 0
	for _, up := range all {
		count += up.Count
	}
	return terminal.Count(count, "new node")
}
