package main

func over100Board() board {
	of, listed := nodes(chosenNodes), nodes(listedNodes)
	return board{
		uid: over100UID, title: "Why over 100%?", since: "6h",
		about: "The nodes that are in danger or read over 100% now: why, and what to do.",
		variables: exporterVariables(anyOf("node", "Node", nodeSeries("info")),
			listedVariable(of.usageRows(), of.promiseRows(), of.evictionRows())),
		lines: []line{
			evenly(1, status()),
			evenly(3, append(of.dangerStats(),
				overStat("Usage over 100%", usage), overStat("Requests over 100%", requested),
				overStat("Limits over 100%", limit))...),
			evenly(2, pictureKey()),
			evenly(11, listed.usageTable()),
			evenly(8, listed.promisesTable()),
		},
		sections: []section{
			{"The arithmetic", []line{evenly(7, arithmeticTable(memory)), evenly(7, arithmeticTable(cpu))}},
			{"Since when", []line{
				evenly(8, of.dangerGraph(), overGraph()),
				evenly(8, listed.evictionTable(), of.marginGraph()),
			}},
			{"Reference", []line{evenly(13, reasonGuide())}},
		},
	}
}

func overStat(title string, m measure) stat {
	over := chosenNodes("over_100", is("measure", m.name)).by("node")
	return stat{
		caption: caption{
			title,
			"Nodes where this is over allocatable for some resource. " + m.about,
			m.emptyBecause(noReading, noData),
		},
		query: firstOf(count(over), chosenNodes(m.name, cpu.matcher).zero()), unit: number, scale: from(1, notable),
	}
}

func ratioColumns(ratio func(basis string) string) (allocatable, capacity column) {
	over := from(over100, notable)
	return column{title: "Of allocatable", query: ratio(ofAllocatable), unit: percent, scale: over}.exactly(112),
		column{title: "Of capacity", query: ratio(ofCapacity), unit: percent, scale: over}.exactly(94)
}

const aboveAnyRatio = 1000

func asMemory(query string) string { return withLabel("resource", "memory", query) }

// usageRows has a row for each node's memory, and for its CPU where that is over.
func (of nodes) usageRows() rows {
	const keys = "node, resource"
	ratio := func(r resource) string { return of("usage_ratio", r.matcher, ofAllocatable).by(keys) }
	rank := firstOf(
		asMemory(of.gravity(aboveAnyRatio)),
		ratio(memory), ratio(cpu)+" > 1")
	return rows{keys, rank, "nodes in danger"}
}

func (of nodes) usageTable() table {
	picked := of.usageRows()
	keys, memoryRatio := picked.keys, of("usage_ratio", memory.matcher, ofAllocatable).by(picked.keys)
	danger := of.dangerColumn().exactly(130)
	danger.query = spread(danger.query, "node", of("allocatable", cpuOrMemory).by(keys))
	allocatable, capacity := ratioColumns(func(basis string) string {
		return of("usage_ratio", cpuOrMemory, basis).by(keys)
	})
	const explain = "Run capacity-exporter explain on this node."
	why := append(states{
		{"Usage is within allocatable.\nThere is nothing to explain.", grey, memoryRatio},
		{
			"At risk, though memory does not read over 100%.\n" + explain, plain,
			asMemory(of("danger").by("node")),
		},
	}, of.reasonStates(keys, "\n", usageReasons())...)
	// This reason says that there is nothing to fix, which must not stand beside an alarm.
	harmless := of("over_100", is("reason", "system_usage_counted")).by(keys)
	why = append(why, state{
		"The percent is harmless, but the node is at risk.\n" + explain, plain,
		harmless + " and on (node) " + of("danger").by("node"),
	})
	return table{
		caption{
			"Usage",
			"The nodes in danger or close to it, whether or not they are over 100%, and then the fullest. " +
				"Each has a row for memory, and one for CPU if that is over. " + aboutDanger,
			"No node has a usage reading, and none reports pressure. Is metrics-server running?",
		},
		picked,
		[]column{
			nodeColumn().exactly(236), danger, column{title: "Resource", label: "resource"}.exactly(80),
			of.usagePicture(), allocatable, capacity, stateColumn(whyTitle, why).exactly(364),
		},
	}
}

