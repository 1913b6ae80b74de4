package words

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/check"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
)

// ofChecks has the words that stand in brackets after an object, and then those for what was not checked.
var ofChecks = map[finding.Cause]string{
	check.UnderPressure:   "$1 pressure",
	check.NoneIsLeft:      "out of $1",
	check.LittleIsLeft:    "nearly out of $1",
	check.SystemUsesMore:  "${#1}%",
	check.PoolIsTaken:     "${#1}% of ${_1}",
	check.PoolCanAddFew:   "${#1}% of ${_1}, can add ${#2 node}",
	check.LossLacksRoom:   "too little ${_1}",
	check.HoldsBackMore:   "${@1} more $1",
	check.HoldsBackLess:   "${@1} less $1",
	check.PodsHaveWaited:  "${#1 pod}, for up to $1",
	check.PodsAreWaiting:  "${#1 pod}",
	check.QuotaIsUsed:     "${#1}% of $1",
	check.ZoneLeavesPods:  "${#1 pod} with no node",
	check.ZoneIsNotBorne:  "$1",
	check.WorkloadIsShort: "${#1} of ${#2}",
	check.NodesCouldGo:    "",
	check.NodesWouldSave:  "$1 a month",

	check.NodesAreHidden:   "the selector hides some nodes",
	check.UsageIsUnknown:   "no usage was read from metrics-server",
	check.NotJudged:        "${#1 node} cannot be judged",
	check.NotSettled:       "$1",
	check.LimitsAreUnknown: "the limits of ${objects} are unknown",
	check.PeakIsTooLarge:   "it has too many pods to simulate",
}

// checkWords is what is said of one check.
type checkWords struct {
	// subject names the check. one and many open a finding, and many has a place for the count.
	subject, one, many string
	// step comes before the command, in which $1 is the first object's name, and $2 its namespace.
	step, command string
	consequence   string
}

var checks = map[finding.Code]checkWords{
	finding.NodeDanger: {
		"node danger", "A node is evicting pods, or close to it", "%d nodes are evicting pods, or close to it",
		"See what fills it", "explain $1",
		"Applications there may be stopped without notice.",
	},
	finding.PodsPending: {
		"waiting pods", "Pods find no node in a namespace", "Pods find no node in %d namespaces",
		"See what would make room", "fit --pending -A",
		"That work does not run until there is room.",
	},
	finding.QuotaSpent: {
		"quotas", "A quota is nearly spent", "%d quotas are nearly spent",
		"Raise it, or see who uses it", "report --by workload -n $2",
		"Once it is spent, that team can start nothing new.",
	},
	finding.NearCeiling: {
		"ceilings", "A pool is nearly full and near its ceiling", "%d pools are nearly full and near their ceilings",
		"See which limit to raise", "report --by pool",
		"It will soon be unable to grow with demand.",
	},
	finding.PoolNearlyFull: {
		"full pools", "A pool is nearly full", "%d pools are nearly full",
		"Add nodes, or see who requests most", "report --by namespace --pool $1",
		"New work may soon find no room.",
	},
	finding.BudgetBlocks: {
		"budgets", "A disruption budget would stop a drain", "%d disruption budgets would stop a drain",
		"Loosen it, or add a replica", "simulate drain --each node",
		"Node upgrades and maintenance will hang until it is changed.",
	},
	finding.BudgetMayBlock: {
		"budgets", "A disruption budget may stop a drain", "%d disruption budgets may stop a drain",
		"Mend its pods", "simulate drain --each node",
		"Node upgrades may have to wait for it.",
	},
	finding.CannotLoseNode: {
		"node loss", "A pool has no room to lose a node", "%d pools have no room to lose a node",
		"Add a node, or see which pods would wait", "simulate lose --each node",
		"If one machine fails, some of its work may not restart.",
	},
	finding.CannotLoseZone: {
		"zone loss", "A zone cannot be lost safely", "%d zones cannot be lost safely",
		"See what would stop", "simulate lose --each zone",
		"An outage there would take some services down.",
	},
	finding.PeakDoesNotFit: {
		"the peak", "A workload cannot reach its peak", "%d workloads cannot reach their peak",
		"See what runs out", "simulate peak",
		"At full load, fewer copies would run than are asked for.",
	},
	finding.SystemOverReservation: {
		"reservations", "A node's system uses more memory than is reserved",
		"%d nodes' systems use more memory than is reserved", "See what to reserve", "explain $1",
		"Applications there have less memory than they were promised.",
	},
	finding.ReservationDrift: {
		"drift", "A pool's reservation differs from its policy", "%d pools' reservations differ from their policies",
		"Compare its nodes", "report --pool $1 --long",
		"Its machines are not set up as expected.",
	},
	finding.SpareNodes: {
		"spare nodes", "A node could go", "%d nodes could go", "See which, and the moves", "simulate shrink",
		"The work would fit on the others.",
	},
}

// CheckName names a check in a word or two.
func CheckName(code finding.Code) string { return checks[code].subject }

// Consequence says why a finding matters, to someone who does not run the cluster.
func Consequence(code finding.Code) string { return checks[code].consequence }

// CheckOpening says what is wrong.
func CheckOpening(f *check.Finding) string {
	if count := len(f.Objects()); count > 1 {
		return fmt.Sprintf(checks[f.Code].many, count)
	}
	return checks[f.Code].one
}

