package main

func reservationsBoard() board {
	return board{
		uid: reservationsUID, title: "Reservations", since: "24h",
		about: "What each pool holds back from pods, what for, whether that follows the provider's policy, " +
			"and whether it is enough.",
		variables: exporterVariables(),
		lines: []line{
			evenly(1, status()),
			evenly(3, append(reservedStats(cpu), reservedStats(memory)...)...),
			evenly(11, lossTable()),
		},
		sections: []section{
			{"What it is for", []line{across(11,
				wide(14, splitTable(memory, "kube", "system", "eviction", "hugepages", "unexplained")),
				wide(10, splitTable(cpu, "kube", "system", "unexplained")),
			)}},
			{"Drift from the provider's policy", []line{
				evenly(7, driftTable()),
				across(12, wide(12, policyTable()), tile{lines: []line{
					evenly(6, driftGraph(cpu)), evenly(6, driftGraph(memory)),
				}}),
			}},
			{"The system's usage against its reservation", []line{
				evenly(8, systemGraph(cpu), systemGraph(memory)), evenly(11, systemTable()),
			}},
		},
	}
}

const (
	aboutDrift = "Reserved less what the provider's policy expects today, over the nodes with a known policy " +
		"(see --reservation.provider). Above 0, more is held back than it says."
	aboutSystem = "The node's usage less its pods', over what is held back for the system. " +
		"It overstates when some pods did not report."
	noSystem = "Needs metrics-server, and something reserved"
)

// The system is short of memory once it is over its reservation.
var systemScale = scale{teal, []step{{over100, warning}}}

func reservedStats(r resource) []panel {
	total := func(suffix string) string { return sum(poolSeries(suffix, r.matcher).by("pool")) }
	const about = "Capacity less allocatable, over the chosen pools: paid for, but not for pods."
	return []panel{
		stat{caption: caption{r.title + " reserved", about, noData}, query: total("reserved"), unit: r.unit},
		stat{
			caption: caption{r.title + ", of capacity", "Reserved, as a share of capacity.", noData},
			query:   share(total("reserved"), total("capacity")), unit: percent,
		},
		stat{
			caption: caption{r.title + " drift", aboutDrift, "No policy"},
			query:   total("reserved_drift"),
			unit:    r.unit,
		},
	}
}

func reservedShare(r resource) string {
	return share(poolSeries("reserved", r.matcher).by("pool"), poolSeries("capacity", r.matcher).by("pool"))
}

func mostReserved() rows { return rows{"pool", reservedShare(memory), "largest share of memory"} }

func lossTable() table {
	ofCapacity := func(r resource) column {
		return column{
			title: r.title + ", of capacity",
			query: reservedShare(r),
			unit:  percent,
			scale: scale{base: purple},
			bar:   true,
		}
	}
	amount := func(r resource) column {
		return column{title: r.title, query: poolSeries("reserved", r.matcher).by("pool"), unit: r.unit}.exactly(96)
	}
	// A pool's ratio of sums would hide one node that is short among many that are not.
	tightest := nodeSeries("system_usage_ratio", memory.matcher).by("pool")
	offPolicy := countBy("pool", nodeSeries("reservation_info", drifted).by("pool, node"))
	withPolicy := "0 * " + nodeSeries("reservation_info", `state!="unknown"`).by("pool")
	devices := sumBy("pool", poolSeries("reserved", otherResources, is("unit", "integer")).by("pool, resource"))
	return table{
		caption{
			"What each pool holds back",
			"Reserved, and its share of capacity. Small machines lose the largest share. System memory is for the " +
				"pool's tightest node. " + aboutSystem +
				" A dash under Nodes off policy means that no policy is known. " +
				"For a device, such as a GPU, the gap below capacity means that it is unhealthy.",
			noExporter,
		},
		mostReserved(),
		[]column{
			poolColumn(), amount(cpu), ofCapacity(cpu), amount(memory), ofCapacity(memory), ofCapacity(storage),
			{
				title: "System memory, of its part", width: 200, query: orUnknown(tightest, reservedShare(memory)),
				unit: percent, scale: systemScale, bar: true, blank: "unknown",
			},
			{title: "Nodes off policy", query: firstOf(offPolicy, withPolicy), unit: number, scale: from(1, warning)},
			{title: "Unhealthy devices", query: devices, unit: number, scale: from(1, warning)},
		},
	}
}

