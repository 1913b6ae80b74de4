package main

import "fmt"

// Why a panel is empty.
const (
	noExporter    = "No data: see Status"
	noUsage       = "No usage: is metrics-server running?"
	noNodeSeries  = "No node series: see Status, or --no-collector.node"
	noSuchNode    = "No series: the node is gone, or see Status, or --no-collector.node"
	noNodeReading = "No usage: metrics-server has none for this node"
	noNodeUsage   = "No usage: is metrics-server running, and --collector.node on?"
)

// statusLine heads each of the exporter's boards. It marks the example cluster, and names the sources that are down.
func statusLine() line {
	up := series("capacity_exporter_source_up")
	example := withLabel("note", "Example cluster: these figures are made up", series("capacity_exporter_example").by(""))
	down := fmt.Sprintf(`label_replace(%s, "note", "Cannot read $1", "source", "(.*)")`, constant(2, up.by("source")+" == 0"))
	fine := withLabel("note", "Every source is being read", up.zero())
	const nothing = "Nothing from capacity-exporter: check the data source, the cluster, and that Prometheus scrapes it"
	return line{height: 3, panels: []panel{stat{
		caption: caption{
			"Status",
			"Whether the exporter can read its sources. node_metrics and pod_metrics come from metrics-server: without them there is no usage, and the rest still works.",
			nothing,
		},
		query:  fmt.Sprintf("%s or %s or on () %s or on () %s", example, down, fine, withLabel("note", nothing, "vector(2)")),
		legend: "{{note}}", unit: number, scale: scale{good, []step{{1, notable}, {2, warning}}},
	}}}
}
