package main

const (
	noClasses = "No classes: name some pod sizes in the exporter's config"
	noQuotas  = "No ResourceQuota, or see the status at the top"
)

func headroomBoard() board {
	return board{
		uid: headroomUID, title: "Headroom", since: "24h",
		about:     "Whether another pod can start: the largest request that fits, classes, quotas and idle workloads.",
		variables: exporterVariables(anyOf("resource_pool", "Resource pool", series("capacity_class_fits"))),
		lines: []line{
			evenly(1, status()),
			evenly(11, usableTable()),
			across(8, wide(13, classesTable()), wide(11, fullestQuotasTable())),
		},
		sections: []section{
			{"Over time", []line{evenly(8, largestGraph(cpu), largestGraph(memory)), evenly(8, classesGraph())}},
			{"Losing a zone or a node", []line{across(8, wide(11, unplacedTable()), wide(13, unplacedGraph()))}},
			{"Quotas", []line{
				evenly(9, quotasTable()),
				across(8, wide(15, quotasGraph()), wide(9, enforcementTable())),
			}},
			idleSection(),
		},
	}
}

func resourcePoolColumn() column {
	return column{title: "Resource pool", label: "resource_pool", width: 115}
}

const classKeys = "resource_pool, class"

func classSeries(suffix string, matchers ...string) selector {
	return series("capacity_class_"+suffix, append([]string{inResourcePools}, matchers...)...)
}

func classesTable() table {
	fits := classSeries("fits").leastBy(classKeys)
	whose := func(autoscaled string) string { return classSeries("info", is("autoscaled", autoscaled)).by(classKeys) }
	each := func(r resource) column {
		return column{title: r.title, query: classSeries("requested", r.matcher).by(classKeys), unit: r.unit, width: 88}
	}
	return table{
		caption{
			"How many more pods of a class fit",
			"How many more of each class can start now, each class taken alone, and how many without the node that " +
				"takes most of them. Can grow is whether an autoscaler could add a node that would help. " +
				"CPU and Memory are what one pod requests.",
			noClasses,
		},
		rows{classKeys, spread("-"+fits, classKeys, classSeries("limited_by").by(classKeys+", limit")), "fewest"},
		[]column{
			resourcePoolColumn(), {title: "Class", label: "class"},
			column{title: "Fit now", query: fits, unit: number, scale: below(1, bad)}.exactly(66),
			{title: "Limited by", label: "limit", width: 118},
			{
				title: "Less a node", query: classSeries("fits_after_node_loss").leastBy(classKeys),
				unit: number, scale: below(1, warning), width: 96,
			},
			stateColumn("Can grow", states{
				{"yes", plain, whose("true")}, {"unknown", plain, whose("unknown")}, {"no", plain, whose("false")},
			}).exactly(80),
			each(cpu), each(memory).exactly(80),
		},
	}
}

func classesGraph() graph {
	return graph{
		caption: caption{"How many more fit", "At 0, the next pod of that class waits or is refused.", noClasses},
		unit:    number, figures: true,
		curves: []curve{{"{{resource_pool}}/{{class}}", classSeries("fits").leastBy(classKeys)}},
	}
}

const aboutLargest = "The most that one new pod could get on a single schedulable node, taints aside. " +
	"CPU's and memory's may be on different nodes."

func usableTable() table {
	columns := []column{poolColumn()}
	for _, r := range []resource{cpu, memory} {
		amount := func(suffix string) string { return poolSeries(suffix, r.matcher).by("pool") }
		columns = append(columns,
			column{
				title: r.title + " for one pod", query: amount("largest_request"),
				unit: r.unit, scale: scale{base: blue}, bar: true, width: 280,
			},
			column{title: r.title + " free", query: amount("free"), unit: r.unit},
			column{title: r.title + " stranded", query: amount("stranded"), unit: r.unit, scale: from(1e-9, warning)})
	}
	devices := poolSeries("largest_request", otherResources, is("unit", "integer")).by("pool")
	return table{
		caption{
			"The largest pod that fits in each pool",
			aboutLargest + " Stranded is the part of free that lies on nodes where another resource ran out.",
			noExporter,
		},
		fullestPools(),
		append(columns, column{title: "Devices for one pod", width: 150, query: devices, unit: number}),
	}
}

func largestGraph(r resource) graph {
	return graph{
		caption: caption{"Largest " + r.inSentence() + " request that fits", aboutLargest, noExporter},
		unit:    r.unit, curves: poolCurves(poolSeries("largest_request", r.matcher)),
	}
}

const (
	quotaKeys   = "namespace, resourcequota, resource"
	aboutQuotas = "The limits of all the cluster's ResourceQuotas. A limit of 0 forbids a resource, and is left out."
)

func fullestQuotasTable() table {
	spent := series("capacity_quota_used_ratio").by(quotaKeys)
	return table{
		caption{"Quotas", aboutQuotas, noQuotas},
		rows{quotaKeys, spent, "fullest"},
		[]column{
			namespaceColumn(), {title: "Quota", label: "resourcequota", width: 180},
			{title: "Resource", label: "resource", width: 190},
			{
				title: "Spent", query: spent, unit: percent, bar: true, width: 130,
				scale: scale{blue, []step{{0.9, warning}, {1, bad}}},
			},
		},
	}
}

func quotasTable() table {
	amount := func(title, suffix string, u unit, matcher string) column {
		return column{title: title, query: series("capacity_quota_"+suffix, matcher).by(quotaKeys), unit: u}
	}
	const inBytes, notInBytes = `unit="byte"`, `unit!="byte"`
	t := fullestQuotasTable()
	t.title, t.about = "Quotas, used and hard", aboutQuotas+" Used and Hard are in cores or a count."
	t.columns = append(t.columns,
		amount("Used", "used", reading, notInBytes), amount("Hard", "hard", reading, notInBytes),
		amount("Bytes used", "used", binaryBytes, inBytes), amount("Bytes hard", "hard", binaryBytes, inBytes))
	return t
}

func enforcementTable() table {
	enforced := series("capacity_resource_pool_quota_enforced", inResourcePools).leastBy("resource_pool")
	return table{
		caption{
			"Resource pools' quotas",
			"Whether the cluster has each resource pool's ResourceQuota, with the configured amounts. " +
				"If not, apply the output of capacity-exporter quotas.",
			"No resource pool has a quota",
		},
		rows{"resource_pool", "-" + enforced, "missing"},
		[]column{resourcePoolColumn(), yesOrNoColumn("Enforced", enforced, "yes", "no")},
	}
}

func quotasGraph() graph {
	spent := series("capacity_quota_used_ratio").by("namespace, resourcequota")
	fullestNow := (series("capacity_quota_used_ratio") + " @ end()").by("namespace, resourcequota")
	return graph{
		caption: caption{
			"The ten fullest quotas",
			"The fullest limit of each, for those that are fullest now.",
			noQuotas,
		},
		unit:   percent,
		coarse: true,
		curves: []curve{{"{{namespace}}/{{resourcequota}}", spent + " and topk(10, " + fullestNow + ")"}},
	}
}
