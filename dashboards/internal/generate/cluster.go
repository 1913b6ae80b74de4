package main

import "fmt"

func clusterBoard() board {
	return board{
		uid: clusterUID, title: "Cluster and pools", since: "24h",
		about:     "How full each pool is, what is free, who holds it and how long it will last.",
		variables: exporterVariables(basisVariable()),
		lines: []line{
			statusLine(),
			{height: 4, panels: append(headlines(cpu), headlines(memory)...)},
			{height: 4, panels: counts()},
			{heading: "Pools", height: 9, panels: []panel{poolsTable()}},
			{height: 9, panels: []panel{sized{14, roomTable()}, otherResourcesTable()}},
			{heading: "Over time", height: 8, panels: poolGraphs(cpu)},
			{height: 8, panels: poolGraphs(memory)},
			{heading: "Planning", height: 9, panels: []panel{sized{10, forecastTable()}, peakTable()}},
			{heading: "Who and where", height: 10, panels: []panel{fullestNodesTable()}},
			{height: 10, panels: []panel{namespacesTable()}},
			{height: 8, panels: []panel{sized{14, pendingTable()}, pendingGraph()}},
		},
	}
}

func headlines(r resource) []panel {
	var panels []panel
	for _, m := range measures() {
		amount, size := poolSeries(m.name, r.matcher).by("pool"), poolSize(r)
		if m.name == usage.name {
			// This recovers the size of the nodes that reported.
			size = fmt.Sprintf("%s / (%s > 0)", amount, poolSeries("usage_ratio", r.matcher, onBasis).by("pool"))
		}
		panels = append(panels, stat{
			caption: caption{m.of(r), m.about + " Summed over the chosen pools, as a share of $basis.", m.emptyBecause(noUsage, noExporter)},
			query:   sum(amount) + " / (" + sum(size) + " > 0)", unit: percent, scale: m.scale,
		})
	}
	return panels
}

func counts() []panel {
	free := func(r resource) stat {
		return stat{
			caption: caption{r.title + " free", "Allocatable less requested, on schedulable nodes. It may be in pieces too small for a pod: see Headroom.", noExporter},
			query:   sum(poolSeries("free", r.matcher).by("pool")), unit: r.unit,
		}
	}
	return []panel{
		free(cpu), free(memory),
		stat{
			caption: caption{"Schedulable nodes", "Nodes that are Ready and not cordoned.", noExporter},
			query:   sum(poolSeries("nodes", is("state", "schedulable")).by("pool")), unit: number,
		},
		stat{
			caption: caption{"Cordoned or not ready", "These count in allocatable, but nothing on them is free.", noExporter},
			query:   sum(poolSeries("nodes", `state!="schedulable"`).by("pool, state")), unit: number, scale: from(1, warning),
		},
		stat{
			caption: caption{"Spare nodes", "At most this many nodes could go, and each pool's requests would still add up. An upper bound: it ignores how pods pack.", noExporter},
			query:   sum(poolSeries("spare_nodes").by("pool")), unit: number,
		},
		stat{
			caption: caption{"Unschedulable pods", "Pods for which the scheduler found no node, in the whole cluster: a waiting pod has no pool yet.", noExporter},
			query:   firstOf(sum(series("capacity_pending_pods", is("reason", "unschedulable")).by("namespace")), zeroWhilePodsAreRead()),
			unit:    number, scale: from(1, warning),
		},
	}
}

func zeroWhilePodsAreRead() string {
	return "0 * (" + series("capacity_exporter_source_up", is("source", "pods")).by("") + " == 1)"
}

// ratioColumns is every measure of CPU and of memory, and the pod slots.
func ratioColumns(read func(suffix string, r resource) string) []column {
	var columns []column
	for _, r := range []resource{cpu, memory} {
		for _, m := range measures() {
			columns = append(columns, column{title: m.of(r), query: read(m.name+"_ratio", r), unit: percent, scale: m.scale})
		}
	}
	return append(columns, column{title: slots.title, query: read("requested_ratio", slots), unit: percent, scale: requestedScale})
}

func poolsTable() table {
	return table{
		caption{"How full, of $basis", "Each pool's sums over its size. Click a pool for its nodes. A dash under usage means that metrics-server gave none.", noExporter},
		append([]column{poolColumn().sorted(), {title: "Nodes", query: "sum by (pool) (" + poolSeries("nodes").by("pool, state") + ")", unit: number}},
			ratioColumns(func(suffix string, r resource) string { return poolSeries(suffix, r.matcher, onBasis).by("pool") })...),
	}
}

func roomTable() table {
	columns := []column{poolColumn().sorted()}
	for _, r := range []resource{cpu, memory, slots} {
		columns = append(columns, column{title: r.title + " free", query: poolSeries("free", r.matcher).by("pool"), unit: r.unit})
	}
	return table{
		caption{
			"What is free",
			"Free counts schedulable nodes only. Less a node is the tightest resource's requests over the room left without the largest node: above 100%, the pool cannot lose it. A dash there means that no room would be left.",
			noExporter,
		},
		append(columns,
			column{title: "Spare nodes", query: poolSeries("spare_nodes").by("pool"), unit: number},
			column{title: "Less a node", query: poolSeries("node_loss_ratio").by("pool"), unit: percent, scale: from(1, warning)}),
	}
}

func otherResourcesTable() table {
	const keys = "pool, resource"
	return table{
		caption{"Storage, huge pages and devices", "Requests of every other resource, as a share of $basis.", "These pools have no other resource"},
		[]column{
			poolColumn(), {title: "Resource", label: "resource"},
			{title: "Requested", query: poolSeries("requested_ratio", otherResources, onBasis).by(keys), unit: percent, scale: requestedScale, order: descending},
			{title: "Bytes free", query: poolSeries("free", otherResources, is("unit", "byte")).by(keys), unit: binaryBytes},
			{title: "Devices free", query: poolSeries("free", otherResources, is("unit", "integer")).by(keys), unit: number},
		},
	}
}

func poolGraphs(r resource) []panel {
	var panels []panel
	for _, m := range measures() {
		panels = append(panels, graph{
			caption: caption{m.of(r) + ", of $basis", m.about, m.emptyBecause(noUsage, noExporter)},
			unit:    percent, curves: []curve{{"{{pool}}", poolSeries(m.name+"_ratio", r.matcher, onBasis).by("pool")}},
		})
	}
	return panels
}
