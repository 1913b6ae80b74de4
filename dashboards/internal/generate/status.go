package main

import "fmt"

// Why a panel is empty. A stat has room for only a word or two.
const (
	noData       = "No data"
	noReading    = "No usage"
	noExporter   = "No data: see the status at the top"
	noUsage      = "No usage: is metrics-server running?"
	noNodeSeries = "No node series: see the status at the top, or --no-collector.node"
	noSuchNode   = "No series: the node is gone, or see the status at the top"
)

// status heads each of the exporter's boards. It marks the example cluster, and names the sources that are down.
func status() banner {
	up := series("capacity_exporter_source_up")
	example := withLabel("note", "Example cluster: these figures are made up",
		series("capacity_exporter_example").by(""))
	down := fmt.Sprintf(`label_replace(%s, "note", "Cannot read $1", "source", "(.*)")`,
		constant(2, up.by("source")+" == 0"))
	fine := withLabel("note", "Every source is being read", up.zero())
	nothing := withLabel("note",
		"Nothing from capacity-exporter: check the data source, the cluster, and that Prometheus scrapes it",
		"vector(2)")
	return banner{
		"Whether the exporter can read its sources. node_metrics and pod_metrics come from metrics-server: " +
			"without them there is no usage, and the rest still works.",
		curve{"{{note}}", fmt.Sprintf("%s or %s or on () %s or on () %s", example, down, fine, nothing)},
		// Not green: that the sources are read says nothing of the cluster's health.
		scale{grey, []step{{1, blue}, {2, warning}}},
	}
}
