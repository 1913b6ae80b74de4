package main

import "fmt"

// holder is what pods are summed by: their namespace or their team.
type holder struct {
	label, title string
	// absent says why there are no series.
	absent string
}

func (h holder) lines() []line {
	return []line{across(12, wide(16, h.wasteTable()), wide(8, h.costTable()))}
}

// onPools has a series for each holder on each pool.
func (h holder) onPools(suffix string, matchers ...string) string {
	return series("capacity_"+h.label+"_"+suffix, append(matchers, inPools)...).by(h.label + ", pool")
}

func (h holder) held(m measure, r resource) string { return h.onPools(m.name, notVirtual, r.matcher) }

// unused is absent where usage is unknown, so that a pod with no reading does not pass for waste.
func (h holder) unused(r resource) string {
	return sumBy(h.label, fmt.Sprintf("clamp_min(%s - %s, 0)", h.held(requested, r), h.held(usage, r)))
}

func (h holder) wasteTable() table {
	requests := func(r resource) string { return sumBy(h.label, h.held(requested, r)) }
	ofAllRequests := func(amount string, r resource) string {
		return fmt.Sprintf("%s / on () group_left () (%s > 0)", amount, sum(h.held(requested, r)))
	}
	columns := []column{{title: h.title, label: h.label, width: 150}}
	for _, r := range []resource{cpu, memory} {
		measured := sumBy(h.label, h.held(requested, r)+" and "+h.held(usage, r))
		// A holder that requests nothing has no share, though its usage is known.
		used := usedColumn(r, share(sumBy(h.label, h.held(usage, r)), measured), requests(r)+" > 0")
		columns = append(columns,
			column{title: requested.of(r), query: requests(r), unit: r.unit, width: 145}, used,
			column{title: r.title + " unused", query: h.unused(r), unit: r.unit})
	}
	// Those with no reading come last, by the size of their requests.
	rank := firstOf(
		higherOf(h.label, ofAllRequests(h.unused(cpu), cpu), ofAllRequests(h.unused(memory), memory)),
		fmt.Sprintf("-1 / (1 + %s)", requests(cpu)))
	return table{
		caption{
			h.title + "s, requested against used",
			"Used is usage over requests, and Unused their difference now, both on the pools where four in five " +
				"running pods reported. capacity-exporter rightsize looks at the peaks, and says what to request.",
			h.absent,
		},
		rows{h.label, rank, "most unused"},
		columns,
	}
}

func (h holder) costTable() table {
	cost := monthly(sumBy(h.label, h.onPools("cost_per_hour")))
	pods := h.onPools(requested.name, slots.matcher)
	onUnpriced := countBy(h.label, fmt.Sprintf("%s and on (pool) %s > 0", pods, unpricedByPool()))
	return table{
		caption{
			h.title + " costs",
			"What its requests cost a month, whatever it uses. At least means that it has pods on a pool with " +
				"unpriced nodes. What is reserved or unrequested is nobody's.",
			fmt.Sprintf("No prices, or no %s series", h.label),
		},
		rows{h.label, firstOf(cost, constant(-1, onUnpriced)), "dearest"},
		[]column{
			{title: h.title, label: h.label, width: 170},
			stateColumn("It is", states{
				{"no price", warning, onUnpriced},
				{"exactly", grey, cost},
				{"at least", warning, onUnpriced + " and " + cost},
			}).exactly(80),
			{title: "A month", query: cost, unit: money, scale: scale{base: blue}, bar: true},
		},
	}
}
