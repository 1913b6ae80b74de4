package main

const noIdle = "Not watched: add idle to the config"

func idleLines() []line {
	return []line{
		{heading: "Idle workloads", height: 4, panels: idleStats()},
		{height: 9, panels: []panel{sized{16, idleTable()}, idleGraph()}},
	}
}

func idleSeries(suffix string, matchers ...string) selector {
	return series("capacity_idle_"+suffix, append([]string{inResourcePools}, matchers...)...)
}

func idleStats() []panel {
	total := func(suffix, matcher string) string { return sum(idleSeries(suffix, matcher).by("resource_pool")) }
	due := func(title, action, setting string) stat {
		return stat{
			caption: caption{title, "Workloads past their resource pool's " + setting + ". The exporter only reports: it never stops or deletes anything.", "Needs idle and " + setting + " in the config"},
			query:   total("due_workloads", is("action", action)), unit: number, scale: from(1, warning),
		}
	}
	held := func(r resource) stat {
		return stat{
			caption: caption{r.title + " held idle", "The requests that hibernating every idle workload would free.", noIdle},
			query:   firstOf(total("requested", r.matcher), idleSeries("workloads").zero()), unit: r.unit,
		}
	}
	return []panel{
		stat{
			caption: caption{"Idle", "Workloads whose main container uses little CPU, and whose last activity, where known, is old.", noIdle},
			query:   total("workloads", is("state", "idle")), unit: number,
		},
		held(cpu), held(memory),
		due("Due for hibernation", "hibernate", "hibernateAfter"), due("Due for deletion", "delete", "deleteAfter"),
		stat{
			caption: caption{"Not listed", "Idle or hibernated workloads that idle.maxWorkloads keeps out of the table, in all resource pools. The totals include them.", noIdle},
			query:   series("capacity_idle_omitted_workloads").by(""), unit: number,
		},
	}
}

func idleTable() table {
	of := func(suffix string, matchers ...string) string {
		return series("capacity_workload_"+suffix, append([]string{inResourcePools}, matchers...)...).by("namespace, workload, resource_pool")
	}
	return table{
		caption{"Idle and hibernated", "Overdue is how long an idle workload has been due for hibernation, or a hibernated one for deletion. CPU and Memory are what hibernating it would free.", "None is idle, or none is watched"},
		[]column{
			{title: "Namespace", label: "namespace"}, {title: "Workload", label: "workload"}, resourcePoolColumn(),
			{title: "Idle for", query: of("idle_seconds"), unit: seconds},
			{title: "Hibernated for", query: of("hibernated_seconds"), unit: seconds},
			{title: "Overdue by", query: of("overdue_seconds"), unit: seconds, scale: from(0, warning), order: descending},
			{title: cpu.title, query: of("idle_requested", cpu.matcher), unit: cpu.unit},
			{title: memory.title, query: of("idle_requested", memory.matcher), unit: memory.unit},
		},
	}
}

func idleGraph() graph {
	return graph{
		caption: caption{"Workloads by state", "Unknown means that there is no usable sample, which never counts as idle.", noIdle},
		unit:    number, curves: []curve{{"{{state}}", "sum by (state) (" + idleSeries("workloads").by("resource_pool, state") + ")"}},
	}
}
