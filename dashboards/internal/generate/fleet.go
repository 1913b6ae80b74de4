package main

import (
	"fmt"
	"strings"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/check/threshold"
)

// fleetSeries picks series of every cluster.
func fleetSeries(suffix string, matchers ...string) selector {
	return selector("capacity_" + suffix + "{" + strings.Join(matchers, ", ") + "}")
}

// eachCluster names the series that have no cluster label, so that they get a row too.
func eachCluster(query string) string {
	return fmt.Sprintf(`label_replace(%s, "cluster", "(no cluster label)", "cluster", "")`, query)
}

// lastBy reaches back over the whole time range, and so finds a cluster that has stopped reporting.
func (s selector) lastBy(labels string) string {
	return maxBy(labels, "last_over_time("+string(s)+"[$__range])")
}

func fleetBoard() board {
	all := fleetStates()
	gravest := all.query()
	howMany := func(title, about string, least, most int, color string) stat {
		within := fmt.Sprintf("(%s) >= %d <= %d", gravest, least, most)
		return stat{
			caption: caption{title, about, noData}, unit: number, scale: from(1, color),
			query: firstOf(count(within), "0 * "+count(gravest)),
		}
	}
	last := len(all) - 1
	return board{
		uid: fleetUID, title: "Fleet", since: "168h",
		about:     "Which clusters need someone, worst first.",
		variables: []variable{datasourceVariable()},
		lines: []line{
			evenly(3,
				howMany("Clusters", "Those that have reported in this time range.", 0, last, plain),
				howMany("Critical", "Clusters in which a node is under memory pressure.", last, last, bad),
				howMany("Not reporting", "Clusters whose exporter is not scraped, or cannot read nodes or pods.",
					last-2, last-1, warning),
				howMany("With a warning", "Clusters whose worst finding is a warning.", 1, last-3, warning)),
			evenly(19, fleetTable(all)),
		},
	}
}

const byPool, byResource = "cluster, pool", "cluster, pool, resource"

// poolsThatCanFill has each pool's nodes, the pools that are in service and not made of one-pod nodes, and the share
// of each of their resources that new pods cannot have.
func poolsThatCanFill() (nodes, canFill, taken string) {
	nodes = sumBy(byPool, fleetSeries("pool_nodes").by(byPool+", state"))
	slots := fleetSeries("pool_allocatable", is("resource", "pods")).by(byPool)
	canFill = fmt.Sprintf("%s > 0 unless %s <= %s",
		fleetSeries("pool_nodes", is("state", "schedulable")).by(byPool), slots, nodes)
	free := share(fleetSeries("pool_free", mainResources).leastBy(byResource),
		fleetSeries("pool_allocatable", mainResources).by(byResource))
	return nodes, canFill, fmt.Sprintf("(1 - %s and on (%s) (%s))", free, byPool, canFill)
}

