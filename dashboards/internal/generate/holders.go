package main

import "fmt"

func fullestNodesTable() table {
	fullest := rowsOf("node, pool", highest(20, nodeSeries("requested_ratio", `resource=~"cpu|memory|pods"`, onBasis).by("node, pool")))
	return table{
		caption{
			"Fullest nodes, of $basis",
			"The 20 nodes with the highest requested share of CPU, memory or pod slots, which is under Fullest, and any that tie with them. Click a node to see where it went.",
			noNodeSeries,
		},
		append([]column{nodeColumn(), poolColumn(), {
			title: "Fullest", unit: percent, scale: requestedScale, order: descending,
			query: fullest.read("node", nodeSeries("requested_ratio", `resource=~"cpu|memory|pods"`, onBasis)),
		}}, ratioColumns(func(suffix string, r resource) string {
			return fullest.read("node", nodeSeries(suffix, r.matcher, onBasis))
		})...),
	}
}

func namespacesTable() table {
	const keys = "namespace, pool"
	held := func(m measure, r resource) selector { return series("capacity_namespace_"+m.name, inPools, r.matcher) }
	share := func(r resource) string {
		return fmt.Sprintf("%s / on (pool) group_left () (%s > 0)", held(requested, r).by(keys), poolSize(r))
	}
	largest := rowsOf(keys, firstOf(highest(25, held(requested, cpu).by(keys)), highest(25, held(requested, memory).by(keys))))
	columns := []column{{title: "Namespace", label: "namespace"}, poolColumn()}
	for _, r := range []resource{cpu, memory} {
		columns = append(columns,
			column{title: r.title + " share", query: largest.lookUp(keys, share(r)), unit: percent},
			column{title: requested.of(r), query: largest.read(keys, held(requested, r)), unit: r.unit},
			column{title: usage.of(r), query: largest.read(keys, held(usage, r)), unit: r.unit})
	}
	columns[2].order = descending
	return table{
		caption{
			"Namespaces that hold a pool",
			"The 25 largest requests of CPU, and of memory. Share is a namespace's requests over the pool's $basis. A dash under usage means that too few of its pods reported.",
			"No namespace series: see Status, or --no-collector.namespace",
		},
		columns,
	}
}

func pendingTable() table {
	const keys = "namespace, reason"
	return table{
		caption{"Pending demand", "Pods with no node yet, in the whole cluster, and what they ask for. To see why one does not fit: capacity-exporter fit --pod NAMESPACE/NAME.", "No pod is waiting, if Status is fine"},
		[]column{
			{title: "Namespace", label: "namespace"},
			{title: "Why", label: "reason", words: []wording{{"unschedulable", "fits nowhere", ""}, {"gated", "held by a gate", ""}, {"new", "not tried yet", ""}}},
			{title: "Pods", query: series("capacity_pending_pods").by(keys), unit: number, order: descending},
			{title: cpu.title, query: series("capacity_pending_requested", cpu.matcher).by(keys), unit: cpu.unit},
			{title: memory.title, query: series("capacity_pending_requested", memory.matcher).by(keys), unit: memory.unit},
			{
				title: "Devices", unit: number,
				query: "sum by (" + keys + ") (" + series("capacity_pending_requested", otherResources, is("unit", "integer")).by(keys+", resource") + ")",
			},
			{title: "Longest wait", query: since(series("capacity_pending_oldest_timestamp_seconds").by(keys)), unit: seconds},
		},
	}
}

func pendingGraph() graph {
	return graph{
		caption: caption{"Pending pods", "Pods with no node yet, by reason. In an autoscaled pool, pods that stay unschedulable are the sign that it is full.", "No pod waited in this range, if Status is fine"},
		unit:    number, curves: []curve{{"{{reason}}", "sum by (reason) (" + series("capacity_pending_pods").by("namespace, reason") + ")"}},
	}
}
