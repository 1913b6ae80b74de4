package main

func clusterBoard() board {
	of, listed := nodes(nodeSeries), nodes(listedNodes)
	return board{
		uid: clusterUID, title: "Cluster and pools", since: "24h",
		about:     "Whether a node is in danger, how full each pool is, what is free and how long it will last.",
		variables: exporterVariables(basisVariable(), listedVariable(of.evictionRows(), of.fullestRows())),
		lines: []line{
			evenly(1, status()),
			across(8, tile{width: 12, lines: []line{
				evenly(3, append(of.dangerStats(), unschedulableStat())...),
				evenly(5, clusterBars(cpu), clusterBars(memory)),
			}}, wide(12, listed.evictionTable())),
			evenly(11, poolsTable()),
		},
		sections: []section{
			{"What is free", []line{
				evenly(3, freeStats()...),
				across(11, wide(13, roomTable()), wide(11, otherResourcesTable())),
			}},
			{"Over time", []line{evenly(9, poolGraphs(cpu)...), evenly(9, poolGraphs(memory)...)}},
			{"Planning", []line{across(11, wide(9, forecastTable()), wide(15, peakTable()))}},
			{"Who and where", []line{evenly(11, listed.fullestTable()), evenly(11, namespacesTable())}},
			{"Pending pods", []line{across(8, wide(14, pendingTable()), wide(10, pendingGraph()))}},
		},
	}
}

func clusterBars(r resource) bars {
	return shareBars(r, "Summed over the chosen pools.", func(m measure) string {
		amount, size := poolSeries(m.name, r.matcher).by("pool"), poolSize(r)
		if m.name == usage.name {
			// This recovers the size of the nodes that reported.
			size = share(amount, poolSeries("usage_ratio", r.matcher, onBasis).by("pool"))
		}
		return share(sum(amount), sum(size))
	})
}

func unschedulableStat() stat {
	waiting := series("capacity_pending_pods", is("reason", "unschedulable")).by("namespace")
	zeroWhilePodsAreRead := "0 * (" + series("capacity_exporter_source_up", is("source", "pods")).by("") + " == 1)"
	return stat{
		caption: caption{
			"Unschedulable",
			"Pods for which the scheduler found no node, in the whole cluster: a waiting pod has no pool yet. " +
				"They are listed under Pending pods.",
			noData,
		},
		query: firstOf(sum(waiting), zeroWhilePodsAreRead), unit: number, scale: from(1, warning),
	}
}

func nodesOfPools() string { return sumBy("pool", poolSeries("nodes").by("pool, state")) }

func unusableNodes() string { return poolSeries("nodes", `state!="schedulable"`).by("pool, state") }

func freeStats() []panel {
	total := func(title, about, query string, u unit) stat {
		return stat{caption: caption{title, about, noData}, query: sum(query), unit: u}
	}
	const aboutFree = "Allocatable less requested, on schedulable nodes. " +
		"It may be in pieces too small for a pod: see Headroom."
	unusable := total("Cordoned or not ready", "These count in allocatable, but nothing on them is free.",
		unusableNodes(), number)
	unusable.scale = from(1, warning)
	return []panel{
		total("CPU free", aboutFree, poolSeries("free", cpu.matcher).by("pool"), cpu.unit),
		total("Memory free", aboutFree, poolSeries("free", memory.matcher).by("pool"), memory.unit),
		total("Schedulable nodes", "Nodes that are Ready and not cordoned, virtual ones aside.",
			poolSeries("nodes", is("state", "schedulable")).by("pool"), number),
		unusable,
		total("Spare nodes", "This many nodes could go, with their pods packed by size onto the rest of their pool. "+
			"simulate shrink also follows affinity and volumes.", poolSeries("spare_nodes").by("pool"), number),
		stat{
			caption: caption{
				"Virtual nodes",
				"Virtual kubelets and the like, in the whole cluster. Their size is made up, " +
					"so they and their pods are in no pool and no sum.",
				noData,
			},
			query: firstOf(
				count(series("capacity_node_info", virtual).by("node")),
				series("capacity_node_info").zero(),
			),
			unit: number,
		},
	}
}

