package text

import (
	"fmt"
	"slices"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/breakdown"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
)

// reportCaveats has a paragraph for each thing that the table's figures would hide. It is empty if there is none.
func reportCaveats(result *breakdown.Result) string {
	var caveats []string
	for _, namespace := range result.UnmatchedNamespaces {
		caveats = append(caveats, fmt.Sprintf("Namespace %q has no pods on these nodes. Is it spelt right?", namespace))
	}
	if result.By == breakdown.ByPool {
		for i := range result.Rows {
			if closed := describeClosedNodes(&result.Rows[i]); closed != "" {
				caveats = append(caveats, closed)
			}
		}
	}
	if count := result.Total.FargateNodes; count > 0 {
		caveats = append(caveats, fmt.Sprintf(
			"FREE includes %s. Each is made for one pod: no other pod can start there.",
			terminal.Count(count, "Fargate node")))
	}
	for i := range result.Total.Lines {
		if line := &result.Total.Lines[i]; line.Claimed > 0 {
			caveats = append(caveats, describeClaimed(line.Resource, line.Claimed))
		}
	}
	if slices.ContainsFunc(result.Rows, func(row breakdown.Row) bool { return row.Virtual }) {
		caveats = append(caveats,
			"The rows below TOTAL are not in it: they are of virtual nodes, whose size is made up.")
	}
	var out strings.Builder
	for _, caveat := range caveats {
		out.WriteString(terminal.Wrap("", caveat))
	}
	return out.String()
}

// describeClosedNodes explains why a pool has less free than allocatable less requested.
func describeClosedNodes(pool *breakdown.Row) string {
	var counts []string
	if pool.CordonedNodes > 0 {
		counts = append(counts, terminal.Count(pool.CordonedNodes, "cordoned node"))
	}
	if pool.NotReadyNodes > 0 {
		counts = append(counts, terminal.Count(pool.NotReadyNodes, "node")+" not Ready")
	}
	if len(counts) == 0 {
		return ""
	}
	return fmt.Sprintf("Pool %s has %s, whose room is not in FREE.", pool.Pool, strings.Join(counts, " and "))
}
