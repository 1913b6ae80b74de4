package text

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
	"github.com/capacity-exporter/capacity-exporter/internal/view/words"
)

// mostRows is how many nodes with room, and how many without, are listed unless all are asked for.
const mostRows = 25

func addNodes(d *terminal.Document, a *fit.Answer, options FitOptions) {
	var open, closed, unsuited []fit.NodeAnswer
	for _, node := range a.Nodes {
		switch {
		case node.Fits > 0:
			open = append(open, node)
		case isRuledOut(node) && !options.AllNodes:
			unsuited = append(unsuited, node)
		case len(node.BlockedBy) > 0:
			closed = append(closed, node)
		}
	}
	if len(open)+len(closed) == 0 {
		addUnsuitedNodes(d, unsuited, options)
		return
	}
	slices.SortStableFunc(open, func(a, b fit.NodeAnswer) int { return cmp.Compare(b.Fits, a.Fits) })
	// The nodes with the least in the way are the ones worth acting on.
	slices.SortStableFunc(closed, func(a, b fit.NodeAnswer) int {
		switch {
		case isRuledOut(a) == isRuledOut(b):
			return len(a.BlockedBy) - len(b.BlockedBy)
		case isRuledOut(a):
			return 1
		}
		return -1
	})

	table := terminal.Table{Wraps: true}
	count, why := "ROOM", "WHY NOT MORE"
	if a.Together {
		count = "PLACED"
	}
	if !slices.ContainsFunc(a.Nodes, func(node fit.NodeAnswer) bool { return whyNotMore(node) != "" }) {
		why = ""
	}
	table.BoldRow(terminal.Left("NODE"), terminal.Left("POOL"), terminal.Right(count), terminal.Left(why))
	var omitted []string
	for _, group := range [][]fit.NodeAnswer{open, closed} {
		if !options.AllNodes && len(group) > mostRows {
			group, omitted = group[:mostRows], append(omitted, omittedNodes(group[mostRows:]))
		}
		for _, node := range group {
			table.Row(
				terminal.Left(node.Name),
				terminal.Left(node.Pool),
				countCell(node.Fits),
				terminal.Left(whyNotMore(node)),
			)
		}
	}
	d.Table(&table)
	if len(omitted) > 0 {
		hint := options.withFlagHint(".", ". --all-nodes lists them.")
		d.Paragraphs("Not shown: " + strings.Join(omitted, ", and ") + hint)
	}
	addUnsuitedNodes(d, unsuited, options)
}

func isRuledOut(node fit.NodeAnswer) bool { return node.RuledOutBy.Reason != "" }

// addUnsuitedNodes counts by cause the nodes that no freed room would open to the pod.
func addUnsuitedNodes(d *terminal.Document, nodes []fit.NodeAnswer, options FitOptions) {
	if len(nodes) == 0 {
		return
	}
	counts := map[string]int{}
	for _, node := range nodes {
		counts[words.Detail(node.RuledOutBy.Detail)]++
	}
	causes := commonestFirst(counts)
	d.Paragraphs("Ruled out, by first cause" + options.withFlagHint(":", " (--all-nodes lists them):"))
	left := len(nodes)
	for _, cause := range causes[:min(len(causes), mostRows)] {
		d.Items(terminal.Count(counts[cause], "node") + ": " + cause)
		left -= counts[cause]
	}
	if left > 0 {
		d.Items(terminal.Count(left, "node") + ": other causes")
	}
}

func (o FitOptions) withFlagHint(without, with string) string {
	if o.NoFlags {
		return without
	}
	return with
}

func whyNotMore(node fit.NodeAnswer) string {
	const most = 4
	details := words.NodeFailures(node.Failures)
	if more := len(details) - most; more > 0 {
		return fmt.Sprintf("%s; and %d more", strings.Join(details[:most], "; "), more)
	}
	return cmp.Or(strings.Join(details, "; "), words.Limit(node.LimitedBy))
}

// omittedNodes words nodes that all have room, or all lack it.
func omittedNodes(nodes []fit.NodeAnswer) string {
	if nodes[0].Fits > 0 {
		return terminal.Count(len(nodes), "node") + " with room"
	}
	counts := map[fit.Reason]int{}
	for _, node := range nodes {
		for _, reason := range node.BlockedBy {
			counts[reason]++
		}
	}
	var parts []string
	for _, reason := range commonestFirst(counts) {
		parts = append(parts, fmt.Sprintf("%s %d", words.Limit(reason), counts[reason]))
	}
	return fmt.Sprintf("%s with no room (%s)", terminal.Count(len(nodes), "node"), strings.Join(parts, ", "))
}
