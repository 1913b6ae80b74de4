package main

import (
	"fmt"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

const (
	noPrices      = "No prices"
	noPricesAtAll = "No prices: add them to the exporter's configuration"
)

// money has no symbol, for the currency is the user's. The line at the top names it.
var money = unit{"locale", 2}

func costBoard() board {
	namespaces := holder{
		label: "namespace", title: "Namespace",
		absent: "No namespace series: see the status at the top, or --no-collector.namespace",
	}
	teams := holder{label: "team", title: "Team", absent: "No teams: start the exporter with --team.label KEY"}
	return board{
		uid: costUID, title: "Waste and cost", since: "168h",
		about:     "What is requested but not used, whose it is, and where the money goes.",
		variables: exporterVariables(),
		lines: []line{
			evenly(1, status(), pricesBanner()),
			across(8, wasteTile(cpu, namespaces), wasteTile(memory, namespaces), costTile()),
			evenly(11, poolWasteTable()),
		},
		sections: []section{
			{"By namespace", namespaces.lines()},
			{"By team", teams.lines()},
			{"Over time", []line{evenly(9, usedGraph(cpu), usedGraph(memory), costGraph())}},
		},
	}
}

// part is somewhere that a machine goes, in the words of the cost series' part label.
type part struct{ name, title, color string }

var (
	reservedPart    = part{"reserved", "Reserved", purple}
	daemonSetsPart  = part{"daemonsets", "DaemonSets", teal}
	workloadsPart   = part{"workloads", "Workloads", blue}
	unrequestedPart = part{"unrequested", "Unrequested", grey}
)

func parts() []part { return []part{reservedPart, daemonSetsPart, workloadsPart, unrequestedPart} }

func (p part) bar(query string) bar { return bar{scale{base: p.color}, curve{p.title, query}} }

func (p part) monthlyByPool() string {
	return monthly(poolSeries("cost_per_hour", is("part", p.name)).by("pool"))
}

func monthly(perHour string) string { return fmt.Sprintf("%d * %s", amount.HoursPerMonth, perHour) }

func monthlyByPool() string {
	return monthly(sumBy("pool", poolSeries("cost_per_hour").by("pool, part")))
}

func unpricedByPool() string { return poolSeries("unpriced_nodes").by("pool") }

// pricesBanner names the currency, and says when the sums leave something out.
func pricesBanner() banner {
	prices := series("capacity_prices_info").by("currency")
	note := func(text, query string) string {
		return fmt.Sprintf(`label_replace(%s, "prices", %q, "currency", "(.*)")`, query, text)
	}
	partial := note("Costs are $1 per month, and leave out the unpriced nodes",
		fmt.Sprintf("%s and on () %s > 0", prices, unpricedByPool()))
	whole := note("Costs are $1 per month", "0 * "+prices)
	none := withLabel("prices", "No prices are configured, so only waste is shown", poolSeries("info").zero())
	return banner{
		"Prices come from the exporter's configuration. A cost is the present one, for a month of 730 hours.",
		curve{"{{prices}}", fmt.Sprintf("%s or on () %s or on () %s", partial, whole, none)},
		scale{grey, []step{{1, warning}}},
	}
}

const aboutUnused = "Unused is requests less present usage, for each namespace on each pool, where four in five " +
	"running pods reported. It is one moment: capacity-exporter rightsize looks at the peaks."

func wasteTile(r resource, namespaces holder) tile {
	of := func(suffix string, matchers ...string) string {
		return poolSeries(suffix, append(matchers, r.matcher)...).by("pool")
	}
	reserved := sum(of("reserved"))
	if r == memory {
		hugePages := firstOf(sum(of("reserved_part", is("part", "hugepages"))), "vector(0)")
		reserved = fmt.Sprintf("%s - (%s)", reserved, hugePages)
	}
	return tile{lines: []line{
		evenly(3,
			stat{
				caption: caption{requested.of(r), requested.about, noData},
				query:   sum(of("requested")), unit: r.unit,
			},
			stat{
				caption: caption{r.title + " unused", aboutUnused + " It needs the namespace series.", noReading},
				query:   sum(namespaces.unused(r)), unit: r.unit,
			}),
		evenly(5, bars{
			caption{
				"Where the " + r.inSentence() + " goes",
				"The chosen pools' capacity: what nodes hold back, what DaemonSets and all other pods request, " +
					"and what is left. Huge pages are in none of these.",
				noData,
			},
			r.unit,
			[]bar{
				reservedPart.bar(reserved),
				daemonSetsPart.bar(sum(of("daemonset_requested"))),
				workloadsPart.bar(sum(of("requested") + " - " + of("daemonset_requested"))),
				unrequestedPart.bar(sum(fmt.Sprintf("clamp_min(%s - %s, 0)", of("allocatable"), of("requested")))),
			},
		}),
	}}
}

func costTile() tile {
	split := bars{
		caption: caption{
			"Where the money goes",
			"A month of the priced nodes, split as their CPU, memory and GPUs are. Reserved is what the " +
				"provider's reservation costs. The four add up to the price.",
			noPrices,
		},
		unit: money,
	}
	for _, p := range parts() {
		split.bars = append(split.bars, p.bar(sum(p.monthlyByPool())))
	}
	return tile{lines: []line{
		evenly(3,
			stat{
				caption: caption{"Cost a month", "The price of the chosen pools' priced nodes.", noPrices},
				query:   sum(monthlyByPool()), unit: money,
			},
			stat{
				caption: caption{
					"Unpriced nodes",
					"They and their pods are in no cost. capacity-exporter explain NODE says why.", noPrices,
				},
				query: sum(unpricedByPool()), unit: number, scale: from(1, warning),
			}),
		evenly(5, split),
	}}
}

func usedColumn(r resource, ratio, rows string) column {
	return column{
		title: r.title + " used", query: orUnknown(ratio, rows),
		unit: percent, scale: usageScale, bar: true, blank: "unknown",
	}
}

func poolWasteTable() table {
	columns := []column{poolColumn()}
	for _, r := range []resource{cpu, memory} {
		requests := poolSeries("requested", r.matcher).by("pool")
		columns = append(columns,
			column{title: requested.of(r), query: requests, unit: r.unit, width: 145},
			usedColumn(r, poolSeries("request_usage_ratio", r.matcher).by("pool"), requests))
	}
	columns = append(columns, column{
		title: "Cost a month", query: orUnknown(monthlyByPool(), unpricedByPool()),
		unit: money, blank: "no price", width: 110,
	})
	for _, p := range parts() {
		columns = append(columns, column{title: p.title, query: p.monthlyByPool(), unit: money, width: 104})
	}
	// Without a price, a pool comes after those that have one, by the size of its requests.
	size := poolSeries("requested", cpu.matcher).by("pool")
	rank := firstOf(monthlyByPool(), fmt.Sprintf("-1 / (1 + %s)", size))
	return table{
		caption{
			"Pools",
			"Used is usage over requests, both of the pods that reported. With prices, the cost of a month and its " +
				"parts follow; they leave out the pool's Unpriced nodes. Pools are in order of cost, else of CPU.",
			noExporter,
		},
		rows{"pool", rank, "largest"},
		append(columns, column{
			title: "Unpriced", query: unpricedByPool(), unit: number, scale: from(1, warning), width: 82,
		}),
	}
}

func usedGraph(r resource) graph {
	return graph{
		caption: caption{
			r.title + " usage, of requests",
			"Each pool's usage over its requests, both of the pods that reported. Judge waste by the peaks.", noUsage,
		},
		unit: percent, curves: poolCurves(poolSeries("request_usage_ratio", r.matcher)),
	}
}

func costGraph() graph {
	g := graph{
		caption: caption{
			"Cost a month, by part",
			"What a month would have cost at each moment's nodes, requests and prices, unpriced nodes aside.",
			noPricesAtAll,
		},
		unit: money, stacked: true,
	}
	for _, p := range parts() {
		g.curves = append(g.curves, curve{p.title, sum(p.monthlyByPool())})
		g.colors = append(g.colors, coloring{p.title, p.color})
	}
	return g
}
