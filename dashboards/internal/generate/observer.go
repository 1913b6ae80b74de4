package main

import "fmt"

const (
	noObserver  = "Nothing from capacity-observer: it is opt-in"
	noIndicants = "No indicant is being served"
	noTicks     = "No tick in this range"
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
			{height: 4, panels: observerStats()},
			{height: 9, panels: []panel{sized{16, indicantsTable()}, pluginsTable()}},
			{heading: "Work", height: 8, panels: observerGraphs()},
			{heading: "Readings", height: 9, panels: []panel{readingsTable()}},
		},
	}
}

func observerSeries(suffix string, matchers ...string) selector {
	return series("capacity_observer_"+suffix, matchers...)
}

// observerRate adds replicas up: unlike the exporter's, each counts only its own work.
func observerRate(suffix, labels string) string {
	return fmt.Sprintf("sum by (%s) (rate(%s[$__rate_interval]))", labels, observerSeries(suffix))
}

func observerStats() []panel {
	leader := observerSeries("leader")
	indicants := func(ready int) string {
		return firstOf(count(fmt.Sprintf("%s == %d", observerSeries("indicant_ready", inNamespaces).by("namespace, indicant"), ready)), "0 * ("+leader.by("")+" == 1)")
	}
	inRange := func(s selector) string { return "sum(increase(" + string(s) + "[$__range]))" }
	return []panel{
		stat{
			caption: caption{"Leader", "Whether a replica holds the Lease. Only the leader fetches.", noObserver},
			query:   leader.by(""), unit: number, words: []wording{{"0", "none", bad}, {"1", "elected", good}},
		},
		stat{caption: caption{"Ready", "Indicants whose last tick fetched and stored every metric.", "No leader"}, query: indicants(1), unit: number},
		stat{
			caption: caption{"Not ready", "Indicants whose history is growing old. Their readers do not notice.", "No leader"},
			query:   indicants(0), unit: number, scale: scale{good, []step{{1, bad}}},
		},
		stat{
			caption: caption{"Missed ticks", "Ticks skipped in the time range, because the one before ran too long.", noObserver},
			query:   inRange(observerSeries("missed_ticks_total")), unit: number, scale: from(1, warning),
		},
		stat{
			caption: caption{"Failed writes", "Writes of a status that failed in the time range. The observer's log says why.", noObserver},
			query:   inRange(observerSeries("status_writes_total", is("result", "error"))), unit: number, scale: from(1, warning),
		},
	}
}

func indicantsTable() table {
	const keys = "namespace, indicant"
	ready := observerSeries("indicant_ready", inNamespaces).by(keys + ", source, reason")
	return table{
		caption{"Indicants", "Those that are not ready come first. kubectl get obi -o wide gives the message behind a reason.", noIndicants},
		[]column{
			{title: "Namespace", label: "namespace"}, {title: "Indicant", label: "indicant"}, {title: "Source", label: "source"},
			{title: "Ready", query: ready, unit: number, scale: below(1, bad), words: []wording{{"0", "no", bad}, {"1", "yes", good}}, order: ascending},
			{title: "Reason", label: "reason"},
			{
				title: "Since last ready", unit: seconds, blank: "not yet",
				query: rowsOf(keys+", source, reason", ready).lookUp(keys, since(observerSeries("indicant_last_success_timestamp_seconds", inNamespaces).by(keys))),
			},
		},
	}
}

func pluginsTable() table {
	return table{
		caption{"Plugins", "Whether each socket answered its last probe, in every replica.", noObserver},
		[]column{
			{title: "Socket", label: "endpoint"},
			{
				title: "State", query: fmt.Sprintf("min by (endpoint) (%s)", observerSeries("plugin_up")), unit: number,
				scale: below(1, bad), words: []wording{{"0", "down", bad}, {"1", "up", good}}, order: ascending,
			},
		},
	}
}

func observerGraphs() []panel {
	slowest := func(histogram, labels string) string {
		return "histogram_quantile(0.99, " + observerRate(histogram+"_bucket", labels) + ")"
	}
	return []panel{
		graph{
			caption: caption{"Fetches", "Fetches of one metric, by source and outcome. Any outcome but Fetched is a fault.", noTicks},
			unit:    perSecond, curves: []curve{{"{{source}}: {{reason}}", observerRate("fetches_total", "source, reason")}},
		},
		graph{
			caption: caption{"Time taken, 99th percentile", "A tick runs from when it was due until its status is stored. One that outlasts its interval makes the next be missed.", noTicks},
			unit:    seconds,
			curves:  []curve{{"whole tick", slowest("tick_duration_seconds", "le")}, {"fetch from {{source}}", slowest("fetch_duration_seconds", "source, le")}},
		},
		graph{
			caption: caption{"Status writes", "Each tick is one write to the API server, so this must stay under --kube-api.qps.", noObserver},
			unit:    perSecond, curves: []curve{{"{{result}}", observerRate("status_writes_total", "result")}},
		},
	}
}

func readingsTable() table {
	return table{
		caption{"Newest records", "The last number stored for each metric, in the indicant's own unit.", "No fetch is giving a number"},
		[]column{
			{title: "Namespace", label: "namespace"}, {title: "Indicant", label: "indicant", order: ascending}, {title: "Metric", label: "metric"}, {title: "Target", label: "target"},
			{title: "Record", query: observerSeries("value", inNamespaces).by("namespace, indicant, metric, target, unit"), unit: reading},
			{title: "Unit", label: "unit"},
		},
	}
}
