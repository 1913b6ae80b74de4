package main

const (
	notWatched = "Not watched"
	needsIdle  = " It needs idle in the exporter's config."
)

func idleSection() section {
	return section{"Idle workloads", []line{
		evenly(3, idleStats()...),
		across(8, wide(17, idleTable()), wide(7, idleGraph())),
	}}
}

func idleSeries(suffix string, matchers ...string) selector {
	return series("capacity_idle_"+suffix, append([]string{inResourcePools}, matchers...)...)
}

func idleStats() []panel {
	total := func(suffix, matcher string) string { return sum(idleSeries(suffix, matcher).by("resource_pool")) }
	due := func(title, action, setting string) stat {
		about := "Workloads past their resource pool's " + setting + ", if it has one. " +
			"The exporter only reports: it never stops or deletes anything."
		return stat{
			caption: caption{title, about + needsIdle, notWatched},
			query:   total("due_workloads", is("action", action)), unit: number, scale: from(1, warning),
		}
	}
	held := func(r resource) stat {
		const about = "The requests that hibernating every idle workload would free."
		return stat{
			caption: caption{r.title + " held idle", about + needsIdle, notWatched},
			query:   firstOf(total("requested", r.matcher), idleSeries("workloads").zero()), unit: r.unit,
		}
	}
	const (
		aboutIdle    = "Workloads whose main container uses little CPU, and whose last activity, where known, is old."
		aboutOmitted = "Idle or hibernated workloads that idle.maxWorkloads keeps out of the table, " +
			"in all resource pools. The totals include them."
	)
	return []panel{
		stat{
			caption: caption{"Idle", aboutIdle + needsIdle, notWatched},
			query:   total("workloads", is("state", "idle")), unit: number,
		},
		held(cpu), held(memory),
		due("Due for hibernation", "hibernate", "hibernateAfter"), due("Due for deletion", "delete", "deleteAfter"),
		stat{
			caption: caption{"Not listed", aboutOmitted + needsIdle, notWatched},
			query:   series("capacity_idle_omitted_workloads").by(""), unit: number,
		},
	}
}

func idleTable() table {
	const keys = "namespace, workload, resource_pool"
	of := func(suffix string, matchers ...string) string {
		return series("capacity_workload_"+suffix, append([]string{inResourcePools}, matchers...)...).by(keys)
	}
	rank := firstOf(of("overdue_seconds"), constant(-1, firstOf(of("idle_seconds"), of("hibernated_seconds"))))
	return table{
		caption{
			"Idle and hibernated",
			"Overdue is how long an idle workload has been due for hibernation, or a hibernated one for deletion. " +
				"CPU and Memory are what hibernating it would free.",
			"None is idle, or none is watched",
		},
		rows{keys, rank, "most overdue"},
		[]column{
			namespaceColumn(), {title: "Workload", label: "workload", width: 150}, resourcePoolColumn(),
			{title: "Idle for", query: of("idle_seconds"), unit: seconds},
			{title: "Hibernated for", query: of("hibernated_seconds"), unit: seconds},
			{title: "Overdue by", query: of("overdue_seconds"), unit: seconds, scale: from(0, warning)},
			{title: cpu.title, query: of("idle_requested", cpu.matcher), unit: cpu.unit},
			{title: memory.title, query: of("idle_requested", memory.matcher), unit: memory.unit},
		},
	}
}

func idleGraph() graph {
	return graph{
		caption: caption{
			"Workloads by state", "Unknown means that there is no usable sample, which never counts as idle.",
			"Not watched: add idle to the config",
		},
		unit: number, stacked: true, coarse: true,
		colors: []coloring{{"active", blue}, {"idle", warning}, {"hibernated", purple}, {"unknown", grey}},
		curves: []curve{{"{{state}}", sumBy("state", idleSeries("workloads").by("resource_pool, state"))}},
	}
}
