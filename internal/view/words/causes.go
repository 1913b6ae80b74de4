package words

import (
	"maps"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/admission"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/eviction"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/machines"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/manifest"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/rightsize"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/rollout"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/shrink"
)

// causes has the words of every cause. Detail describes the placeholders.
var causes = join(whyNotOnANode, whyNotAdmitted, whatIsNotChecked, whyANodeStays, whyAdviceIsBlocked, sentences,
	whatBecomesOfAPod, whatChangesAPod, ofAutoscalers, aboutLosses, ofPlannedEvents, ofChecks)

func join(tables ...map[finding.Cause]string) map[finding.Cause]string {
	all := map[finding.Cause]string{}
	for _, table := range tables {
		maps.Copy(all, table)
	}
	return all
}

// whyNotOnANode stands in a node's row.
var whyNotOnANode = map[finding.Cause]string{
	scheduler.NodeIsClosed:       "the node is to go",
	scheduler.NodeIsFargate:      "a Fargate node takes no other pod",
	scheduler.NodeIsVirtual:      "a virtual node, whose room is not known",
	scheduler.NodeIsCordoned:     "cordoned",
	scheduler.TaintNotTolerated:  "taint $1",
	scheduler.NamesAnotherNode:   "the pod names the node $1",
	scheduler.LacksLabel:         "lacks the label $1=$2",
	scheduler.NodeAffinityNotMet: "does not match the node affinity",

	scheduler.HasNone:        "has no $1",
	scheduler.TooLittle:      "$1: ${@1} free, needs ${@2}",
	scheduler.HeldForNominee: "$1: ${@1} free, needs ${@2} (some is held for a nominated pod)",
	scheduler.SlotsTaken:     "all ${#1} pod slots are taken",
	scheduler.OverCeiling:    "the ${#1}% ceiling",
	scheduler.PortTaken:      "host port ${#1}/$1 is taken by $2",

	scheduler.LacksAffinityKey: "lacks the label $1 for pod affinity",
	scheduler.NoPodInDomain:    "no pod that its affinity needs is in $1",
	scheduler.RepelledOnNode:   "anti-affinity with $1",
	scheduler.RepelledInDomain: "anti-affinity with $1 in $2",
	scheduler.LacksSpreadKey:   "lacks the label $1 for topology spread",
	scheduler.SkewTooLarge:     "spread: $1 has ${#1}, the emptiest ${#2}, maxSkew ${#3}",
	scheduler.TooFewDomains:    "spread: $1 has ${#1}, under minDomains the least is ${#2}, maxSkew ${#3}",

	scheduler.ClaimMissing:         "claim $1 does not exist",
	scheduler.ClaimDeleted:         "claim $1 is being deleted",
	scheduler.ClaimLost:            "claim $1 has lost its volume",
	scheduler.ClaimUnbound:         "claim $1 is not bound, and does not wait for a pod",
	scheduler.ClaimNotYetBound:     "claim $1 is not yet bound to volume $2",
	scheduler.VolumeMissing:        "volume $2 of claim $1 does not exist",
	scheduler.VolumeUnsuitable:     "volume $2 is taken, or does not suit claim $1",
	scheduler.NoStorageClass:       "no volume suits claim $1, and it has no StorageClass",
	scheduler.StorageClassMissing:  "no volume suits claim $1, and StorageClass $2 does not exist",
	scheduler.NoProvisioner:        "no volume suits claim $1, and StorageClass $2 makes none",
	scheduler.VolumeOutOfReach:     "cannot reach the volume of claim $1",
	scheduler.ProvisionedElsewhere: "claim $1 is being provisioned for $2",
	scheduler.OutsideTopologies:    "outside the allowedTopologies of StorageClass $1",
	scheduler.AttachedElsewhere:    "the disk of claim $1 attaches to one node at a time, and is in use on $2",
	scheduler.NoFreeVolume:         "no free volume for claim $1",
	scheduler.ClaimInUse:           "claim $1 is ReadWriteOncePod, and $2 has it",
	scheduler.ClaimInUseByNewPod:   "claim $1 is ReadWriteOncePod, and another new pod has it",
	scheduler.LacksDriver:          "lacks the CSI driver $1",
	scheduler.AttachLimitReached:   "$1 has ${#1} of its ${#2} volumes attached",

	scheduler.CannotAllocate:       "the devices of its resource claims cannot be allocated here",
	scheduler.ObjectMissing:        "$1 $2 does not exist",
	scheduler.ResourceClaimDeleted: "ResourceClaim $1 is being deleted",

	machines.PodIsTooLarge:    "${object} needs $1 ${@1}, and a node has ${@2} after its reservation and DaemonSets",
	machines.PodIsOverCeiling: "${object} needs $1 ${@1}, and a node has ${@2} under --max-requested ${#3}",
	machines.NoNewNodeTakes:   "no new node takes ${object}: ${_1}",
}

