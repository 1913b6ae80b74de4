package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	ofAllocatable = `basis="allocatable"`
	ofCapacity    = `basis="capacity"`

	// A virtual node's size is made up, so it is in no pool's series, and must stay out of sums and ranks.
	virtual    = `pool="virtual-kubelet"`
	notVirtual = `pool!="virtual-kubelet"`
)

// selector picks series of the chosen cluster. Each replica of the exporter, and each
// restart, has its own copy of them, so a query reads them through by, never directly.
type selector string

func series(metric string, matchers ...string) selector {
	return selector(metric + "{" + strings.Join(append([]string{inCluster}, matchers...), ", ") + "}")
}

func poolSeries(suffix string, matchers ...string) selector {
	return series("capacity_pool_"+suffix, append([]string{inPools}, matchers...)...)
}

func nodeSeries(suffix string, matchers ...string) selector {
	return series("capacity_node_"+suffix, append([]string{inPools}, matchers...)...)
}

// by keeps one series for each value of these labels.
func (s selector) by(labels string) string { return maxBy(labels, string(s)) }

// leastBy is by for room that is left, where the smaller of two replicas' figures is the careful one.
func (s selector) leastBy(labels string) string { return "min by (" + labels + ") (" + string(s) + ")" }

// peakBy is the highest sample in the dashboard's time range.
func (s selector) peakBy(labels string) string {
	return maxBy(labels, "max_over_time("+string(s)+"[$__range])")
}

// duringStep reaches back over a graph's step, so that what happened between two steps is not lost.
const duringStep = "[$__rate_interval]"

// duringStepBy is the highest sample since a graph's last step.
func (s selector) duringStepBy(labels string) string {
	return maxBy(labels, "max_over_time("+string(s)+duringStep+")")
}

// zero is 0 while the series exist. After "or", it tells none from unknown.
func (s selector) zero() string { return "0 * " + s.by("") }

func maxBy(labels, query string) string {
	if labels == "" {
		return "max(" + query + ")"
	}
	return "max by (" + labels + ") (" + query + ")"
}

func is(label, value string) string { return fmt.Sprintf("%s=%q", label, value) }

func sum(query string) string { return "sum(" + query + ")" }

func sumBy(labels, query string) string { return "sum by (" + labels + ") (" + query + ")" }

func countBy(labels, query string) string { return "count by (" + labels + ") (" + query + ")" }

// share is absent where the whole is 0.
func share(part, whole string) string { return fmt.Sprintf("(%s) / (%s > 0)", part, whole) }

func count(query string) string { return "count(" + query + ")" }

// firstOf is, for each set of labels, the first query that has it.
func firstOf(queries ...string) string { return strings.Join(queries, " or ") }

// union is firstOf for queries with no series in common. Prometheus goes over both sides of each "or" again,
// so halves are cheaper than a chain.
func union(queries ...string) string {
	if len(queries) == 1 {
		return queries[0]
	}
	half := len(queries) / 2
	return "(" + firstOf(union(queries[:half]...), union(queries[half:]...)) + ")"
}

// onePer keeps one series for each value of the keys, when replicas disagree about its other labels.
func onePer(keys, query string) string { return "topk by (" + keys + ") (1, " + query + ")" }

// orUnknown is NaN for the series of all that the query lacks. A column or bar with no series would not be drawn.
func orUnknown(query, all string) string { return fmt.Sprintf("%s or NaN * (%s)", query, all) }

// spread gives each of the rows the value that has the same keys, which are only some of the row's.
func spread(value, keys, rows string) string {
	return fmt.Sprintf("(%s) + on (%s) group_right () 0 * (%s)", value, keys, rows)
}

// constant gives a query's series one value.
func constant(value int, query string) string { return fmt.Sprintf("0 * (%s) + %d", query, value) }

func withLabel(label, value, query string) string {
	return fmt.Sprintf(`label_replace(%s, %q, %q, "", "")`, query, label, value)
}

// since is the age of a timestamp.
func since(timestamp string) string { return "clamp_min(time() - " + timestamp + ", 0)" }

// state is words that hold for the series of a query.
type state struct{ text, color, query string }

// states is shown as a number, its place in the list, that Grafana turns into words. Unlike a label, a number
// keeps a row whole while replicas disagree, sorts by gravity, and has its row sized by the words.
type states []state

// query gives each series the last state that holds for it.
func (all states) query() string {
	var queries []string
	for place, s := range slices.Backward(all) {
		queries = append(queries, constant(place, s.query))
	}
	return firstOf(queries...)
}

func (all states) words() []wording {
	var words []wording
	for place, s := range all {
		words = append(words, wording{strconv.Itoa(place), s.text, s.color})
	}
	return words
}

// higherOf is, for each value of the keys, the higher of two queries, or the one that has it.
func higherOf(keys, a, b string) string { return maxBy(keys, firstOf(a, withLabel("other", "yes", b))) }
