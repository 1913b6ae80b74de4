package collector

import (
	"maps"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/idle"
	"github.com/capacity-exporter/capacity-exporter/internal/figures"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

func idleFamily(name, help string, labels []string, each func(*idle.Report, *samples)) family {
	return family{name: name, help: help, labels: labels, each: func(s *figures.Scrape, out *samples) {
		if s.Idle != nil && s.Books.Known.Pods {
			each(s.Idle, out)
		}
	}}
}

func idleTotalFamily(suffix, help string, labels []string, each func(*idle.Totals, *samples)) family {
	labels = append([]string{"resource_pool"}, labels...)
	return idleFamily("capacity_idle_"+suffix, help, labels, func(report *idle.Report, out *samples) {
		for _, totals := range report.Pools {
			out.about(totals.ResourcePool)
			each(totals, out)
		}
	})
}

func workloadFamily(suffix, help string, labels []string, each func(idle.Workload, *samples)) family {
	labels = append([]string{"namespace", "workload", "resource_pool"}, labels...)
	return idleFamily("capacity_workload_"+suffix, help, labels, func(report *idle.Report, out *samples) {
		for _, w := range report.Workloads {
			out.about(w.Namespace, w.Name, w.ResourcePool)
			each(w, out)
		}
	})
}

func idleFamilies() []family {
	amounts := []string{"resource", "unit"}
	return []family{
		idleTotalFamily("workloads",
			"Workloads that are active, idle, hibernated or, with no usable sample, unknown.", []string{"state"},
			func(totals *idle.Totals, out *samples) {
				for state, count := range totals.ByState {
					out.count(count, idle.State(state).String())
				}
			}),
		idleTotalFamily("due_workloads",
			"Workloads that are due to hibernate or to delete; absent where that is never due.", []string{"action"},
			func(totals *idle.Totals, out *samples) {
				for state, count := range totals.Due {
					out.count(count, idle.State(state).Action())
				}
			}),
		idleTotalFamily("requested", "The requests that hibernating every idle workload would free.", amounts,
			func(totals *idle.Totals, out *samples) { addRequests(totals.Idle, out) }),
		idleTotalFamily("due_requested", "The requests that hibernating those that are due would free.", amounts,
			func(totals *idle.Totals, out *samples) { addRequests(totals.IdleDue, out) }),
		idleFamily("capacity_idle_omitted_workloads",
			"Idle and hibernated workloads that idle.maxWorkloads keeps out of the capacity_workload series.", nil,
			func(report *idle.Report, out *samples) { out.add(float64(report.Omitted)) }),
		workloadFamily("idle_seconds",
			"How long a workload has been seen to be idle; absent unless it is.", nil, secondsIn(idle.Idle)),
		workloadFamily("hibernated_seconds",
			"How long a workload has been hibernated; absent unless it is.", nil, secondsIn(idle.Hibernated)),
		workloadFamily("overdue_seconds",
			"How long a workload has been due to hibernate or to delete; absent unless it is.", []string{"action"},
			func(w idle.Workload, out *samples) { out.count(w.Overdue, w.State.Action()) }),
		workloadFamily("idle_requested", "The requests that hibernating an idle workload would free.", amounts,
			func(w idle.Workload, out *samples) { addRequests(w.Requests, out) }),
	}
}

func secondsIn(state idle.State) func(idle.Workload, *samples) {
	return func(w idle.Workload, out *samples) {
		if w.State == state {
			out.count(w.Seconds)
		}
	}
}

func addRequests(requests idle.Requests, out *samples) {
	for _, resource := range slices.SortedFunc(maps.Keys(requests), amount.Resource.Compare) {
		out.amount(resource, amount.Some(requests[resource]))
	}
}
