package main

import "fmt"

func nodeBoard() board {
	of := nodes(thisNode)
	return board{
		uid: nodeUID, title: "Node", since: "6h",
		about:     "One node, from capacity down to free, and its requests, limits and usage over time.",
		variables: exporterVariables(oneOf("node", "Node", nodeSeries("info")), basisVariable()),
		lines: []line{
			evenly(1, status()),
			across(4, tile{width: 12, lines: []line{
				across(3, wide(6, dangerStat()), wide(3, evictionStat()), wide(3, schedulableStat())),
				evenly(1, identity()),
			}}, wide(6, nodeBars(cpu)), wide(6, nodeBars(memory))),
			evenly(8, descent(cpu), descent(memory)),
			evenly(6, nodeGraph(cpu), nodeGraph(memory)),
		},
		sections: []section{
			{"Why over 100%?", []line{
				evenly(2, pictureKey()), evenly(6, of.usageTable()), evenly(6, of.promisesTable()),
			}},
			{"Every resource", []line{evenly(8, nodeResourcesTable())}},
		},
	}
}

func dangerStat() stat {
	verdicts := nodes(thisNode).verdicts()
	return stat{
		caption: caption{"In danger?", aboutDanger, noData},
		query:   verdicts.query(), unit: number, words: verdicts.words(),
	}
}

func evictionStat() stat {
	return stat{
		caption: caption{
			"Memory left",
			"Before eviction. The smaller of two margins: capacity less huge pages, usage and the threshold, " +
				"and allocatable less the pods' usage. It needs metrics-server or --kubelet.stats. Where the " +
				"threshold or a pod's usage is unknown, it is the bound that decides the danger.",
			"Unknown",
		},
		query: nodes(thisNode).judged(), unit: binaryBytes, scale: below(1, bad),
	}
}

func schedulableStat() stat {
	return stat{
		caption: caption{
			"In service",
			"Whether the node is Ready and not cordoned. Taints and pressure may still keep pods off.",
			noData,
		},
		query: thisNode("schedulable").leastBy("node"),
		unit:  number,
		words: []wording{{"0", "No", warning}, {"1", "Yes", plain}},
	}
}

func identity() banner {
	const labels = "node, pool, instance_type, zone, kubelet_version"
	joined := fmt.Sprintf(`label_join(%s, "what", " · ", "pool", "instance_type", "zone", "kubelet_version")`,
		onePer("node", thisNode("info").by(labels)))
	// A node need not have a machine type or a zone.
	tidy := fmt.Sprintf(`label_replace(%s, "what", "$1 · $2", "what", "(.*?)(?: · ){2,}(.*)")`, joined)
	return banner{"The node's pool, machine type, zone and kubelet.", curve{"Pool {{what}}", tidy}, scale{}}
}

func nodeBars(r resource) bars {
	return shareBars(r, "Of this node.", func(m measure) string {
		return thisNode(m.name+"_ratio", r.matcher, onBasis).by("")
	})
}

func descent(r resource) bars {
	amount := func(suffix string) string { return thisNode(suffix, r.matcher).by("") }
	parts := fmt.Sprintf("%s or on () %s",
		thisNode("reserved_part", r.matcher).by("part"), withLabel("part", "nothing", amount("reserved")))
	past := amount("requested") + " - " + amount("allocatable") + " > 0"
	outOfService := fmt.Sprintf("%s - %s > 0 and %s == 0", amount("allocatable"), amount("requested"), amount("free"))
	return bars{
		caption{
			r.title + ", from capacity down to free",
			"Capacity less each reserved part is allocatable; that less the requests is free. Free is never below " +
				"0, and is 0 on a node that takes no pods. Unexplained is the part that no known setting or " +
				"policy accounts for.",
			noData,
		},
		r.unit,
		[]bar{
			{scale{base: grey}, curve{"Capacity", amount("capacity")}},
			{scale{base: purple}, curve{"− reserved: {{part}}", parts}},
			{scale{base: grey}, curve{"= Allocatable", amount("allocatable")}},
			{scale{base: blue}, curve{"− DaemonSets' requests", amount("daemonset_requested")}},
			{
				scale{base: blue},
				curve{"− other pods' requests", amount("requested") + " - " + amount("daemonset_requested")},
			},
			{scale{base: bad}, curve{"+ past allocatable", past}},
			{scale{base: grey}, curve{"− takes no pods", outOfService}},
			{scale{base: good}, curve{"= Free", amount("free")}},
		},
	}
}

func nodeGraph(r resource) graph {
	amount := func(legend, suffix string) curve { return curve{legend, thisNode(suffix, r.matcher).by("")} }
	return graph{
		caption: caption{
			r.title + " over time",
			"Usage is the whole machine's, so the gap between it and the pods' usage is the system. " +
				"Both are missing without metrics-server.",
			noSuchNode,
		},
		unit: r.unit,
		curves: []curve{
			amount("Requested", "requested"), amount("Limits", "limit"),
			amount("Usage", "usage"), amount("Pods' usage", "pod_usage"),
		},
		colors: []coloring{{"Requested", blue}, {"Limits", grey}, {"Usage", teal}, {"Pods' usage", "yellow"}},
		bounds: []curve{amount("Allocatable", "allocatable"), amount("Capacity", "capacity")},
	}
}

func nodeResourcesTable() table {
	ratio := func(m measure) string { return thisNode(m.name+"_ratio", onBasis).by("resource") }
	bar := func(title string, m measure) column {
		return column{title: title, query: ratio(m), unit: percent, scale: m.scale, bar: true}
	}
	return table{
		caption{
			"Resources, as a share of $basis",
			"Pod slots, storage, huge pages and devices too. " +
				"A pod with no limit adds nothing to the limits, so they understate while there are any.",
			noSuchNode,
		},
		rows{"resource", ratio(requested), "fullest"},
		[]column{
			{title: "Resource", label: "resource"},
			bar("Requested", requested), bar("Usage", usage), bar("Limits", limit),
			{title: "Pods with no limit", query: thisNode("unlimited_pods").by("resource"), unit: number},
		},
	}
}
