package words

import (
	"cmp"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/fit"
)

// Message is a finding in one or two sentences.
func Message(f finding.Finding) string {
	detail := Detail(f.Detail, f.Objects...)
	switch f.Code {
	case finding.UnreadKind:
		return "Not checked: " + detail + "."
	case finding.NotModelled:
		return "Not modelled: " + detail + "."
	case finding.AtCeiling, finding.AddsNodes:
		return autoscalerMessage(f, detail)
	case finding.NotAdmitted:
		return "The API server would refuse the pod: " + detail + "."
	case finding.QuotaExceeded:
		return "ResourceQuota " + f.Detail.Names[0] + " allows too few pods (" + detail + ")."
	case finding.BudgetBlocks, finding.BudgetMayBlock, finding.OperatorBudget:
		return "PodDisruptionBudget " + detail + "."
	}
	return detail
}

// Gaps words each thing that could not be checked. With namesWorkloads, each says whose it is.
func Gaps(findings finding.List, namesWorkloads bool) []string {
	texts := []string{}
	for _, gap := range findings.Gaps() {
		text := Detail(gap.Detail, gap.Objects...)
		if namesWorkloads && gap.Code == finding.NotModelled && len(gap.Objects) > 0 {
			text = Objects(gap.Objects, 3) + ": " + text
		}
		texts = append(texts, text)
	}
	return texts
}

// Notes has the messages of the findings for which an answer has no field of its own.
func Notes(findings finding.List) []string {
	notes := []string{}
	for _, f := range findings {
		if f.Verdict == "" || slices.Contains([]finding.Code{finding.SearchIncomplete, finding.NodeNotReady,
			finding.Preempts, finding.NodesHidden, finding.AtCeiling}, f.Code) ||
			f.Detail.Cause == fit.CompetesForRoom {
			notes = append(notes, Message(f))
		}
	}
	return notes
}

// Meaning is what a code says, and what to do about it.
type Meaning struct {
	// Brief stands in a table's cell.
	Brief, Means, Do string
}

// MeaningOf is a code's entry in the manual.
func MeaningOf(code finding.Code) Meaning {
	return cmp.Or(meanings[code], evictionMeanings[code], checkMeanings[code])
}

var meanings = map[finding.Code]Meaning{
	finding.NoRoom: {"no room",
		"It is proved that the pods cannot all find a node.",
		"Follow one of the answer's remedies, or add the nodes that it names."},
	finding.DependsOnOrder: {"depends on the scheduler's choices",
		"The pods can all fit, but only in some of the orders and on some of the nodes that the scheduler may choose.",
		"Add room. Accept it if you can move a pod by hand should one be left Pending."},
	finding.SearchIncomplete: {"no placement found",
		"The work allowed for one question ran out before there was a proof, or before enough trials had passed.",
		"Ask about fewer pods or nodes at a time, or add room."},
	finding.NeedsNewNodes: {"needs an autoscaler",
		"The pods fit only if an [autoscaler](autoscalers.md#answers) adds nodes, and it is not sure to: its limits " +
			"were not read, it is in backoff or not ready, or it needs a machine type that the cluster has no node of.",
		"Let the limits be read, or give `maxNodes`. Otherwise check that the pool can grow, and accept it."},
	finding.AtCeiling: {"at its ceiling",
		"Only new nodes would help, and it is proved that the autoscalers' limits allow too few." +
			" It gives \"cannot tell\" for a NodePool's `limits.nodes`, which Karpenter can overrun.",
		"Raise the limit that the answer names. Accept it if that will be done first."},
	finding.Preempts: {"would preempt",
		"The pods fit only by pushing out pods of lower priority, which are named. It only informs if those all " +
			"find room elsewhere, or have a negative priority.",
		"Add room, or accept it for the pods that may wait."},
	finding.NodesHidden: {"some nodes were not read",
		"The pods do not fit on the nodes of a snapshot that was taken with `-l`, but the cluster has others.",
		"Take a snapshot of the whole cluster."},
	finding.UnreadKind: {"not read",
		"A kind that could change the answer was refused by the API server, or is not in the file. A dump with " +
			"no ResourceQuota looks the same whether the cluster has none or they were left out.",
		"Grant the right to list the kind, or use a [snapshot](files.md#snapshots). If the cluster has none, " +
			"accept it."},
	finding.NotModelled: {"not modelled",
		"A pod has a rule that [cannot be checked](fit.md#what-is-not), so the count is only an upper bound.",
		"Check that rule yourself, and accept it for that workload."},
	finding.UncountedPods: {"may make more pods",
		"The manifest has objects that may make pods which could not be counted, such as a HelmRelease, or " +
			"a custom resource of a kind that is not known. In `peak`, a workload has neither a pod nor a template.",
		"Give `fit` the workloads that they make, or accept it."},
	finding.InjectedContainers: {"a webhook adds containers",
		"A webhook will probably [add containers](fit.md#injected-containers), and no running pod shows their size.",
		"Give the sidecar's requests in the injector's annotations, or accept it if there is room to spare."},
	finding.NotAdmitted: {"refused by the API server",
		"A LimitRange, PriorityClass, RuntimeClass or namespace makes the API server refuse the pod.",
		"Change the pod or the policy. If you accept it, the pod is placed as if it were admitted."},
	finding.QuotaExceeded: {"quota",
		"A ResourceQuota allows fewer pods than are wanted.",
		"Raise the quota. If you accept it, the pods are placed as if the quota did not exist."},
	finding.BudgetBlocks: {"budget",
		"A PodDisruptionBudget stops the drain for good.",
		"Add a replica, or loosen the budget."},
	finding.BudgetMayBlock: {"budget",
		"A PodDisruptionBudget stops the drain until more of its pods are Ready, or in some orders of eviction.",
		"Wait for its pods, or loosen the budget."},
	finding.NodeNotReady: {"not Ready",
		"A drain waits for a node whose kubelet does not answer. In `fit` it only informs, of a node that is " +
			"counted although it is not Ready.",
		"Ask `simulate lose` about that node instead."},
	finding.UnprovenType: {"not known to run the pods",
		"A type of machine would be the best, but nothing shows that it has the architecture, devices or labels that " +
			"the pool's pods need.",
		"Give its architecture in an `arch` column or with `arch=`, or accept it if you know that it runs them."},
	finding.LossNotSurvived: {"a loss fails already",
		"Even today, a loss that the advice is to bear leaves pods with no node. It decides only for a label that " +
			"`--survive` names.",
		"`simulate lose --each` says why."},
	finding.NothingScales: {"nothing is autoscaled",
		"A peak was asked about, but no HorizontalPodAutoscaler or KEDA object scales any workload.",
		"Give `fit` a manifest with the replicas that you expect."},
	finding.Assumption:       {Means: "Something that the answer takes as given, or that its figures do not show."},
	finding.AddsNodes:        {Means: "The nodes that an autoscaler must add, and can, for the answer to hold."},
	finding.RolloutChange:    {Means: "How many pods and requests a rollout adds, in the end and at its peak."},
	finding.AdviceIncomplete: {Means: "The verdict stands, but the remedies or reasons may not be whole."},
}