// overBy is the measure's share of allocatable, for each node and resource where it is over.
func (of nodes) overBy(m measure) string {
	return withLabel("measure", m.name, of(m.name+"_ratio", ofAllocatable).by("node, resource")+" > 1")
}

// promiseRows has a row for each sum of requests that is over, and then for each sum of limits.
func (of nodes) promiseRows() rows {
	const keys = "node, resource, measure"
	requests := constant(aboveAnyRatio, of("over_100", is("measure", requested.name)).by(keys))
	return rows{keys, firstOf(requests, of.overBy(limit)), "requests"}
}

func (of nodes) promisesTable() table {
	picked := of.promiseRows()
	return table{
		caption{
			"Requests or limits over 100%",
			"Limits over allocatable are common, and harmless while usage stays low. Requests over it are a fault.",
			"No node's requests or limits are over 100%, if the status at the top is fine",
		},
		picked,
		[]column{
			nodeColumn(),
			{title: "Resource", label: "resource", width: 130},
			{
				title: "Figure",
				label: "measure",
				width: 80,
				words: []wording{{requested.name, "requests", ""}, {limit.name, "limits", ""}},
			},
			{
				title: "Of allocatable", width: 112, unit: percent, scale: from(over100, notable),
				query: firstOf(of.overBy(requested), of.overBy(limit)),
			},
			stateColumn(whyTitle, of.reasonStates(picked.keys, " ", promiseReasons())),
		},
	}
}

func arithmeticTable(r resource) table {
	of := func(suffix string, matchers ...string) string {
		return listedNodes(suffix, append(matchers, r.matcher)...).by("node")
	}
	amount := func(title, query string) column {
		return column{title: title, query: query, unit: unit{r.unit.id, 2}, blank: "unknown"}
	}
	over := of("over_100", is("measure", usage.name))
	return table{
		caption{
			r.title + ": pods + system = usage",
			"For the nodes above whose usage is over. Compare the pods with allocatable, and the system with what is " +
				"reserved. The last column is the system's usage over its part of the reservation, which leaves " +
				"out huge pages and a known eviction threshold.",
			"Of the nodes above, none is known to have " + r.inSentence() + " usage over 100%. " +
				"Usage needs metrics-server",
		},
		rows{"node", of("usage_ratio", ofAllocatable) + " and " + over, "fullest"},
		[]column{
			nodeColumn(),
			amount("Pods", orUnknown(of("pod_usage"), over)),
			amount("+ System", orUnknown("clamp_min("+of("usage")+" - "+of("pod_usage")+", 0)", over)),
			amount("= Usage", of("usage")),
			amount("Allocatable", of("allocatable")),
			amount("+ Reserved", of("reserved")),
			amount("= Capacity", of("capacity")),
			{
				title: "System, of its part",
				width: 140,
				query: of("system_usage_ratio"),
				unit:  percent,
				scale: from(over100, warning),
			},
		},
	}
}

func overGraph() graph {
	over := chosenNodes("over_100", `measure!="limit"`).duringStepBy("node, reason")
	return graph{
		caption: caption{
			"Nodes with usage or requests over 100%, by reason",
			"A node counts once for each reason that it has. Limits are on the cluster dashboard, by pool.",
			"None was known to be over in this range. Usage needs metrics-server",
		},
		unit: number, stacked: true, coarse: true, curves: []curve{{"{{reason}}", countBy("reason", over)}},
		colors: []coloring{
			{"system_usage_counted", teal}, {"usage_in_reserved", grey}, {"system_over_reservation", purple},
			{"pods_over_allocatable", blue}, {"over_capacity", "yellow"}, {"requests_over_allocatable", bad},
		},
	}
}
