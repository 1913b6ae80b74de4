// Package idle says which workloads are idle or hibernated, for how long, and what hibernating them would free.
package idle

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/capacity-exporter/capacity-exporter/internal/config"
	"github.com/capacity-exporter/capacity-exporter/internal/config/resourcepool"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/state/activity"
)

// Report is the state of the workloads at one time. It never changes.
type Report struct {
	Pools []*Totals
	// Workloads lists the idle and hibernated ones up to the cap, the most overdue first. Omitted counts the rest.
	Workloads []Workload
	Omitted   int
	// Fault is one of the owners' fields that could not be read, or nil.
	Fault error
}

// Totals sums every workload of one resource pool, whatever the cap.
type Totals struct {
	ResourcePool string
	// ByState is unknown for a state that cannot be told, and Due also where nothing ever falls due.
	ByState, Due [stateCount]amount.Optional
	// Idle is what hibernating the idle workloads would free, and IdleDue the part of those that are due.
	// Nil is unknown.
	Idle, IdleDue Requests
}

// NewReport judges every workload. Its cost follows the selected pods.
func NewReport(o *activity.Observation) *Report {
	rules, sampled := o.Rules, isSampled(o)
	workloads, fault := workloadsOf(o)

	report, totals := &Report{Fault: fault}, map[string]*Totals{}
	pools := rules.Pools
	if len(pools) == 0 {
		pools = resourcepool.Pools{nil}
	}
	for _, pool := range pools {
		totals[nameOf(pool)] = newTotals(rules, pool, sampled)
		report.Pools = append(report.Pools, totals[nameOf(pool)])
	}
	for _, w := range workloads {
		totals[w.ResourcePool].add(w)
	}
	workloads = slices.DeleteFunc(workloads, func(w Workload) bool { return !w.Seconds.Known })
	slices.SortFunc(workloads, func(a, b Workload) int {
		return cmp.Or(
			cmp.Compare(b.urgency(), a.urgency()),
			cmp.Compare(a.State, b.State),
			cmp.Compare(b.Seconds.Value, a.Seconds.Value),
			cmp.Compare(a.Namespace, b.Namespace),
			cmp.Compare(a.Name, b.Name),
		)
	})
	kept := min(len(workloads), rules.MaxWorkloads)
	report.Workloads, report.Omitted = slices.Clone(workloads[:kept]), len(workloads)-kept
	return report
}

func (w *Workload) urgency() int64 {
	if !w.Overdue.Known {
		return -1
	}
	return w.Overdue.Value
}

// isSampled is false with running pods and not one sample, when "none is idle" would be a guess.
func isSampled(o *activity.Observation) bool {
	isRunning := func(pod activity.Pod) bool { return pod.Running }
	return slices.ContainsFunc(o.Pods, o.HasSample) || !slices.ContainsFunc(o.Pods, isRunning)
}

func workloadsOf(o *activity.Observation) (workloads []Workload, fault error) {
	owners := map[types.NamespacedName]owner{}
	members := map[types.NamespacedName][]activity.Pod{}
	for _, object := range o.Owners {
		id := types.NamespacedName{Namespace: object.Namespace, Name: object.Name}
		owners[id] = ownerOf(object, o.Rules.Owner)
		if owners[id].hibernatedSince.set {
			members[id] = nil
		}
		// The owners are in order, so the same fault is reported each time and logged once.
		fault = cmp.Or(fault, owners[id].lastActivity.err, owners[id].hibernatedSince.err)
	}
	for _, pod := range o.Pods {
		name := cmp.Or(pod.Details.Labels[o.Rules.Owner.NameLabel], pod.Name)
		id := types.NamespacedName{Namespace: pod.Namespace, Name: name}
		members[id] = append(members[id], pod)
	}
	for id, pods := range members {
		slices.SortFunc(pods, func(a, b activity.Pod) int { return cmp.Compare(a.Name, b.Name) })
		workloads = append(workloads, judge(o, id, pods, owners[id]))
	}
	return workloads, fault
}

func newTotals(r *config.IdleRules, pool *resourcepool.Pool, sampled bool) *Totals {
	hibernateAfter, deleteAfter := r.Deadlines(pool)
	hibernates := r.Owner.HibernatedSince != kube.Field{}
	t := &Totals{ResourcePool: nameOf(pool)}
	t.ByState = [...]amount.Optional{
		Active:     {Known: sampled},
		Idle:       {Known: sampled},
		Hibernated: {Known: hibernates},
		Unknown:    {Known: true},
	}
	t.Due[Idle].Known, t.Due[Hibernated].Known = sampled && hibernateAfter > 0, hibernates && deleteAfter > 0
	if sampled {
		t.Idle = Requests{amount.CPU: 0, amount.Memory: 0}
	}
	if t.Due[Idle].Known {
		t.IdleDue = maps.Clone(t.Idle)
	}
	return t
}

func (t *Totals) add(w Workload) {
	t.ByState[w.State].Value++
	if w.Overdue.Known {
		t.Due[w.State].Value++
	}
	for resource, value := range w.Requests {
		t.Idle.add(resource, value)
		if w.Overdue.Known {
			t.IdleDue.add(resource, value)
		}
	}
}