func splitTable(r resource, parts ...string) table {
	columns := []column{poolColumn()}
	for _, part := range parts {
		// The exporter leaves out a part that is zero.
		query := firstOf(poolSeries("reserved_part", r.matcher, is("part", part)).by("pool"),
			"0 * "+poolSeries("reserved", r.matcher).by("pool"))
		columns = append(columns, column{title: part, query: query, unit: r.unit})
	}
	return table{
		caption{
			r.title + " reserved, by part",
			"kube is for the kubelet and the runtime, system for the OS, and eviction is the margin kept free. " +
				"Unexplained is what no known setting or policy accounts for; " +
				"--kubelet.configz reads the real settings.",
			noExporter,
		},
		rows{"pool", reservedShare(r), "largest share"},
		columns,
	}
}

const drifted = `state=~"older|custom"`

func policyStateColumn() column {
	return column{title: "State", label: "state", width: 130, words: []wording{
		{"matches", "matches", ""}, {"older", "an older policy", ""},
		{"custom", "customised", ""}, {"unknown", "no known policy", ""},
	}}
}

func policyTable() table {
	const keys = "pool, policy, source, state"
	nodes := countBy(keys, onePer("node", nodeSeries("reservation_info", notVirtual).by("node, "+keys)))
	return table{
		caption{
			"Policies",
			"How many nodes follow their provider's policy, virtual ones aside. " +
				"Split from is where the parts came from: the kubelet, the policy, or none.",
			noNodeSeries,
		},
		rows{keys, nodes, "most nodes"},
		[]column{
			poolColumn(),
			{title: "Policy", label: "policy"},
			policyStateColumn(),
			{title: "Split from", label: "source"},
			{title: "Nodes", query: nodes, unit: number},
		},
	}
}

func driftTable() table {
	of := func(suffix string, r resource) string { return nodeSeries(suffix, r.matcher).by("node") }
	columns := []column{nodeColumn(), policyStateColumn()}
	for _, r := range []resource{cpu, memory} {
		columns = append(columns,
			column{title: r.title + " reserved", query: of("reserved", r), unit: r.unit},
			column{title: r.title + " expected", query: of("reserved_expected", r), unit: r.unit})
	}
	offPolicy := nodeSeries("reservation_info", drifted).by("node, state")
	distance := "abs(" + of("reserved", memory) + " - " + of("reserved_expected", memory) + ")"
	return table{
		caption{
			"Nodes off their policy",
			"A node with an older policy gets today's when it is replaced or upgraded. " +
				"A customised one was set by hand.",
			"No node is known to differ from its policy",
		},
		rows{"node", firstOf(spread(distance, "node", offPolicy), offPolicy), "furthest in memory"},
		columns,
	}
}

func driftGraph(r resource) graph {
	return graph{
		caption: caption{r.title + " drift by pool", aboutDrift, "No known policy: see --reservation.provider"},
		unit:    r.unit, curves: poolCurves(poolSeries("reserved_drift", r.matcher)),
	}
}

func systemGraph(r resource) graph {
	return graph{
		caption: caption{"System " + r.inSentence() + ", of its reservation", aboutSystem, noSystem},
		unit:    percent, curves: poolCurves(poolSeries("system_usage_ratio", r.matcher)),
	}
}

func systemTable() table {
	ratio := func(r resource) selector { return nodeSeries("system_usage_ratio", r.matcher) }
	const labels = "node, pool"
	return table{
		caption{
			"The system on each node, of its reservation",
			aboutSystem + " Memory matters more: CPU over its reservation only slows pods down.",
			noSystem,
		},
		rows{"node", firstOf(ratio(memory).by(labels), "0 * "+ratio(cpu).by(labels)), "tightest in memory"},
		[]column{
			nodeColumn(), poolColumn(),
			{title: memory.title, query: ratio(memory).by("node"), unit: percent, scale: systemScale, bar: true},
			{title: cpu.title, query: ratio(cpu).by("node"), unit: percent, scale: usageScale, bar: true},
		},
	}
}
