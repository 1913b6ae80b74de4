package main

import "fmt"

const over100Primer = `**Over 100% is not in itself an emergency: read *In danger?* first.**
A machine's *capacity* is *allocatable*, for pods, plus what is *reserved* for the system.
Usage counts the pods **and** the system, yet is usually divided by allocatable alone, so a healthy node can read over 100%.`

func over100Board() board {
	return board{
		uid: over100UID, title: "Why over 100%?", since: "6h",
		about:     "Every node that reads over 100% now: whether it is in danger, why, and what to do.",
		variables: exporterVariables(anyOf("node", "Node", nodeSeries("info"))),
		lines: []line{
			statusLine(),
			{height: 4, panels: []panel{
				sized{12, text{"In a minute", "How to read this dashboard.", over100Primer}},
				endangeredStat(), overStat(usage), overStat(requested), overStat(limit),
			}},
			{height: 11, panels: []panel{overageTable(caption{
				"Usage or requests over allocatable",
				"A row for each figure that is over, the gravest first. " + aboutDanger,
				"No node is over. Usage is known only with metrics-server: see Status",
			}, nodeSeries("over_100", inNodes, `measure!="limit"`), inNodes)}},
			{heading: "The arithmetic: pods + system, against allocatable + reserved", height: 7, panels: []panel{arithmeticTable(memory)}},
			{height: 7, panels: []panel{arithmeticTable(cpu)}},
			{heading: "Since when", height: 8, panels: []panel{overGraph(), marginGraph()}},
			{heading: "Limits", height: 8, panels: []panel{overageTable(caption{
				"Limits over allocatable",
				"Common, and harmless while usage stays low. " + aboutDanger,
				"No node's limits are over, if Status is fine",
			}, nodeSeries("over_100", inNodes, is("measure", "limit")), inNodes)}},
			{heading: "Reference", height: 11, panels: []panel{reasonGuide()}},
		},
	}
}

func endangeredStat() stat {
	return stat{
		caption: caption{"In danger", "Nodes that are over 100% in some way, and are in danger or close to it. " + aboutDanger, noNodeSeries},
		query: firstOf(
			count(fmt.Sprintf("(%s) >= %d and %s", danger(inNodes), firstAlarmingVerdict, nodeSeries("over_100", inNodes).by("node"))),
			nodeSeries("info", inNodes).zero()),
		unit: number, scale: scale{good, []step{{1, bad}}},
	}
}

func overStat(m measure) stat {
	return stat{
		caption: caption{"Over: " + m.title, "Nodes where this is over allocatable for some resource. " + m.about, m.emptyBecause(noNodeUsage, noNodeSeries)},
		query:   firstOf(count(nodeSeries("over_100", inNodes, is("measure", m.name)).by("node")), nodeSeries(m.name, inNodes, cpu.matcher).zero()),
		unit:    number, scale: from(1, notable),
	}
}

func overageTable(c caption, overages selector, nodes string) table {
	// The reason is shown twice, in different words, so it needs a second label.
	over := rows(fmt.Sprintf(`label_replace(%s, "next", "$1", "reason", "(.*)")`, overages.by("node, resource, measure, reason")))
	ratio := func(basis string) string {
		var ratios []string
		for _, m := range measures() {
			ratios = append(ratios, withLabel("measure", m.name, nodeSeries(m.name+"_ratio", nodes, basis).by("node, resource")))
		}
		return over.lookUp("node, resource, measure", firstOf(ratios...))
	}
	return table{c, []column{
		nodeColumn(),
		{title: "In danger?", query: over.lookUp("node", danger(nodes)), unit: number, scale: scale{base: plain}, words: dangerWords(), order: descending, width: 190},
		{
			title: "Until eviction", query: over.orNaN(over.read("node", nodeSeries("eviction_headroom", nodes))),
			unit: binaryBytes, scale: below(0, bad), width: 120, blank: "unknown",
		},
		{title: "Resource", label: "resource", width: 130},
		{title: "Figure", label: "measure", width: 90},
		{title: "Of allocatable", query: ratio(ofAllocatable), unit: percent, width: 120},
		{title: "Of capacity", query: ratio(ofCapacity), unit: percent, width: 110},
		{title: "Why", label: "reason", words: reasonWords(func(r reason) string { return r.why }), wraps: true},
		{title: "Next step", label: "next", words: reasonWords(func(r reason) string { return r.next }), wraps: true},
	}}
}

func arithmeticTable(r resource) table {
	over := rows(nodeSeries("over_100", inNodes, r.matcher, is("measure", usage.name)).by("node"))
	of := func(suffix string) string { return nodeSeries(suffix, inNodes, r.matcher).by("node") }
	amount := func(title, query string) column {
		return column{title: title, query: over.lookUp("node", query), unit: r.unit, blank: "unknown"}
	}
	return table{
		caption{
			r.title + ": pods + system = usage",
			"For the nodes whose usage is over. Compare the pods with allocatable, and the system with what is reserved. The last column is the system's usage over its part of the reservation, which leaves out huge pages and a known eviction threshold.",
			"No node's " + r.inSentence() + " usage is over. Usage is known only with metrics-server: see Status",
		},
		[]column{
			nodeColumn().sorted(),
			amount("Pods", of("pod_usage")), amount("+ System", "clamp_min("+of("usage")+" - "+of("pod_usage")+", 0)"), amount("= Usage", of("usage")),
			amount("Allocatable", of("allocatable")), amount("+ Reserved", of("reserved")), amount("= Capacity", of("capacity")),
			{title: "System, of its part", query: over.lookUp("node", of("system_usage_ratio")), unit: percent, scale: from(1, warning)},
		},
	}
}

func overGraph() graph {
	return graph{
		caption: caption{"Nodes over, by reason", "A node counts once for each reason that it has.", "No node was over in this range, if Status is fine"},
		unit:    number, curves: []curve{{"{{reason}}", "count by (reason) (" + nodeSeries("over_100", inNodes).by("node, reason") + ")"}},
	}
}

func marginGraph() graph {
	margin := nodeSeries("eviction_headroom", inNodes).by("node")
	return graph{
		caption: caption{
			"Memory until eviction",
			"At each moment, the five nodes with the least memory left before the kubelet evicts pods.",
			"Unknown: needs metrics-server, and the kubelet's threshold (--kubelet.configz)",
		},
		unit: binaryBytes, curves: []curve{{"{{node}}", "bottomk(5, " + margin + ")"}},
	}
}
