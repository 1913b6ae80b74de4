package main

import "fmt"

const aboutDanger = "A node is in danger while its kubelet reports pressure, or nothing is left before eviction. " +
	"It is close when what is left is under 5% of the whole, and under 2 GiB of memory or 10 GiB of disk. " +
	"Disk, inodes and PIDs need --kubelet.stats: without it, No speaks only of memory. " +
	"It is unknown when there is no pressure, but the node is not Ready, or its readings cannot settle it."

// gravity ranks the nodes that are close to eviction above the floor, and those in danger higher still.
func (of nodes) gravity(floor int) string {
	at := func(level string) string { return of("danger", is("level", level)).by("node") }
	return firstOf(constant(floor+2, at("yes")), constant(floor+1, at("close")))
}

// judged is the nodes whose memory the exporter can judge, for it gives a headroom only then.
func (of nodes) judged() string { return of("eviction_headroom").leastBy("node") }

// machines leaves out virtual nodes, which have no kubelet to evict pods.
func (of nodes) machines() string { return of("info", notVirtual).by("node") }

func (of nodes) unjudged() string {
	return fmt.Sprintf("%s unless %s unless %s", of.machines(), of.judged(), of("danger").by("node"))
}

// alarms is the verdicts that capacity_node_danger gives, from the least grave to the gravest.
func (of nodes) alarms() states {
	with := func(label, value string) string { return of("danger", is(label, value)).by("node") }
	closeFor := func(cause string) string { return of("danger", is("level", "close"), is("cause", cause)).by("node") }
	return states{
		{"Close to eviction", warning, with("level", "close")},
		{"Close: PIDs", warning, closeFor("pids")},
		{"Close: inodes", warning, closeFor("inodes")},
		{"Close: disk space", warning, closeFor("disk_space")},
		{"Yes: past eviction", bad, with("level", "yes")},
		{"Yes: PID pressure", bad, with("cause", "pid_pressure")},
		{"Yes: disk pressure", bad, with("cause", "disk_pressure")},
		{"Yes: memory pressure", bad, with("cause", "memory_pressure")},
	}
}

func (of nodes) verdicts() states {
	return append(states{{"Unknown", plain, of("info").by("node")}, {"No", good, of.judged()}}, of.alarms()...)
}

func (of nodes) dangerColumn() column { return stateColumn("In danger?", of.verdicts()).exactly(166) }

// dangerStats count the nodes by their verdicts. A 0 is green only when every node has been judged.
func (of nodes) dangerStats() []panel {
	const noneKnown, nothingKnown = -1, -2
	all := of("info").zero()
	none := firstOf(all+" unless "+count(of.unjudged()),
		constant(noneKnown, of("eviction_headroom").by("")), constant(nothingKnown, all))
	words := []wording{{fmt.Sprint(noneKnown), "0 known", plain}, {fmt.Sprint(nothingKnown), "Unknown", plain}}
	endangered := of("danger", is("level", "yes")).by("node")
	return []panel{
		stat{
			caption: caption{
				"In danger",
				"Nodes in danger, whether or not a figure is over 100%. " + aboutDanger,
				noData,
			},
			query: firstOf(count(endangered), none),
			unit:  number,
			scale: scale{good, []step{{1, bad}}},
			words: words,
		},
		stat{
			caption: caption{"Close to it", "Nodes that are close to evicting pods. " + aboutDanger, noData},
			query:   firstOf(count(of("danger").by("node")+" unless "+endangered), none),
			unit:    number, scale: scale{good, []step{{1, warning}}}, words: words,
		},
		stat{
			caption: caption{
				"Cannot tell",
				"Nodes with no pressure that may or may not be near eviction. To tell needs a Ready Linux node " +
					"and metrics-server. On a full node it may need --kubelet.configz or --kubelet.stats too. " +
					"Virtual nodes are left out.",
				noData,
			},
			query: firstOf(count(of.unjudged()), all), unit: number, scale: from(1, warning),
		},
	}
}

func (of nodes) evictionRows() rows {
	// A safe node's margin is above 0, so it ranks below one that cannot be judged.
	return rows{"node", firstOf(of.gravity(0), "-"+of.judged(), constant(0, of.machines())), "nearest"}
}

func (of nodes) evictionTable() table {
	return table{
		caption{
			"Nodes and eviction",
			"Those in danger, then those that cannot be judged, then those with the least memory left. " + aboutDanger,
			noNodeSeries,
		},
		of.evictionRows(),
		[]column{nodeColumn().flexible(), of.dangerColumn(), column{
			title: "Memory left", query: orUnknown(of.judged(), of.machines()),
			unit: binaryBytes, scale: below(1, bad), blank: "unknown",
		}.exactly(100)},
	}
}

func (of nodes) dangerGraph() graph {
	return graph{
		caption: caption{
			"Nodes in danger or close to it, by cause", "A node counts once for each cause that it has.",
			"No node was known to be at risk in this range",
		},
		unit: number, stacked: true, coarse: true,
		colors: []coloring{
			{"memory_pressure", bad}, {"disk_pressure", purple}, {"pid_pressure", blue},
			{"node_memory", warning}, {"pod_memory", "yellow"},
			{"disk_space", "light-purple"}, {"inodes", teal}, {"pids", "light-blue"},
		},
		curves: []curve{{"{{cause}}", countBy("cause", of("danger").duringStepBy("node, cause"))}},
	}
}

func (of nodes) marginGraph() graph {
	return graph{
		caption: caption{
			"Least memory left before eviction",
			"At each moment, on the node that is nearest to evicting pods, of those that can be judged.",
			"Unknown: needs metrics-server or --kubelet.stats",
		},
		unit:   binaryBytes,
		coarse: true,
		colors: []coloring{{"the tightest node", teal}},
		curves: []curve{
			{"the tightest node", "min(min_over_time(" + string(of("eviction_headroom")) + duringStep + "))"},
		},
	}
}
