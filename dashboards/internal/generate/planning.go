package main

import (
	"fmt"
	"strconv"
)

const (
	forecastHorizonDays = 365
	// The trend is fitted to a week, in steps of 15 minutes. It needs 23 hours of them, so that
	// it sees a whole daily cycle, yet works where Prometheus keeps only a day.
	trendWindow   = "[7d:15m]"
	trendMinSteps = 23 * 4
)

// daysUntilFull follows requests rather than their ratio, so that adding nodes does not read as falling demand.
func daysUntilFull(r resource) string {
	free, history := poolSeries("free", r.matcher).by("pool"), poolSeries("requested", r.matcher).by("pool")+trendWindow
	forecast := firstOf(
		fmt.Sprintf("clamp_max(%s / (deriv(%s) > 0) / 86400, %d)", free, history, forecastHorizonDays),
		free+" == 0",
		constant(forecastHorizonDays, free))
	return fmt.Sprintf("(%s) and count_over_time(%s) >= %d", forecast, history, trendMinSteps)
}

func forecastTable() table {
	columns := []column{poolColumn().sorted(ascending)}
	for _, r := range []resource{cpu, memory, slots} {
		columns = append(columns, column{
			title: r.title, query: daysUntilFull(r), unit: days, scale: scale{bad, []step{{3, warning}, {14, plain}}},
			words: []wording{{"0", "full", bad}, {strconv.Itoa(forecastHorizonDays), "over a year", plain}},
		})
	}
	return table{
		caption{
			"Days until full",
			"What is free now, over the straight-line growth of requests in the last week, or in as little as a day. It assumes that no node is added, so it means little for an autoscaled pool.",
			"A forecast needs a day of history",
		},
		columns,
	}
}

func peakTable() table {
	columns := []column{poolColumn().sorted(ascending)}
	for _, r := range []resource{cpu, memory} {
		columns = append(columns,
			column{title: r.title + " peak", query: poolSeries("pod_usage", r.matcher).peakBy("pool"), unit: r.unit},
			column{title: r.title + " requested", query: poolSeries("requested", r.matcher).peakBy("pool"), unit: r.unit},
			column{title: r.title + " used", query: poolSeries("request_usage_ratio", r.matcher).peakBy("pool"), unit: percent, scale: overScale})
	}
	return table{
		caption{
			"Peak usage against requests",
			"The highest of each in the time range: the pods' usage, their requests, and the share of their requests that they used, counting only pods that reported. A low share is room that smaller requests would free. A dash means that metrics-server gave no usage.",
			noExporter,
		},
		columns,
	}
}
