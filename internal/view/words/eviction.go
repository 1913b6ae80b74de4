package words

import (
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/disruption"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/eviction"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
)

// whatBecomesOfAPod has whole messages, about pods that are evicted or lost.
var whatBecomesOfAPod = map[finding.Cause]string{
	eviction.HasNoController: "No controller would replace ${objects}.",
	eviction.RunsOnce:        "Not known to come back, since a custom controller runs them only once: ${objects}.",
	eviction.MayRunOnce: "This older snapshot does not say whether the custom controller of ${objects} " +
		"runs it only once.",
	eviction.JobFails:   "The Job of ${objects} has too few retries left, and would fail.",
	eviction.JobMayFail: "It is not known whether the Job of ${objects} would fail or try again.",

	eviction.HasEmptyDir:      "The emptyDir data of ${objects} is lost.",
	eviction.WritesHostPath:   "What ${objects} wrote to a hostPath stays behind on the node.",
	eviction.MayWriteHostPath: "This older snapshot does not say whether ${objects} keeps data in its hostPath.",
	eviction.ToleratesCordon: "The replacement of ${objects} tolerates the cordon, and may come back to the " +
		"same node.",
	eviction.PastItsGrace: "Still Terminating long after its grace period, perhaps for a finalizer: ${objects}. " +
		"The drain waits until it is gone.",
	eviction.KubeletIsSilent: "Not Ready: ${objects}. The drain waits for a kubelet to confirm that each pod " +
		"has ended.",

	eviction.VolumeStaysBehind: "No other node reaches the volume of ${objects}.",
	eviction.VolumeIsLost: "Pods of ${objects} stay down, since their volumes are on what is lost: ${#1} of " +
		"${#2} remain.",
	eviction.WaitsForDeletion: "Pods of ${objects} start again only once the lost nodes are deleted: ${#1} of " +
		"${#2} remain.",

	eviction.APIServersLost: "Every API server is lost, with ${objects}, so nothing would replace any pod.",
	eviction.QuorumLost: "etcd loses its quorum: ${#1} of its ${#2} members remain without ${objects}. " +
		"Nothing would then replace any pod.",
	eviction.QuorumMayBeLost: "If etcd runs on the control plane's nodes, it loses its quorum: ${#1} of ${#2} remain " +
		"without ${objects}.",

	scheduler.RivalsTakeRoom: "Pods that are already waiting, at no lower priority, may take the room first: " +
		"${objects}.",
	disruption.ZoneMatters: "It holds only if the new node of the pool $1 comes up in ${2|the zones that need it}.",
}

var evictionMeanings = map[finding.Code]Meaning{
	finding.PendingPodsCompete: {"Pending pods compete",
		"There is room, but pods that are already Pending, with the same or a higher priority, may take it first.",
		"Wait until they have been placed, or add room."},
	finding.DependsOnZone: {"depends on the new node's zone",
		"In `upgrade`, or in `drain --each` with `--add`, the pods fit only if the new node comes up in a certain " +
			"zone, which the platform may not choose.",
		"Surge by one node for each zone, or add them with `--add POOL:ZONE=1`. Accept it if your platform replaces " +
			"a node within its zone."},
	finding.PodNotReplaced: {"a pod is not replaced",
		"A pod has no controller, belongs to a Job with too few retries left, or is run only once by a custom " +
			"controller. `shrink` keeps its node. In `lose` and `upgrade` it only informs.",
		"Wait until the pod has finished. `drain --force` accepts it."},
	finding.EmptyDir: {"emptyDir",
		"A pod has an emptyDir, so `kubectl drain` would refuse to evict it. Outside `drain` it only informs.",
		"If the data is only scratch, give both commands `--delete-emptydir-data`."},
	finding.LocalData: {"hostPath data",
		"A pod writes to a hostPath, whose data does not move with it. Sockets, logs, the node's system folders and " +
			"read-only mounts do not count. `shrink` keeps its node. In `lose` and `upgrade` it only informs.",
		"Copy the data, or accept it for a pod that keeps only a cache there."},
	finding.PodReturns: {"a pod may come back",
		"A pod tolerates the cordon, so its replacement may be put back on the node that is being drained.",
		"Narrow its tolerations, or accept it if the pod may end with the node."},
	finding.PodStuck: {"a pod is stuck Terminating",
		"A pod is still Terminating more than five minutes after its grace period, and `kubectl drain` waits for it.",
		"Find what holds the pod, such as a finalizer, and remove it."},
	finding.OperatorBudget: {"operator's budget",
		"A PodDisruptionBudget allows no eviction, but a custom resource owns it or its pods. Such an operator often " +
			"lifts the budget once the node is cordoned, for example by moving a database's primary.",
		"Check that your operator does, and accept it for that budget."},
	finding.PinnedByVolume: {"pinned by a volume",
		"A pod's volume exists only on the nodes, or in the zone, that go. After `lose` it only informs if other " +
			"replicas remain and the workload has a PodDisruptionBudget that still holds.",
		"Run replicas in several places, and give them a budget that says how many are enough."},
	finding.AwaitsNodeDeletion: {"waits for the node's deletion",
		"A pod can start again only once somebody deletes the lost Node. It only informs if other replicas remain, " +
			"and their budget, if they have one, still holds.",
		"Run more replicas. Accept it if your platform deletes lost nodes soon enough."},
	finding.ControlPlaneLost: {"control plane",
		"The loss takes etcd's quorum or every API server, after which no pod is replaced.",
		"Run three control plane nodes, in different zones."},
}
