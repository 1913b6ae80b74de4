package main

import "fmt"

const (
	noObserver = "Nothing from capacity-observer: it is opt-in"
	notRunning = "No observer"
	noTicks    = "No tick in this range"
)

func observerBoard() board {
	return board{
		uid: observerUID, title: "Observer", since: "1h",
		about: "Whether capacity-observer keeps its ObservabilityIndicants fresh.",
		variables: []variable{
			datasourceVariable(), clusterVariable("capacity_observer_leader"),
			anyOf("namespace", "Namespace", observerSeries("indicant_ready")),
		},
		lines: []line{
			evenly(3, observerStats()...),
			across(8, wide(16, indicantsTable()), wide(8, pluginsTable())),
			evenly(8, observerGraphs()...),
		},
		sections: []section{{"Readings", []line{evenly(9, readingsTable())}}},
	}
}

func observerSeries(suffix string, matchers ...string) selector {
	return series("capacity_observer_"+suffix, matchers...)
}

// observerRate adds replicas up: unlike the exporter's, each counts only its own work.
func observerRate(suffix, labels string) string {
	return sumBy(labels, "rate("+string(observerSeries(suffix))+duringStep+")")
}

const indicantKeys = "namespace, indicant"

func readyIndicants() selector { return observerSeries("indicant_ready", inNamespaces) }

func observerStats() []panel {
	leader := observerSeries("leader").by("")
	indicants := func(ready int) string {
		return firstOf(
			count(fmt.Sprintf("%s == %d", readyIndicants().leastBy(indicantKeys), ready)),
			"0 * ("+leader+" == 1)",
		)
	}
	inRange := func(s selector) string { return "sum(increase(" + string(s) + "[$__range]))" }
	return []panel{
		stat{
			caption: caption{"Leader", "Whether a replica holds the Lease. Only the leader fetches.", notRunning},
			query:   leader, unit: number, words: []wording{{"0", "none", bad}, {"1", "elected", good}},
		},
		stat{
			caption: caption{"Ready", "Indicants whose last tick fetched and stored every metric.", "No leader"},
			query:   indicants(1), unit: number,
		},
		stat{
			caption: caption{
				"Not ready",
				"Indicants whose history is growing old. Their readers do not notice.",
				"No leader",
			},
			query: indicants(0),
			unit:  number,
			scale: scale{good, []step{{1, bad}}},
		},
		stat{
			caption: caption{
				"Missed ticks",
				"Ticks skipped in the time range, for the one before ran too long.",
				notRunning,
			},
			query: inRange(observerSeries("missed_ticks_total")),
			unit:  number,
			scale: from(1, warning),
		},
		stat{
			caption: caption{
				"Failed writes",
				"Writes of a status that failed in the time range. The log says why.",
				notRunning,
			},
			query: inRange(observerSeries("status_writes_total", is("result", "error"))),
			unit:  number,
			scale: from(1, warning),
		},
	}
}

func indicantsTable() table {
	lastReady := observerSeries("indicant_last_success_timestamp_seconds", inNamespaces).by(indicantKeys)
	ready := readyIndicants().leastBy(indicantKeys)
	return table{
		caption{
			"Indicants",
			"kubectl get obi -o wide gives the message behind a reason.",
			"No indicant is being served",
		},
		rows{indicantKeys, "-" + readyIndicants().leastBy(indicantKeys+", source, reason"), "not ready"},
		[]column{
			namespaceColumn(), {title: "Indicant", label: "indicant"}, {title: "Source", label: "source"},
			yesOrNoColumn("Ready", ready, "yes", "no").exactly(70), {title: "Reason", label: "reason", width: 170},
			{title: "Since last ready", query: orUnknown(since(lastReady), ready), unit: seconds, blank: "not yet"},
		},
	}
}

func pluginsTable() table {
	up := observerSeries("plugin_up").leastBy("endpoint")
	return table{
		caption{"Plugins", "Whether each socket answered its last probe, in every replica.", noObserver},
		rows{"endpoint", "-" + up, "down"},
		[]column{{title: "Socket", label: "endpoint"}, yesOrNoColumn("State", up, "up", "down").exactly(70)},
	}
}

func observerGraphs() []panel {
	slowest := func(histogram, labels string) string {
		return "histogram_quantile(0.99, " + observerRate(histogram+"_bucket", labels) + ")"
	}
	return []panel{
		graph{
			caption: caption{
				"Fetches", "Fetches of one metric, by source and outcome. Any outcome but Fetched is a fault.", noTicks,
			},
			unit: perSecond, stacked: true,
			curves: []curve{{"{{source}}: {{reason}}", observerRate("fetches_total", "source, reason")}},
		},
		graph{
			caption: caption{
				"Time taken, 99th percentile",
				"A tick runs from when it was due until its status is stored. " +
					"One that outlasts its interval makes the next be missed.",
				noTicks,
			},
			unit: seconds,
			curves: []curve{
				{"whole tick", slowest("tick_duration_seconds", "le")},
				{"fetch from {{source}}", slowest("fetch_duration_seconds", "source, le")},
			},
		},
		graph{
			caption: caption{
				"Status writes", "Each tick is one write to the API server, so this must stay under --kube-api.qps.",
				noObserver,
			},
			unit: perSecond, stacked: true, colors: []coloring{{"success", blue}, {"error", bad}},
			curves: []curve{{"{{result}}", observerRate("status_writes_total", "result")}},
		},
	}
}

func readingsTable() table {
	const keys = indicantKeys + ", metric, target, unit"
	const bytes = `"(?i)b|bytes?"`
	value := func(matchers ...string) string {
		return observerSeries("value", append(matchers, inNamespaces)...).by(keys)
	}
	return table{
		caption{
			"Newest records", "The last number stored for each metric, in the indicant's own unit.",
			"No fetch is giving a number",
		},
		rows{keys, value(), "largest"},
		[]column{
			namespaceColumn(), {title: "Indicant", label: "indicant"}, {title: "Metric", label: "metric"},
			{title: "Target", label: "target", width: 300},
			{title: "Bytes", query: value("unit=~" + bytes), unit: binaryBytes},
			{title: "Number", query: value("unit!~" + bytes), unit: reading, width: 150},
			{title: "Unit", label: "unit"},
		},
	}
}
