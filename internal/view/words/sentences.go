package words

import (
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/disruption"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/machines"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/manifest"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/rollout"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/shrink"
)

// sentences has the causes that are a finding's whole message.
var sentences = map[finding.Cause]string{
	scheduler.CannotAllFit:    "There is too little room for ${objects}.",
	scheduler.FitInSomeOrders: "The pods can all fit, but only in some of the ways that the scheduler may place them.",
	scheduler.NotRuledOut:     "No placement of all the pods was found, though none is ruled out.",
	scheduler.TooFewTrials: "The pods fit in the orders that were tried, but there was no time to try " +
		"enough of them.",
	scheduler.AutoscalerAdds: "Enough fit only if an autoscaler adds nodes to ${1|a pool}. Its limits were not read.",
	scheduler.SelectorHides: "Only the nodes that match $1 were read, and they lack room for ${objects}. " +
		"The cluster's other nodes may have it.",
	scheduler.VictimsWait:     "There is room only by preempting ${objects}, which would then have no node.",
	scheduler.VictimsMove:     "Making room may preempt ${objects}, which would find another node.",
	scheduler.VictimsAreSpare: "Making room may preempt ${objects}, which is what a negative priority is for.",
	scheduler.VictimsNotKnown: "At its priority the scheduler may evict other pods to make room. The fit command " +
		"names them.",

	fit.MayMakePods:      "Not counted, though they may make pods: ${objects}.",
	fit.CountedUnready:   "Counted although not Ready, because no taint keeps the pod off: ${objects}.",
	fit.AlreadyRunning:   "Already running, and counted here a second time because of --no-upgrade: ${objects}.",
	fit.ReasonsCutShort:  "The nodes' reasons cover the first ${#1} of the ${#2} workloads that lack room.",
	fit.RemediesLeftOut:  "The fit command also says what would make room.",
	fit.RemediesCutShort: "The search for remedies was cut short: there may be others, or smaller ones.",
	fit.CompetesForRoom: "It fits alone, but competes with other waiting pods: " +
		"of ${#1} that fit alone, ${#2} were placed together.",
	fit.PoolsMayGrow: "Pools whose next node would hold the pod: ${objects}. " +
		"If one is autoscaled, say so under nodePools in the configuration.",
	scheduler.MayMissItsDisk: "The disk of claim $1 attaches to one node at a time, but the scheduler may put a pod " +
		"of ${objects} on another node, where it would never start.",
	rollout.OldPodHoldsDisk: "The old pod of ${objects} keeps the disk of claim $1 attached until the new pod is " +
		"Ready, and the new pod cannot start on another node without it. Use the strategy Recreate.",
	fit.SharesUnboundClaim: "Pods that share a claim with no volume yet (${objects}) can go only where the first " +
		"one's volume reaches.",

	manifest.IsSuspended:     "$1 is suspended, so it wants no pods now. Once resumed it will want ${#1}.",
	manifest.RaisedToMinimum: "$1 counts as ${#1}, the minimum of $2.",
	manifest.PresumedPodless: "Taken to make no pods, as they read as settings and describe none: $1.",

	rollout.NeedsNothing: "$1 $2 needs nothing: no pod is added or replaced.",
	rollout.ChangesPods: "$1 $2 goes from ${#1} to ${#2} pods ($5), ${#3} of them new, with ${#4} at the peak. " +
		"Its net change in requests: ${3|none}. At the peak: ${4|none}.",
	rollout.SomeOrdersStick: "Some orders stick: it depends on which old pod goes first, and where each new one lands.",
	rollout.MayStick: "The rollout of ${objects} stuck in each order that was tried, though not every " +
		"order could be.",

	disruption.NodesWithoutLabel: "Not tried: the nodes without a value for $1 (${#1}).",
	disruption.NoNodesFound:      "No number of new nodes was found that is sure to make room.",
	disruption.FewerMayDo:        "The search for new nodes was cut short: fewer may do.",
	disruption.NoNodesAreSure: "Whatever nodes are added, the scheduler's choices may leave over a pod of " +
		"${object}.",

	shrink.PackedGreedily: "This count is the most that packing allows, as far as a greedy search finds. The moves " +
		"prove that the pods fit, but the scheduler picks its own nodes and may need more.",
	shrink.LosesLocalData: "The emptyDir or hostPath data of ${object} would be lost. " +
		"By default cluster-autoscaler keeps such a pod's node.",
	shrink.SystemPodMoves: "cluster-autoscaler may keep the node of a kube-system pod with no " +
		"PodDisruptionBudget: ${object}.",
	shrink.SafeToEvictIsLost:   "No controller would replace ${object}, marked safe to evict.",
	shrink.WaitingPodsLeftOut:  "No room is kept for the pods that wait for a node: ${object}.",
	shrink.GrownPodsHaveNoRoom: "With the changed requests there is no room for ${object} under the ceiling.",
	shrink.MoreMayGo: "Some nodes stay only because a pod's move could not be checked, so more may be able to go. " +
		"A snapshot or a live cluster has the volumes and devices that a plain dump lacks.",
	shrink.OnlySelectedNodes: "Only the nodes that match $1 were read, so no pod is moved to any other.",
	shrink.RequestsChanged:   "This holds once the changed requests are in place. Pods changed: ${#1}.",
	shrink.ChangesMatchNone:  "Changes that match no running pod: ${#1}, such as $1 of $2 $3/$4.",

	machines.NoTypeHolds: "None of the types holds the pods.",
	machines.TypesUntried: "The least promising of the types (${#1}) would take too long to pack: give a " +
		"shorter list.",
	machines.TypesHopeless: "Types that were not packed, since even by their sums they are not among the best: ${#1}.",
	machines.RankedBySize:  "With no prices, the best is the least machine in all.",
	machines.PackedFull: "The pods are packed to ${#1}% of allocatable. New nodes have the zones, labels, taints " +
		"and DaemonSets of today's.",
	machines.PodLimitOfPool: "A type with no pod limit of its own has the pool's, ${#1}.",
	machines.HiddenMemory: "A new type is taken to report ${#1}% less than its nominal memory, " +
		"and to have the disk and the volume limits of today's nodes.",
	machines.NoPolicyKnown: "No reservation policy is known for this pool, so a new type holds back what $1 " +
		"does: $2 cpu and $3.",
	machines.FollowsPolicy: "A new type's reservation follows the $1 policy.",
	machines.KeepsDrift:    "What $1 holds back beyond that policy is held back too.",
	machines.SameGPUs:      "A new type's GPUs are taken to be like today's, and to be divided as those are.",
	machines.HasSpotNodes: "The pool has ${#1 spot node}, which only the configuration can price. The row of a " +
		"present type has today's share of them; every other type is priced on demand.",
	machines.NodesNotReady: "Not Ready, and so counted as having no room today: ${objects}.",
	machines.ArchUnknown: "Nothing gives the architecture of ${objects}, which may be the best. Add an arch " +
		"column, or arch= to a --size.",
	machines.ArchDiffers: "No type of the pool's architecture holds the pods, and ${objects} needs images for $1.",
	machines.DeviceUnknown: "The pods request $1, and nothing shows that it comes with ${objects}, which may be " +
		"the best.",
	machines.LabelUnknown:     "The pods select nodes by $1, which is not known of ${objects}, which may be the best.",
	machines.PolicyCaveat:     "$1",
	machines.CurrencyOfConfig: "The prices that you gave are taken to be in $1, as the configuration's are.",
}
