package main

import "fmt"

func (of nodes) fullestRows() rows {
	return rows{"node", of("requested_ratio", mainResources, onBasis, notVirtual).by("node"), "fullest"}
}

func (of nodes) fullestTable() table {
	ratio := func(m measure, r resource) string { return of(m.name+"_ratio", r.matcher, onBasis).by("node") }
	return table{
		caption{
			"Nodes, as a share of $basis",
			"By the highest requested share of CPU, memory or pod slots. Virtual nodes are left out. " +
				"Click a node to see where it went.",
			noNodeSeries,
		},
		of.fullestRows(),
		[]column{
			nodeColumn(),
			shareColumn(requested, cpu, ratio), shareColumn(usage, cpu, ratio),
			shareColumn(requested, memory, ratio), shareColumn(usage, memory, ratio),
			shareColumn(requested, slots, ratio), shareColumn(limit, memory, ratio),
		},
	}
}

func namespacesTable() table {
	const keys = "namespace, pool"
	held := func(m measure, r resource) string {
		return series("capacity_namespace_"+m.name, inPools, notVirtual, r.matcher).by(keys)
	}
	ofPool := func(r resource) string {
		return fmt.Sprintf("%s / on (pool) group_left () (%s > 0)", held(requested, r), poolSize(r))
	}
	columns := []column{namespaceColumn(), poolColumn()}
	for _, r := range []resource{cpu, memory} {
		columns = append(columns,
			column{title: r.title + " share", query: ofPool(r), unit: percent, scale: scale{base: blue}, bar: true},
			column{title: requested.of(r), query: held(requested, r), unit: r.unit},
			column{title: usage.of(r), query: held(usage, r), unit: r.unit})
	}
	return table{
		caption{
			"Namespaces that hold a pool",
			"Share is a namespace's requests over the pool's $basis. Pods on virtual nodes are left out. " +
				"A dash under usage means that too few of its pods reported.",
			"No namespace series: see the status at the top, or --no-collector.namespace",
		},
		rows{keys, higherOf(keys, ofPool(cpu), ofPool(memory)), "largest share"},
		columns,
	}
}

func pendingTable() table {
	const keys = "namespace, reason"
	pods := series("capacity_pending_pods").by(keys)
	asked := func(matchers ...string) selector { return series("capacity_pending_requested", matchers...) }
	devices := sumBy(keys, asked(otherResources, is("unit", "integer")).by(keys+", resource"))
	oldest := series("capacity_pending_oldest_timestamp_seconds").leastBy(keys)
	return table{
		caption{
			"Pending demand",
			"Pods with no node yet, in the whole cluster, and what they ask for. " +
				"To see why one does not fit: capacity-exporter fit --pod NAMESPACE/NAME.",
			"No pod is waiting, if the status at the top is fine",
		},
		rows{keys, pods, "most pods"},
		[]column{
			namespaceColumn().exactly(170),
			{title: "Why", label: "reason", width: 120, words: []wording{
				{"unschedulable", "fits nowhere", ""}, {"gated", "held by a gate", ""}, {"new", "not tried yet", ""},
			}},
			{title: "Pods", query: pods, unit: number},
			{title: cpu.title, query: asked(cpu.matcher).by(keys), unit: cpu.unit},
			{title: memory.title, query: asked(memory.matcher).by(keys), unit: memory.unit},
			{title: "Devices", query: devices, unit: number},
			{title: "Longest wait", query: since(oldest), unit: seconds},
		},
	}
}

func pendingGraph() graph {
	return graph{
		caption: caption{
			"Pending pods, by reason",
			"Pods with no node yet. In an autoscaled pool, pods that stay unschedulable are the sign that " +
				"it is full. The graph ends at its last whole step, so it may lack the newest pods.",
			"No pod waited in this range, if the status at the top is fine",
		},
		unit:    number,
		stacked: true,
		coarse:  true,
		colors:  []coloring{{"unschedulable", warning}},
		curves: []curve{
			{"{{reason}}", sumBy("reason", series("capacity_pending_pods").duringStepBy("namespace, reason"))},
		},
	}
}
