package main

import "fmt"

func reservationsBoard() board {
	return board{
		uid: reservationsUID, title: "Reservations", since: "24h",
		about:     "What each pool holds back from pods, what for, whether that follows the provider's policy, and whether it is enough.",
		variables: exporterVariables(),
		lines: []line{
			statusLine(),
			{height: 4, panels: append(reservedStats(cpu), reservedStats(memory)...)},
			{height: 9, panels: []panel{lossTable()}},
			{heading: "The split", height: 9, panels: []panel{
				sized{14, splitTable(memory, "kube", "system", "eviction", "hugepages", "unexplained")},
				splitTable(cpu, "kube", "system", "unexplained"),
			}},
			{heading: "Drift from the provider's policy", height: 9, panels: []panel{sized{10, policyTable()}, driftTable()}},
			{height: 7, panels: []panel{driftGraph(cpu), driftGraph(memory)}},
			{heading: "The system's usage against its reservation", height: 8, panels: []panel{systemGraph(cpu), systemGraph(memory)}},
			{height: 9, panels: []panel{systemTable()}},
		},
	}
}

const (
	aboutDrift  = "Reserved less what the provider's policy expects today, over the nodes with a known policy. Above 0, more is held back than it says."
	aboutSystem = "The node's usage less its pods', over what is held back for the system. It overstates when some pods did not report."
	noPolicy    = "No known policy: see --reservation.provider"
	noSystem    = "Needs metrics-server, and something reserved"
)

func reservedStats(r resource) []panel {
	total := func(suffix string) string { return sum(poolSeries(suffix, r.matcher).by("pool")) }
	return []panel{
		stat{caption: caption{r.title + " reserved", "Capacity less allocatable, over the chosen pools: paid for, but not for pods.", noExporter}, query: total("reserved"), unit: r.unit},
		stat{
			caption: caption{r.title + " lost", "Reserved, as a share of capacity.", noExporter},
			query:   total("reserved") + " / (" + total("capacity") + " > 0)", unit: percent,
		},
		stat{caption: caption{r.title + " drift", aboutDrift, noPolicy}, query: total("reserved_drift"), unit: r.unit},
	}
}

func lossTable() table {
	columns := []column{poolColumn().sorted()}
	for _, r := range []resource{cpu, memory, storage} {
		reserved := poolSeries("reserved", r.matcher).by("pool")
		columns = append(columns,
			column{title: r.title + " reserved", query: reserved, unit: r.unit},
			column{title: r.title + " lost", query: fmt.Sprintf("%s / (%s > 0)", reserved, poolSeries("capacity", r.matcher).by("pool")), unit: percent})
	}
	return table{
		caption{"What each pool loses", "Reserved, and its share of capacity. Small machines lose the largest share. For a device, such as a GPU, the same gap means that it is unhealthy.", noExporter},
		append(columns, column{
			title: "Unhealthy devices", unit: number, scale: from(1, warning),
			query: "sum by (pool) (" + poolSeries("reserved", otherResources, is("unit", "integer")).by("pool, resource") + ")",
		}),
	}
}

func splitTable(r resource, parts ...string) table {
	columns := []column{poolColumn().sorted()}
	for _, part := range parts {
		// The exporter leaves out a part that is zero.
		query := firstOf(poolSeries("reserved_part", r.matcher, is("part", part)).by("pool"), "0 * "+poolSeries("reserved", r.matcher).by("pool"))
		columns = append(columns, column{title: part, query: query, unit: r.unit})
	}
	return table{
		caption{
			r.title + " reserved, by part",
			"kube is for the kubelet and the runtime, system for the OS, and eviction is the margin kept free. Unexplained is what no known setting or policy accounts for; --kubelet.configz reads the real settings.",
			noExporter,
		},
		columns,
	}
}

func stateColumn() column {
	return column{title: "State", label: "state", words: []wording{
		{"matches", "matches", ""}, {"older", "an older policy", ""}, {"custom", "customised", ""}, {"unknown", "no known policy", ""},
	}}
}

func policyTable() table {
	const labels = "pool, policy, source, state"
	return table{
		caption{"Policies", "How many nodes follow their provider's policy. Split from is where the parts came from: the kubelet, the policy, or none.", noNodeSeries},
		[]column{
			poolColumn().sorted(), {title: "Policy", label: "policy"}, stateColumn(), {title: "Split from", label: "source"},
			{title: "Nodes", query: "count by (" + labels + ") (" + nodeSeries("reservation_info").by("node, "+labels) + ")", unit: number},
		},
	}
}

func driftTable() table {
	drifted := rows(nodeSeries("reservation_info", `state=~"older|custom"`).by("node, state"))
	columns := []column{nodeColumn().sorted(), stateColumn()}
	for _, r := range []resource{cpu, memory} {
		columns = append(columns,
			column{title: r.title + " reserved", query: drifted.read("node", nodeSeries("reserved", r.matcher)), unit: r.unit},
			column{title: r.title + " expected", query: drifted.read("node", nodeSeries("reserved_expected", r.matcher)), unit: r.unit})
	}
	return table{
		caption{
			"Nodes off their policy",
			"A node with an older policy gets today's when it is replaced or upgraded. A customised one was set by hand.",
			"No node is known to differ from its policy",
		},
		columns,
	}
}

func driftGraph(r resource) graph {
	return graph{
		caption: caption{r.title + " drift by pool", aboutDrift, noPolicy},
		unit:    r.unit, curves: []curve{{"{{pool}}", poolSeries("reserved_drift", r.matcher).by("pool")}},
	}
}

func systemGraph(r resource) graph {
	return graph{
		caption: caption{"System " + r.inSentence() + ", of its reservation", aboutSystem, noSystem},
		unit:    percent, curves: []curve{{"{{pool}}", poolSeries("system_usage_ratio", r.matcher).by("pool")}},
	}
}

func systemTable() table {
	ratio := func(r resource) selector { return nodeSeries("system_usage_ratio", r.matcher) }
	const keys = "node, pool"
	tightest := rowsOf(keys, firstOf(highest(10, ratio(memory).by(keys)), highest(10, ratio(cpu).by(keys))))
	return table{
		caption{"Nodes where the system is tightest", "The ten highest for memory, and for CPU. " + aboutSystem + " Memory matters more: CPU over its reservation only slows pods down.", noSystem},
		[]column{
			nodeColumn(), poolColumn(),
			{title: memory.title, query: tightest.read("node", ratio(memory)), unit: percent, scale: from(1, warning), order: descending},
			{title: cpu.title, query: tightest.read("node", ratio(cpu)), unit: percent, scale: overScale},
		},
	}
}