// CheckMessage adds where, and names at most so many of the places.
func CheckMessage(f *check.Finding, most int) string {
	objects, opening := f.Objects(), CheckOpening(f)
	if detail := f.Parts[0].Detail; f.Code == finding.SpareNodes {
		switch {
		case detail.Cause == check.NodesCouldGo:
		case detail.Numbers[0] > 0:
			opening += ", which saves at least " + Detail(detail)
		default:
			opening += ", which saves " + Detail(detail)
		}
		return opening + ": " + Objects(objects, most) + "."
	}
	var places []string
	for _, part := range f.Parts[:min(len(f.Parts), most)] {
		place := strings.TrimPrefix(part.Objects[0].Namespace+"/"+part.Objects[0].Name, "/")
		if grounds := groundsOf(part); grounds != "" {
			place += " (" + grounds + ")"
		}
		places = append(places, place)
	}
	if len(f.Parts) > most {
		places = append(places, fmt.Sprint(len(f.Parts)-most, " more"))
	}
	return opening + ": " + Series(places) + "."
}

// groundsOf is a detail in a few words. Some details hold a code.
func groundsOf(f finding.Finding) string {
	switch d := f.Detail; {
	case f.Code == finding.BudgetBlocks, f.Code == finding.BudgetMayBlock:
		return ""
	case d.Cause == check.ZoneIsNotBorne, d.Cause == check.NotSettled:
		return MeaningOf(finding.Code(d.Names[0])).Brief
	case d.Cause == finding.KindNotRead:
		return d.Names[0] + " were not read"
	}
	return Detail(f.Detail, f.Objects...)
}

// nextStep is what to do about a finding, and the arguments of the command that shows its details.
func nextStep(f *check.Finding) (step string, arguments []string) {
	first := f.Parts[0].Objects[0]
	for word := range strings.FieldsSeq(checks[f.Code].command) {
		arguments = append(arguments, cmp.Or(map[string]string{"$1": first.Name, "$2": first.Namespace}[word], word))
	}
	return checks[f.Code].step, arguments
}

// Unchecked names the checks that could not be made, with the reasons. Those with the same stand together.
func Unchecked(all []check.Unchecked) (texts []string) {
	var reasons []string
	names := map[string][]string{}
	for _, u := range all {
		reason := WhyUnchecked(u)
		if names[reason] == nil {
			reasons = append(reasons, reason)
		}
		names[reason] = append(names[reason], CheckName(u.Code))
	}
	for _, reason := range reasons {
		texts = append(texts, Series(names[reason])+" ("+reason+")")
	}
	return texts
}

// WhyUnchecked gives the first few reasons.
func WhyUnchecked(u check.Unchecked) string {
	const most = 3
	var reasons []string
	for _, gap := range u.Gaps {
		if reason := groundsOf(gap); len(reasons) < most && !slices.Contains(reasons, reason) {
			reasons = append(reasons, reason)
		}
	}
	return strings.Join(reasons, "; ")
}

var checkMeanings = map[finding.Code]Meaning{
	finding.NodeDanger: {
		Means: "A node's kubelet evicts pods, or is [close to it](accounting.md#danger). It is critical under " +
			"MemoryPressure, and otherwise a warning.",
		Do: "Run `explain NODE` to see what fills the node, and which pods would go first.",
	},
	finding.PodsPending: {
		Means: "The scheduler finds no node for some pods of a namespace. It is a warning once one of them is " +
			"10 minutes old, and info before that.",
		Do: "Run `fit --pending -A` to see why, and what would make room.",
	},
	finding.QuotaSpent: {
		Means: "Over 90% of a ResourceQuota's limit on pods, requests or limits is used. It is a warning.",
		Do:    "Raise the quota, or lower the requests in its namespace.",
	},
	finding.PoolNearlyFull: {
		Means: "Over 90% of a pool's CPU, memory or pod slots is requested, or on nodes that take no pods. It is a " +
			"warning for a pool of fixed size, and info if it is unknown whether the pool autoscales.",
		Do: "Add nodes or lower requests. If an autoscaler grows the pool, say so under `nodePools` in the " +
			"configuration.",
	},
	finding.NearCeiling: {
		Means: "An autoscaled pool is over 90% taken, and can add at most one node or a tenth. It is a warning.",
		Do:    "Raise the autoscaler's limit, which `report --by pool` names.",
	},
	finding.CannotLoseNode: {
		Means: "Some node's pods, packed by size, would not fit on the other nodes of its pool. It is a warning for " +
			"a fixed pool of more than three nodes, and otherwise info. Autoscaled pools are left out.",
		Do: "Add a node. `simulate lose --each node` also counts the room in other pools.",
	},
	finding.CannotLoseZone: {
		Means: "`simulate lose --each zone` says no, or a workload would be down until the lost Nodes are deleted. " +
			"It is info, and needs two zones or more.",
		Do: "Run that command to see which workloads are hurt, and which nodes would help.",
	},
	finding.PeakDoesNotFit: {
		Means: "Some workloads could not reach the maximum that their HPAs or KEDA allow. It is info.",
		Do:    "Run `simulate peak` to see what runs out first, and how much of the peak does fit.",
	},
	finding.SystemOverReservation: {
		Means: "Outside its pods, a node uses over 125% of the memory that is held back for that. It is info.",
		Do:    "Run `explain NODE` to see how much to reserve.",
	},
	finding.ReservationDrift: {
		Means: "What a pool holds back differs from [its policy](reservations.md) by over 1% of its capacity. " +
			"It is info.",
		Do: "Replace the nodes that have an older setting, or give the pool its own policy in the configuration.",
	},
	finding.SpareNodes: {
		Means: "`simulate shrink` finds nodes that can all go, with room kept for a loss. It is info.",
		Do:    "Run that command for the nodes and the moves.",
	},
}
