package main

import "fmt"

func nodeBoard() board {
	overages := nodeSeries("over_100", theNode)
	return board{
		uid: nodeUID, title: "Node", since: "6h",
		about:     "One node, from capacity down to free, and its requests, limits and usage over time.",
		variables: exporterVariables(oneOf("node", "Node", nodeSeries("info")), basisVariable()),
		lines: []line{
			statusLine(),
			{height: 4, panels: []panel{sized{5, dangerStat()}, sized{4, evictionStat()}, identityTable()}},
			{height: 4, panels: append(nodeHeadlines(cpu), nodeHeadlines(memory)...)},
			{heading: "From capacity down to free", height: 10, panels: []panel{descent(cpu), descent(memory)}},
			{heading: "Over time", height: 9, panels: []panel{nodeGraph(cpu), nodeGraph(memory)}},
			{heading: "In detail", height: 7, panels: []panel{overageTable(caption{
				"Why over 100%?", "Each figure of this node that is over allocatable now. Click the node for the arithmetic.", "Nothing is over 100% on this node, if Status is fine",
			}, overages, theNode)}},
			{height: 8, panels: []panel{nodeResourcesTable()}},
		},
	}
}

// thisNode ignores the pool, so that a node's history survives a move to another.
func thisNode(suffix string, matchers ...string) selector {
	return series("capacity_node_"+suffix, append([]string{theNode}, matchers...)...)
}

func dangerStat() stat {
	return stat{
		caption: caption{"In danger?", aboutDanger, noSuchNode},
		query:   danger(theNode), unit: number, words: dangerWords(),
	}
}

func evictionStat() stat {
	return stat{
		caption: caption{
			"Memory until eviction",
			"The smaller of two margins: capacity less huge pages, usage and the eviction threshold, " +
				"and allocatable less the pods' usage. The threshold is known when it is read from the kubelet " +
				"(--kubelet.configz) or the provider's policy matches exactly.",
			"Unknown: no usage or no threshold",
		},
		query: thisNode("eviction_headroom").by(""), unit: binaryBytes, scale: below(0, bad),
	}
}

func identityTable() table {
	const labels = "pool, instance_type, zone, kubelet_version"
	return table{
		caption{"$node", "What the node is, and whether it takes new pods: it must be Ready and not cordoned.", noSuchNode},
		[]column{
			poolColumn(), {title: "Machine", label: "instance_type"}, {title: "Zone", label: "zone"}, {title: "Kubelet", label: "kubelet_version"},
			{
				title: "Takes pods", query: rowsOf(labels, thisNode("info").by(labels)).read("", thisNode("schedulable")),
				unit: number, scale: below(1, warning), words: []wording{{"0", "no", warning}, {"1", "yes", good}},
			},
		},
	}
}

func nodeHeadlines(r resource) []panel {
	var panels []panel
	for _, m := range measures() {
		panels = append(panels, stat{
			caption: caption{m.of(r), m.about + " As a share of $basis.", m.emptyBecause(noNodeReading, noSuchNode)},
			query:   thisNode(m.name+"_ratio", r.matcher, onBasis).by(""), unit: percent, scale: m.scale,
		})
	}
	return panels
}

func descent(r resource) bars {
	amount := func(suffix string) string { return thisNode(suffix, r.matcher).by("") }
	parts := fmt.Sprintf("%s or on () %s", thisNode("reserved_part", r.matcher).by("part"), withLabel("part", "nothing", amount("reserved")))
	return bars{
		caption{
			r.title,
			"Capacity less each reserved part is allocatable; that less the requests is free. Free is never below 0, and is 0 on a node that takes no pods. Unexplained is the part that no known setting or policy accounts for.",
			noSuchNode,
		},
		r.unit,
		[]bar{
			{notable, curve{"Capacity", amount("capacity")}},
			{"purple", curve{"− reserved: {{part}}", parts}},
			{notable, curve{"= Allocatable", amount("allocatable")}},
			{warning, curve{"− DaemonSets' requests", amount("daemonset_requested")}},
			{warning, curve{"− other pods' requests", amount("requested") + " - " + amount("daemonset_requested")}},
			{good, curve{"= Free", amount("free")}},
		},
	}
}

func nodeGraph(r resource) graph {
	amount := func(legend, suffix string) curve { return curve{legend, thisNode(suffix, r.matcher).by("")} }
	return graph{
		caption: caption{
			r.title + " over time",
			"Usage is the whole machine's, so the gap between it and the pods' usage is the system. Both are missing without metrics-server.",
			noSuchNode,
		},
		unit:   r.unit,
		curves: []curve{amount("Requested", "requested"), amount("Limits", "limit"), amount("Usage", "usage"), amount("Pods' usage", "pod_usage")},
		bounds: []curve{amount("Allocatable", "allocatable"), amount("Capacity", "capacity")},
	}
}

func nodeResourcesTable() table {
	return table{
		caption{"Every resource, of $basis", "Pod slots, storage, huge pages and devices too. A pod with no limit adds nothing to the limits, so they understate while there are any.", noSuchNode},
		[]column{
			{title: "Resource", label: "resource"},
			{title: "Requested", query: thisNode("requested_ratio", onBasis).by("resource"), unit: percent, scale: requestedScale, order: descending},
			{title: "Limits", query: thisNode("limit_ratio", onBasis).by("resource"), unit: percent, scale: overScale},
			{title: "Usage", query: thisNode("usage_ratio", onBasis).by("resource"), unit: percent, scale: overScale},
			{title: "Pods with no limit", query: thisNode("unlimited_pods").by("resource"), unit: number},
		},
	}
}
