package eviction

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// Remaining is what is left of a workload while some of its pods are down.
type Remaining struct {
	finding.Object
	// Remain of the Replicas are Ready. If its budget spans several workloads, as one for each zone, both count them
	// all.
	Remain   int `json:"remain"`
	Replicas int `json:"replicas"`
	// Budget is empty if the pods have none.
	Budget BudgetState `json:"budget,omitempty"`
	// Down is the pods in question.
	Down []*kube.PodFacts `json:"-"`
}

// BudgetState says whether a workload still has as many Ready pods as its budget wants.
type BudgetState string

// The states.
const (
	BudgetHolds  BudgetState = "holds"
	BudgetBroken BudgetState = "broken"
	BudgetUnread BudgetState = "unread"
)

type replicas struct{ all, ready int }

func (r *Rules) workloadOf(pod *kube.PodFacts) finding.Object {
	owner := cmp.Or(r.view.Workload(pod), kube.Owner{Kind: kube.Pod.Name, Name: pod.Name})
	return finding.Object{Kind: owner.Kind, Namespace: pod.Namespace, Name: owner.Name}
}

func isReady(pod *kube.PodFacts) bool { return pod.Running && !pod.Unready && !pod.Details.Terminating }

func (r *Rules) countReplicas() {
	r.replicas = map[finding.Object]replicas{}
	for _, pods := range r.view.Pods {
		for _, pod := range pods {
			if action := ActionOf(pod); action == Stays || action == Ends {
				continue
			}
			workload := r.workloadOf(pod)
			count := r.replicas[workload]
			if count.all++; isReady(pod) {
				count.ready++
			}
			r.replicas[workload] = count
		}
	}
}

// Remaining has an entry for each workload of some pods that are down together, in the order of their first pods.
func (r *Rules) Remaining(down []*kube.PodFacts) (all []Remaining) {
	if r.replicas == nil && len(down) > 0 {
		r.countReplicas()
	}
	at, lostOf := map[finding.Object]int{}, map[*budget]int{}
	for _, pod := range down {
		workload := r.workloadOf(pod)
		if _, isKnown := at[workload]; !isKnown {
			count := r.replicas[workload]
			at[workload], all = len(all),
				append(all, Remaining{Object: workload, Remain: count.ready, Replicas: count.all})
		}
		entry := &all[at[workload]]
		if entry.Down = append(entry.Down, pod); isReady(pod) {
			entry.Remain--
			for _, b := range r.Budgets.of(pod) {
				lostOf[b]++
			}
		}
	}
	for i := range all {
		r.addBudget(&all[i], lostOf)
	}
	return all
}

func (r *Rules) addBudget(entry *Remaining, lostOf map[*budget]int) {
	if !r.Budgets.coverage.HasObjects() {
		entry.Budget = BudgetUnread
	}
	for _, pod := range entry.Down {
		for _, b := range r.Budgets.counted(pod) {
			remain := max(b.healthy-lostOf[b], 0)
			if b.expected > entry.Replicas {
				entry.Remain, entry.Replicas = remain, b.expected
			}
			if remain < b.desired {
				entry.Budget = BudgetBroken
			} else if !b.hasFailed {
				entry.Budget = cmp.Or(entry.Budget, BudgetHolds)
			}
		}
	}
}

// The causes for pods that stay down after a loss. The numbers are a workload's Remain and Replicas.
const (
	VolumeIsLost      finding.Cause = "volume_is_lost"
	WaitsForDeletion  finding.Cause = "waits_for_deletion"
	VolumeStaysBehind finding.Cause = "volume_stays_behind"
)

// JudgeDown is for the pods that stay down after a loss: those that are pinned by a volume, and those that wait for
// their node's deletion. They only inform where the workload is known to keep its service without them.
func (r *Rules) JudgeDown(pinned, waiting []*kube.PodFacts) (findings finding.List) {
	isPinned := sets.New(pinned...)
	for _, left := range r.Remaining(slices.Concat(pinned, waiting)) {
		figures := func(cause finding.Cause) finding.Detail {
			return cause.Counting(int64(left.Remain), int64(left.Replicas))
		}
		found, survives := finding.AwaitsNodeDeletion.About(figures(WaitsForDeletion), left.Object),
			left.Budget != BudgetBroken
		// Only a budget says that replicas stand in for one another, and are not shards of the data.
		if slices.ContainsFunc(left.Down, isPinned.Has) {
			found, survives = finding.PinnedByVolume.About(figures(VolumeIsLost), left.Object),
				left.Budget == BudgetHolds
		}
		if left.Remain > 0 && left.Budget == BudgetUnread {
			findings, found = append(findings, r.Budgets.Gaps()...), found.Unproved()
		}
		if left.Remain > 0 && survives {
			found = found.Informing()
		}
		findings = append(findings, found)
	}
	return findings
}