// fleetStates is the findings of check that the series show, from the least grave to the gravest.
func fleetStates() states {
	anyIn := func(query string) string { return maxBy("cluster", query) }
	exporter := fleetSeries("exporter_build_info")
	reporting, seen := exporter.by("cluster"), exporter.lastBy("cluster")

	nodes, canFill, taken := poolsThatCanFill()
	full := fmt.Sprintf("(%s > %g)", taken, threshold.NearlyFull)
	fixed := fleetSeries("pool_info", is("autoscaled", "false")).by(byPool)
	addable := fleetSeries("pool_addable_nodes").leastBy(byPool)
	addsFew := fmt.Sprintf("%[1]s <= %[2]d or 1 + %[1]s / %[3]s <= %[4]g",
		addable, threshold.FewNodes, nodes, threshold.LittleGrowth)
	growth := share(fleetSeries("pool_ceiling").leastBy(byResource), fleetSeries("pool_capacity").by(byResource))
	nearCeiling := fmt.Sprintf("%[1]s and on (%[2]s) (%[3]s) or %[1]s and %[4]s <= %[5]g",
		full, byPool, addsFew, growth, threshold.LittleGrowth)
	cannotLose := fmt.Sprintf("(%s > 1 or %s > 0) and (%s) and %s and %s > %d",
		fleetSeries("pool_node_loss_ratio", mainResources).by(byPool),
		fleetSeries("pool_node_loss_unplaced_pods", mainResources).by(byPool),
		canFill, fixed, nodes, threshold.SmallPool)

	oldest := fleetSeries("pending_oldest_timestamp_seconds", is("reason", "unschedulable")).leastBy("cluster")
	quotas := fleetSeries("quota_used_ratio", fmt.Sprintf("resource=~%q", threshold.QuotaKeys)).by("cluster")
	inService := fleetSeries("node_schedulable", notVirtual).by("cluster, node") + " == 1"
	danger := func(matchers ...string) string {
		return anyIn(fleetSeries("node_danger", matchers...).by("cluster, node") + " and " + inService)
	}
	return states{
		{"Fine", good, reporting},
		{"A pool has no room to lose a node", warning, anyIn(cannotLose)},
		{"A pool is nearly full", warning, anyIn(fmt.Sprintf("%s and on (%s) %s", full, byPool, fixed))},
		{"A pool is near its ceiling", warning, anyIn(nearCeiling)},
		{"A quota is nearly spent", warning, fmt.Sprintf("%s > %g", quotas, threshold.NearlyFull)},
		{"Pods find no node", warning, fmt.Sprintf("time() - %s > %g", oldest, threshold.LongWait.Seconds())},
		{"A node is evicting pods, or close to it", warning, danger()},
		{"The exporter cannot read the cluster", warning,
			anyIn(fleetSeries("exporter_source_up", `source=~"nodes|pods"`).by("cluster, source") + " == 0")},
		{"Stopped reporting", warning, seen + " unless " + reporting},
		{"A node is under memory pressure", bad, danger(is("cause", "memory_pressure"))},
	}
}

func fleetTable(all states) table {
	read := func(source string) string {
		return "0 * (" + fleetSeries("exporter_source_up", is("source", source)).by("cluster") + " == 1)"
	}
	requested := func(r resource) column {
		total := func(suffix string) string {
			return sumBy("cluster", fleetSeries(suffix, r.matcher).by("cluster, pool"))
		}
		return column{
			title: r.title + " requested", query: share(total("pool_requested"), total("pool_allocatable")),
			unit: percent, scale: requestedScale, bar: true, width: 150,
		}
	}
	counted := func(title, query string, width float64) column {
		return column{title: title, query: query, unit: number, scale: from(1, warning), width: width}
	}
	_, _, taken := poolsThatCanFill()
	waiting := fleetSeries("pending_pods", is("reason", "unschedulable")).by("cluster, namespace")
	lastRead := fleetSeries("exporter_source_last_success_timestamp_seconds", is("source", "nodes")).lastBy("cluster")
	columns := []column{
		{title: "Cluster", label: "cluster", links: []dashboard.DashboardLink{newLink("Its pools", clusterUID,
			"${datasource:queryparam}", "var-cluster=${__value.raw:percentencode}")}},
		stateColumn("Worst finding", all).exactly(290),
		{
			title: "Nodes", query: sumBy("cluster", fleetSeries("pool_nodes").by("cluster, pool, state")),
			unit: number, width: 70,
		},
		counted("At risk", firstOf(countBy("cluster", fleetSeries("node_danger").by("cluster, node")),
			"0 * "+fleetSeries("node_eviction_headroom").by("cluster")), 70),
		counted("Unschedulable", firstOf(sumBy("cluster", waiting), read("pods")), 120),
		{
			title: "Fullest pool", unit: percent, scale: requestedScale, bar: true, width: 150,
			query: maxBy("cluster", taken),
		},
		requested(cpu), requested(memory),
		{title: "Last read", query: since(lastRead), unit: seconds, scale: from(600, warning), width: 90},
	}
	for i := range columns[1:] {
		columns[i+1].query = eachCluster(columns[i+1].query)
	}
	return table{
		caption{
			"Every cluster",
			"The worst finding is the one that capacity-exporter check would list first, of those that the series " +
				"show. Only check knows of budgets, zones and the peak. At risk is the nodes that evict pods, or are " +
				"close to it. A cluster that stops reporting stays for as long as the time range. " +
				"Click one for its pools.",
			"No data: no capacity-exporter has reported to this data source in this time range",
		},
		rows{"cluster", eachCluster(all.query()), "worst"},
		columns,
	}
}