// whyNotAdmitted also has what admission adds to a pod.
var whyNotAdmitted = map[finding.Cause]string{
	admission.DefaultPriorityClass: "PriorityClass $1 is the cluster's default",
	admission.AddsOverhead:         "RuntimeClass $1 adds an overhead of $2",
	admission.FillsIn:              "LimitRange $1 fills in, per container: $2",
	admission.GetsWindowsAddress:   "EKS gives each Windows pod one $1",

	admission.NoSuchClass:          "there is no $1 $2",
	admission.OtherPriority:        "it sets $1 $2, and PriorityClass $4 has $3",
	admission.PriorityWithoutClass: "it sets $1 $2, and a pod with no PriorityClass has $3",
	admission.OverheadWithoutClass: "the pod sets overhead, which only a RuntimeClass may",
	admission.OtherOverhead:        "the pod's overhead is not that of RuntimeClass $1",
	admission.SelectorConflict:     "the pod selects $1=$2, and RuntimeClass $3 selects $4",

	admission.DefaultsInvalid: "with the defaults of LimitRange $1, $2",
	admission.RequestUnderMin: "LimitRange $1: ${container} requests $5 of $3, under the minimum of $4",
	admission.LimitUnderMin:   "LimitRange $1: ${container} has a $3 limit of $6, under the minimum of $4",
	admission.NoLimitForMax:   "LimitRange $1: ${container} has no $3 limit, and the maximum is $4",
	admission.LimitOverMax:    "LimitRange $1: ${container} has a $3 limit of $6, over the maximum of $4",
	admission.RequestOverMax:  "LimitRange $1: ${container} requests $5 of $3, over the maximum of $4",
	admission.NoRatio: "LimitRange $1: ${container} needs both a $3 request and a limit, at most $4 " +
		"times as large",
	admission.RatioTooLarge: "LimitRange $1: ${container} has a $3 limit of $6, over $4 times its request of $5",

	admission.QuotaNeedsFigure: "it limits $2, which container $3 does not set",
	admission.QuotaNotCounted:  "its use of $2 has not been counted yet",
	admission.QuotaUsed:        "$2: $3 of $4 used, and each takes $5",
}

// whatIsNotChecked follows "Not modelled:" or "Not checked:".
var whatIsNotChecked = map[finding.Cause]string{
	finding.KindNotRead: "$1, which were not read",

	scheduler.OtherPodsNotKept:    "other pods' host ports and labels",
	scheduler.AntiAffinityNotRead: "other pods' anti-affinity, which has not been read yet",
	scheduler.SchedulingGate:      "scheduling gate $1",
	scheduler.OtherScheduler:      "scheduler $1",
	scheduler.GangScheduling:      "gang scheduling",
	scheduler.InvalidRules:        "its rules, which are not valid: $1",
	scheduler.OlderSnapshot: "where pods may run and whether they may be evicted, which this older " +
		"snapshot lacks",
	scheduler.SuppliedDeviceClass: "$1, which a DeviceClass supplies",
	scheduler.MayBeTolerated:      "whether the admission plugin ExtendedResourceToleration lets it past the taint $1",
	scheduler.MayBeSupplied:       "$1, which a DeviceClass may supply",
	scheduler.VirtualRoom:         "the room behind virtual nodes, whose stated size means nothing",

	scheduler.SelectorDisputed: "${_1} that selects namespaces only by what they lack, " +
		"which versions of the scheduler read differently",
	scheduler.NamespaceLabelsNotRead: "${_1} that selects namespaces by labels that were not read",
	scheduler.PodsOnHiddenNodes:      "${_1} with pods on nodes that were not read",
	scheduler.MaxSkewNotInFile:       "topology spread by $1, whose maxSkew is not in the file",
	scheduler.SpreadOverHiddenNodes:  "topology spread by $1 over nodes that were not read",

	scheduler.VolumeUnchecked:       "persistent volume $1",
	scheduler.ClaimNotInFile:        "claim $1, which is not in the file",
	scheduler.StorageClassNotRead:   "StorageClass $1, which was not read",
	scheduler.VolumeNotRead:         "PersistentVolume $1, which was not read",
	scheduler.TemplateNamesVolume:   "which replica gets volume $1, which their template names",
	scheduler.BindsImmediately:      "where the volume of claim $1 will be, since it does not wait for its pod",
	scheduler.StorageCapacity:       "the storage that $1 has left",
	scheduler.DriverNotSure:         "the attach limit of whichever volume claim $1 takes",
	scheduler.OtherPodsVolumes:      "other pods' volumes",
	scheduler.AttachmentNotKnown:    "whether several nodes can use the volume of claim $1 at once",
	scheduler.ClaimUsersNotKnown:    "whether another pod has claim $1",
	scheduler.NewVolumeReachUnknown: "which nodes reach the volume that is made for claim $1",

	scheduler.ClaimUnchecked:    "resource claim $1",
	scheduler.DeviceTaintRules:  "DeviceTaintRules",
	scheduler.DeviceQuota:       "the quota on resource claims and their devices",
	scheduler.DevicesOfNewNodes: "the devices of new nodes",

	admission.PriorityUnchecked:   "whether its priority and preemptionPolicy are those of its PriorityClass",
	admission.RuntimeClassNotRead: "RuntimeClass $1, which was not read",
	admission.DefaultsDisagree:    "which LimitRange's defaults win ($1)",
	admission.NoWindowsAddresses:  "the $1 of a Windows pod, which no node offers",
	admission.PodLevelDropped:     "pod-level resources, which Kubernetes before 1.34 drops by default",
	admission.ObjectsExceedQuota: "whether the objects exist already, for ResourceQuota $1 has no room for new ones " +
		"($2: $3 of $4 used, and the manifest has $5)",
	fit.QuotaHasNoStatus: "the use of ResourceQuota $1, which has no status",

	manifest.AdmittedByKueue: "admission by Kueue",
	manifest.UnknownField:    "the unknown field $1 (is it misspelt, or wrongly indented?)",
	manifest.UnitIsMissing:   "$1 $2, which is under a megabyte (is its unit missing?)",
	manifest.UnitIsMilli:     "$1 ${2}m, which is under a megabyte (did you mean ${2}Mi?)",

	rollout.IsPaused:          "its rollout, which is paused",
	rollout.PodsNotRunning:    "its pods that are not running now",
	rollout.ScalesOldTemplate: "the pods of the old template that are added before the rollout starts",
	rollout.BelowPartition:    "new pods below the partition, which get the old template",
	rollout.SeveralAtOnce:     "the replacement of several of its pods at once",
	rollout.OffsetPartition:   "a partition of ordinals that do not start at 0",
	rollout.PendingPodsQuota:  "the quota that one workload's Pending pods keep from another",

	machines.RulesLeftOut: "the rules of ${object}, which no new node meets (${_1})",
}

