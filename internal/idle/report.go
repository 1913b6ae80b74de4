package idle

import (
	"cmp"
	"maps"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/resourcepool"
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
	// Idle is what hibernating the idle workloads would free, and IdleDue the part of those that are due. Nil is unknown.
	Idle, IdleDue Requests
}

// Report judges every workload. Its cost follows the selected pods, so scrapes never call it.
func (t *Tracker) Report(rules *Rules, clock Clock) *Report {
	t.mu.Lock()
	workloads, fault := t.workloads(rules, clock)
	sampled := t.isSampled(clock)
	t.mu.Unlock()

	report, totals := &Report{Fault: fault}, map[string]*Totals{}
	pools := rules.Pools
	if len(pools) == 0 {
		pools = resourcepool.Pools{nil}
	}
	for _, pool := range pools {
		totals[nameOf(pool)] = rules.newTotals(pool, sampled)
		report.Pools = append(report.Pools, totals[nameOf(pool)])
	}
	for _, w := range workloads {
		totals[w.ResourcePool].add(w)
	}
	workloads = slices.DeleteFunc(workloads, func(w Workload) bool { return !w.Seconds.Known })
	slices.SortFunc(workloads, func(a, b Workload) int {
		return cmp.Or(cmp.Compare(b.urgency(), a.urgency()), cmp.Compare(a.State, b.State), cmp.Compare(b.Seconds.Value, a.Seconds.Value),
			cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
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
func (t *Tracker) isSampled(clock Clock) bool {
	running := false
	for _, pod := range t.pods {
		if pod.hasSample(clock) {
			return true
		}
		running = running || pod.running
	}
	return !running
}

func (t *Tracker) workloads(rules *Rules, clock Clock) (workloads []Workload, fault error) {
	members := map[key][]*timedPod{}
	for id, owner := range t.owners {
		if owner.hibernatedSince.set {
			members[id] = nil
		}
		// Always the same one, so that it is logged once.
		if err := cmp.Or(owner.lastActivity.err, owner.hibernatedSince.err); err != nil && (fault == nil || err.Error() < fault.Error()) {
			fault = err
		}
	}
	for _, pod := range t.pods {
		id := key{pod.namespace, pod.workload}
		members[id] = append(members[id], pod)
	}
	for id, pods := range members {
		slices.SortFunc(pods, func(a, b *timedPod) int { return cmp.Compare(a.name, b.name) })
		workloads = append(workloads, rules.judge(id, pods, t.owners[id], clock))
	}
	return workloads, fault
}

func (r *Rules) newTotals(pool *resourcepool.Pool, sampled bool) *Totals {
	hibernateAfter, deleteAfter := r.deadlines(pool)
	hibernates := r.Owner.HibernatedSince != Field{}
	t := &Totals{ResourcePool: nameOf(pool)}
	t.ByState = [...]amount.Optional{Active: {Known: sampled}, Idle: {Known: sampled}, Hibernated: {Known: hibernates}, Unknown: {Known: true}}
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
		if t.Idle.add(resource, value); w.Overdue.Known {
			t.IdleDue.add(resource, value)
		}
	}
}
