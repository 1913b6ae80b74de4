package main

const (
	noClasses = "No classes: name some pod sizes in the exporter's config"
	noQuotas  = "No ResourceQuota, or they cannot be read: see Status"
)

func headroomBoard() board {
	return board{
		uid: headroomUID, title: "Headroom", since: "24h",
		about:     "Whether another pod can start: classes, the largest request that fits, stranded capacity, quotas and idle workloads.",
		variables: exporterVariables(anyOf("resource_pool", "Resource pool", series("capacity_class_fits"))),
		lines: append([]line{
			statusLine(),
			{heading: "Classes: how many more can start", height: 9, panels: []panel{classesTable()}},
			{height: 8, panels: []panel{classesGraph()}},
			{heading: "Node pools: is the free room usable", height: 9, panels: []panel{usableTable()}},
			{height: 8, panels: []panel{largestGraph(cpu), largestGraph(memory)}},
			{heading: "Quotas", height: 9, panels: []panel{sized{16, quotasTable()}, enforcementTable()}},
			{height: 8, panels: []panel{quotasGraph()}},
		}, idleLines()...),
	}
}

func resourcePoolColumn() column { return column{title: "Resource pool", label: "resource_pool"} }

const classKeys = "resource_pool, class"

func classSeries(suffix string, matchers ...string) selector {
	return series("capacity_class_"+suffix, append([]string{inResourcePools}, matchers...)...)
}

func classesTable() table {
	classes := rows(classSeries("limited_by").by(classKeys + ", limit"))
	// A number, unlike a label, keeps the row whole while two replicas disagree.
	canGrow := firstOf(
		constant(2, classSeries("info", is("autoscaled", "true")).by(classKeys)),
		constant(1, classSeries("info", is("autoscaled", "unknown")).by(classKeys)),
		constant(0, classSeries("info").by(classKeys)))
	return table{
		caption{
			"Classes",
			"How many more pods of each class can start now, each class taken alone, and how many without the node that takes most of them. Can grow is whether an autoscaler could add a node that would help.",
			noClasses,
		},
		[]column{
			resourcePoolColumn(), {title: "Class", label: "class"},
			{title: "Fit now", query: classes.read(classKeys, classSeries("fits")), unit: number, scale: below(1, bad), order: ascending},
			{title: "Limited by", label: "limit"},
			{title: "Less a node", query: classes.read(classKeys, classSeries("fits_after_node_loss")), unit: number, scale: below(1, warning)},
			{title: "Can grow", query: classes.lookUp(classKeys, canGrow), unit: number, words: []wording{{"0", "no", ""}, {"1", "unknown", ""}, {"2", "yes", ""}}},
			{title: "CPU each", query: classes.read(classKeys, classSeries("requested", cpu.matcher)), unit: cpu.unit},
			{title: "Memory each", query: classes.read(classKeys, classSeries("requested", memory.matcher)), unit: memory.unit},
		},
	}
}

func classesGraph() graph {
	return graph{
		caption: caption{"How many more fit", "At 0, the next pod of that class waits or is refused.", noClasses},
		unit:    number, curves: []curve{{"{{resource_pool}}/{{class}}", classSeries("fits").by(classKeys)}},
	}
}

const aboutLargest = "The most that one new pod could get on a single schedulable node, taints aside. CPU's and memory's may be on different nodes."

func usableTable() table {
	columns := []column{poolColumn().sorted()}
	for _, r := range []resource{cpu, memory} {
		columns = append(columns,
			column{title: r.title + " free", query: poolSeries("free", r.matcher).by("pool"), unit: r.unit},
			column{title: r.title + " stranded", query: poolSeries("stranded", r.matcher).by("pool"), unit: r.unit},
			column{title: r.title + " for one pod", query: poolSeries("largest_request", r.matcher).by("pool"), unit: r.unit})
	}
	return table{
		caption{"Free, stranded and in one piece", "Stranded is the part of free that lies on nodes where another resource ran out. For one pod: " + aboutLargest, noExporter},
		append(columns, column{title: "Devices for one pod", query: poolSeries("largest_request", otherResources, is("unit", "integer")).by("pool"), unit: number}),
	}
}

func largestGraph(r resource) graph {
	return graph{
		caption: caption{"Largest " + r.inSentence() + " request that fits", aboutLargest, noExporter},
		unit:    r.unit, curves: []curve{{"{{pool}}", poolSeries("largest_request", r.matcher).by("pool")}},
	}
}

const quotaKeys = "namespace, resourcequota, resource"

func quotasTable() table {
	spent := series("capacity_quota_used_ratio").by(quotaKeys)
	fullest := rowsOf(quotaKeys, highest(50, spent))
	amount := func(title, suffix string, u unit, matcher string) column {
		return column{title: title, query: fullest.read(quotaKeys, series("capacity_quota_"+suffix, matcher)), unit: u}
	}
	return table{
		caption{"Fullest quotas", "The 50 fullest limits among all the cluster's ResourceQuotas. Used and Hard are in cores or a count. A limit of 0 forbids a resource, and is left out.", noQuotas},
		[]column{
			{title: "Namespace", label: "namespace"}, {title: "Quota", label: "resourcequota"}, {title: "Resource", label: "resource"},
			{title: "Spent", query: fullest.lookUp(quotaKeys, spent), unit: percent, scale: scale{plain, []step{{0.9, warning}, {1, bad}}}, order: descending},
			amount("Used", "used", reading, `unit!="byte"`), amount("Hard", "hard", reading, `unit!="byte"`),
			amount("Bytes used", "used", binaryBytes, is("unit", "byte")), amount("Bytes hard", "hard", binaryBytes, is("unit", "byte")),
		},
	}
}

func enforcementTable() table {
	return table{
		caption{
			"Resource pools' quotas",
			"Whether the cluster has each resource pool's ResourceQuota, with the configured amounts. If not, apply the output of capacity-exporter quotas.",
			"No resource pool has a quota",
		},
		[]column{resourcePoolColumn(), {
			title: "Enforced", query: series("capacity_resource_pool_quota_enforced", inResourcePools).by("resource_pool"),
			unit: number, scale: below(1, bad), words: []wording{{"0", "no", bad}, {"1", "yes", good}}, order: ascending,
		}},
	}
}

func quotasGraph() graph {
	return graph{
		caption: caption{"Quota spent", "The fullest limit of each quota; at each moment, the ten highest.", noQuotas},
		unit:    percent, curves: []curve{{"{{namespace}}/{{resourcequota}}", "topk(10, " + series("capacity_quota_used_ratio").by("namespace, resourcequota") + ")"}},
	}
}