// fullestPools orders pools by their tightest resource. A pool with no node has no ratio, and comes last.
func fullestPools() rows {
	tightest := poolSeries("requested_ratio", mainResources, ofAllocatable).by("pool")
	return rows{"pool", firstOf(tightest, constant(-1, poolSeries("info").by("pool"))), "fullest"}
}

func poolsTable() table {
	ratio := func(m measure, r resource) string { return poolSeries(m.name+"_ratio", r.matcher, onBasis).by("pool") }
	columns := []column{
		poolColumn(),
		column{title: "Nodes", query: nodesOfPools(), unit: number}.exactly(60),
		column{title: "Out", query: sumBy("pool", unusableNodes()), unit: number, scale: from(1, warning)}.exactly(50),
		shareColumn(requested, cpu, ratio), shareColumn(usage, cpu, ratio),
		shareColumn(requested, memory, ratio), shareColumn(usage, memory, ratio), shareColumn(requested, slots, ratio),
		shareColumn(limit, cpu, ratio).exactly(86), shareColumn(limit, memory, ratio), addableColumn(),
	}
	return table{
		caption{
			"Pools, as a share of $basis",
			"Each pool's sums over its size. Out is its nodes that are cordoned or not Ready. Nodes it can add is " +
				"the whole nodes that fit under its autoscaler's limit: none while that is in backoff or not ready. " +
				"A pool that autoscales has no limit, or none that could be read. The config's nodePools corrects " +
				"a guess. Click a pool for its nodes.",
			noExporter,
		},
		fullestPools(),
		columns,
	}
}

// addableColumn is a number where a pool's limits were read. Elsewhere a negative one stands for words.
func addableColumn() column {
	whose := func(code int, autoscaled string) string {
		return constant(code, poolSeries("info", is("autoscaled", autoscaled)).by("pool"))
	}
	return column{
		title: "Nodes it can add", unit: number, scale: scale{base: plain}, width: 150,
		query: firstOf(
			poolSeries("addable_nodes").leastBy("pool"),
			whose(-1, "true"), whose(-2, "unknown"), whose(-3, "false")),
		words: []wording{
			{"0", "none now", warning}, {"-1", "autoscales", plain},
			{"-2", "may autoscale", grey}, {"-3", "fixed size", grey},
		},
	}
}

func roomTable() table {
	columns := []column{poolColumn()}
	for _, r := range []resource{cpu, memory, slots} {
		free := poolSeries("free", r.matcher).by("pool")
		columns = append(columns, column{title: r.title + " free", query: free, unit: r.unit})
	}
	return table{
		caption{
			"Free room",
			"Free counts schedulable nodes only. Less a node is the tightest resource's requests over the room " +
				"left without the largest node: above 100%, the pool cannot lose it. " +
				"It is a sum, while Spare nodes packs the pods by size.",
			noExporter,
		},
		fullestPools(),
		append(columns,
			column{title: "Spare nodes", query: poolSeries("spare_nodes").by("pool"), unit: number},
			column{
				title: "Less a node", unit: percent, scale: from(over100, warning), blank: "no room",
				query: orUnknown(poolSeries("node_loss_ratio").by("pool"), poolSeries("info").by("pool")),
			}),
	}
}

func otherResourcesTable() table {
	const keys = "pool, resource"
	ratio := poolSeries("requested_ratio", otherResources, onBasis).by(keys)
	free := func(unit string) string { return poolSeries("free", otherResources, is("unit", unit)).by(keys) }
	return table{
		caption{
			"Storage, huge pages and devices", "Requests of every other resource, as a share of $basis.",
			"These pools have no other resource",
		},
		rows{keys, ratio, "fullest"},
		[]column{
			poolColumn(), {title: "Resource", label: "resource", width: 145},
			{title: "Requested", query: ratio, unit: percent, scale: requestedScale, bar: true},
			{title: "Bytes free", query: free("byte"), unit: binaryBytes, width: 96},
			{title: "Devices free", query: free("integer"), unit: number, width: 104},
		},
	}
}

func poolGraphs(r resource) []panel {
	var panels []panel
	for _, m := range measures() {
		panels = append(panels, graph{
			caption: caption{m.of(r) + ", of $basis", m.about, m.emptyBecause(noUsage, noExporter)},
			unit:    percent, curves: poolCurves(poolSeries(m.name+"_ratio", r.matcher, onBasis)),
		})
	}
	return panels
}