// whyANodeStays is what shrink says of a node, and what a budget does to a drain.
var whyANodeStays = map[finding.Cause]string{
	shrink.IsAService:       "it stands for a service, and is no machine to remove",
	shrink.IsControlPlane:   "it is part of the control plane",
	shrink.NodeIsAnnotated:  "it has the annotation $1",
	shrink.HasNominee:       "the scheduler is making room here for $1/$2",
	shrink.PodIsAnnotated:   "the annotation $1 forbids evicting ${object}",
	shrink.PodHasNoRoom:     "",
	shrink.VisitorHasNoRoom: ", which would come here from $1,",
	shrink.MoveIsUnchecked:  "its pods may be able to move, but this is not checked: ",
	shrink.RequestsOverflow: "the changed requests leave no room for ${object}",
	shrink.RoomIsForALoss:   "its room is kept so that the rest can bear the loss of one $1",

	eviction.BudgetAllowsNone: "$1 never allows an eviction: it wants ${#1} Ready, of ${#2}",
	eviction.BudgetOverlaps:   "$1 shares a pod with another budget, and the API server refuses to evict such a pod",
	eviction.BudgetSyncFailed: "$1 allows no eviction, because its controller cannot tell how many pods " +
		"there should be",
	eviction.BudgetUsedUp: "$1 can spare ${#1} of the ${#2} to evict, and more than that would not come back",
	eviction.BudgetMayBeUsedUp: "$1 can spare ${#1} of the ${#2} to evict, and pods that wait for a node may " +
		"use that up",
	eviction.BudgetUnhealthy: "$1 allows no eviction until more are Ready: ${#3} of ${#2} are, and it wants ${#1}",
	eviction.BudgetHoldsUnready: "$1 refuses to evict a pod that is not Ready while none is. " +
		"Set its unhealthyPodEvictionPolicy to AlwaysAllow",
	eviction.BudgetOperatorMayLift: "$1 allows no eviction now, since it wants ${#1} Ready, of ${#2}. " +
		"Its operator may lift that once the node is cordoned",
	eviction.BudgetPaces: "$1 lets ${#2} pods go ${#1} at a time",
}

var whyAdviceIsBlocked = map[finding.Cause]string{
	rightsize.OwnNodeTooSmall:   "its node $3 is too small for $1 of CPU and $2 of memory",
	rightsize.EveryNodeTooSmall: "no node that it may run on is large enough for $1 of CPU and $2 of memory",
	rightsize.QuotaTooSmall:     "ResourceQuota $1 has room for ${#1} of its ${#2} pods ($2)",
}
