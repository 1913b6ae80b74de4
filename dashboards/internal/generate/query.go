package main

import (
	"fmt"
	"strings"
)

const (
	ofAllocatable = `basis="allocatable"`
	ofCapacity    = `basis="capacity"`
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

// peakBy is the highest sample in the dashboard's time range.
func (s selector) peakBy(labels string) string {
	return maxBy(labels, "max_over_time("+string(s)+"[$__range])")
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

func count(query string) string { return "count(" + query + ")" }

// firstOf is, for each set of labels, the first query that has it.
func firstOf(queries ...string) string { return strings.Join(queries, " or ") }

// constant gives a query's series one value.
func constant(value int, query string) string { return fmt.Sprintf("0 * (%s) + %d", query, value) }

func withLabel(label, value, query string) string {
	return fmt.Sprintf(`label_replace(%s, %q, %q, "", "")`, query, label, value)
}

// highest is like topk, but keeps ties, so that every column of a table picks the same rows.
func highest(n int, query string) string {
	return fmt.Sprintf("(%[2]s) >= scalar(min(topk(%[1]d, %[2]s)))", n, query)
}

// since is the age of a timestamp.
func since(timestamp string) string { return "clamp_min(time() - " + timestamp + ", 0)" }

// rows is a table's rows, as series of the value 1.
type rows string

func rowsOf(labels, query string) rows { return rows("group by (" + labels + ") (" + query + ")") }

// lookUp gives each row the value that has the same keys. Every column so has
// the row's labels exactly, which is what Grafana merges them on.
func (r rows) lookUp(keys, value string) string {
	return fmt.Sprintf("(%s) * on (%s) group_right () %s", value, keys, r)
}

// orNaN keeps a column from being empty. An empty one has no labels, and Grafana then merges by comparing every row with every other.
func (r rows) orNaN(column string) string { return fmt.Sprintf("%s or NaN * %s", column, r) }

// read is lookUp for a plain metric.
func (r rows) read(keys string, s selector) string { return r.lookUp(keys, s.by(keys)) }
