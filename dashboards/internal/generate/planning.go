package main

import (
	"fmt"
	"strconv"
)

const forecastHorizonDays = 365

// freeAtCeiling is what is free with every node that an autoscaler can still add. Those count as the pool's
// average node, but never for more than the ceiling leaves.
func freeAtCeiling(r resource) string {
	of := func(suffix string) string { return poolSeries(suffix, r.matcher).by("pool") }
	byNodes := share(poolSeries("addable_nodes").leastBy("pool"), nodesOfPools())
	byCeiling := withLabel("by", "ceiling", "clamp_min("+share(of("ceiling"), of("capacity"))+" - 1, 0)")
	growth := "min by (pool) (" + firstOf(byNodes, byCeiling) + ")"
	return "(" + firstOf(of("free")+" + "+of("allocatable")+" * "+growth, of("free")) + ")"
}

// daysUntilFull follows requests rather than their ratio, so that adding nodes does not read as falling demand.
// It compares each moment with the same time a day before: a fitted line would take half a daily cycle for a trend.
func daysUntilFull(r resource) string {
	free, requests := freeAtCeiling(r), poolSeries("requested", r.matcher)
	inADay := requests.by("pool") + " - " + (requests + " offset 1d").by("pool")
	// With just a day of history, none of the subquery's steps has a day before it yet.
	dailyGrowth := fmt.Sprintf("(avg_over_time((%[1]s)[7d:15m]) or %[1]s)", inADay)
	return firstOf(
		free+" == 0 and "+poolSeries("allocatable", r.matcher).by("pool")+" > 0",
		fmt.Sprintf("clamp_max(%s / (%s > 0), %d)", free, dailyGrowth, forecastHorizonDays),
		constant(forecastHorizonDays, dailyGrowth+" and "+free+" > 0"))
}

func forecastTable() table {
	columns := []column{poolColumn()}
	for _, r := range []resource{cpu, memory, slots} {
		columns = append(columns, column{
			title: r.title, query: orUnknown(daysUntilFull(r), poolSeries("allocatable", r.matcher).by("pool")+" > 0"),
			blank: "unknown", unit: days, scale: scale{bad, []step{{3, warning}, {14, plain}}},
			words: []wording{{"0", "full", bad}, {strconv.Itoa(forecastHorizonDays), "over a year", plain}},
		})
	}
	return table{
		caption{
			"Days until full",
			"What is free now, over the average daily growth of requests in the last week. It is unknown without " +
				"a day of history. It counts the nodes that an autoscaler can still add. For an autoscaled pool " +
				"with no known limit it counts none, and so means little.",
			noExporter,
		},
		fullestPools(),
		columns,
	}
}

// peakTable reads the machines' usage. The pods' is a lower bound, which leaves out whole nodes where few reported.
func peakTable() table {
	columns := []column{poolColumn()}
	for _, r := range []resource{cpu, memory} {
		peak := poolSeries("usage", r.matcher).peakBy("pool")
		requests := poolSeries("requested", r.matcher).peakBy("pool")
		columns = append(columns,
			column{title: r.title + " peak", query: orUnknown(peak, requests), unit: r.unit, blank: "unknown"},
			column{
				title: r.title + ", of requests", query: share(peak, requests),
				unit: percent, scale: usageScale, bar: true, width: 190,
			})
	}
	of := func(suffix string, matchers ...string) string {
		return poolSeries(suffix, append(matchers, memory.matcher)...).by("pool")
	}
	// Usage over its ratio is the size of the nodes that reported.
	measured := firstOf(share(share(of("usage"), of("usage_ratio", ofCapacity)), of("capacity")), "0 * "+of("capacity"))
	return table{
		caption{
			"Peak usage",
			"The highest usage of each pool's machines in the time range, the system included, and that over the " +
				"highest requests. A low share is room that smaller requests would free. Measured is how much of " +
				"the pool had a reading from metrics-server, on average: under 100%, the true peak may be higher.",
			noExporter,
		},
		fullestPools(),
		append(columns, column{
			title: "Measured", query: "avg_over_time((" + measured + ")[$__range:5m]) or " + measured,
			unit: percent, scale: below(0.99, warning),
		}),
	}
}
