package main

import (
	"fmt"
	"strconv"
)

const forecastHorizonDays = 365

// daysUntilFull follows requests rather than their ratio, so that adding nodes does not read as falling demand.
// It compares each moment with the same time a day before: a fitted line would take half of a daily cycle for a trend.
func daysUntilFull(r resource) string {
	free, requests := poolSeries("free", r.matcher).by("pool"), poolSeries("requested", r.matcher)
	inADay := requests.by("pool") + " - " + (requests + " offset 1d").by("pool")
	// With just a day of history, none of the subquery's steps has a day before it yet.
	dailyGrowth := fmt.Sprintf("(avg_over_time((%[1]s)[7d:15m]) or %[1]s)", inADay)
	return firstOf(
		free+" == 0 and "+poolSeries("allocatable", r.matcher).by("pool")+" > 0",
		fmt.Sprintf("clamp_max(%s / (%s > 0), %d)", free, dailyGrowth, forecastHorizonDays),
		constant(forecastHorizonDays, dailyGrowth+" and "+free+" > 0"))
}

func forecastTable() table {
	columns := []column{poolColumn().sorted()}
	for _, r := range []resource{cpu, memory, slots} {
		columns = append(columns, column{
			title: r.title, query: daysUntilFull(r), unit: days, scale: scale{bad, []step{{3, warning}, {14, plain}}},
			words: []wording{{"0", "full", bad}, {strconv.Itoa(forecastHorizonDays), "over a year", plain}},
		})
	}
	return table{
		caption{
			"Days until full",
			"What is free now, over the average daily growth of requests in the last week. A dash means less than a day of history. It assumes that no node is added, so it means little for an autoscaled pool.",
			"A forecast needs a day of history",
		},
		columns,
	}
}

func peakTable() table {
	columns := []column{poolColumn().sorted()}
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
