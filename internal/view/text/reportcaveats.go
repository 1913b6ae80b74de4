package text

import (
	"fmt"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/breakdown"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
)

// reportCaveats has a paragraph for each thing that the table's figures would hide.
func reportCaveats(result *breakdown.Result) []string {
	var caveats []string
	for _, namespace := range result.UnmatchedNamespaces {
		caveats = append(caveats, fmt.Sprintf("Namespace %q has no pods on these nodes. Is it spelt right?", namespace))
	}
	if result.PodSelector != nil && result.Selected == 0 {
		caveats = append(caveats, fmt.Sprintf("No pod on these nodes matches %s.", result.PodSelector))
	}
	for _, key := range result.UnmatchedKeys {
		caveats = append(caveats, fmt.Sprintf("Nothing here has %s. Is it spelt right?", key))
	}
	if result.NamespacesUnread {
		caveats = append(caveats, "No namespaces were read, so only the pods' own labels count. "+
			"A dump needs them too: kubectl get nodes,pods,namespaces -A -o json")
	}
	caveats = append(caveats, describeClosedNodes(result)...)
	if count := result.Fargate; count > 0 && result.GroupsNodes() {
		caveats = append(caveats, fmt.Sprintf(
			"The free room includes %s. Each is made for one pod: no other pod can start there.",
			terminal.Count(count, "Fargate node")))
	}
	for i := range result.Total.Lines {
		if line := &result.Total.Lines[i]; line.Claimed > 0 {
			caveats = append(caveats, describeClaimed(line.Resource, line.Claimed))
		}
	}
	if hasVirtualRows(result) {
		caveats = append(caveats,
			"The rows below TOTAL are not in it: they are of virtual nodes, whose size is made up.")
	}
	return caveats
}

// describeClosedNodes explains why a set of nodes has less free than allocatable less requested.
func describeClosedNodes(result *breakdown.Result) []string {
	var caveats []string
	describe := func(subject string, nodes *breakdown.Counts) {
		var counts []string
		if nodes.Cordoned > 0 {
			counts = append(counts, terminal.Count(nodes.Cordoned, "cordoned node"))
		}
		if nodes.NotReady > 0 {
			counts = append(counts, terminal.Count(nodes.NotReady, "node")+" not Ready")
		}
		if len(counts) > 0 {
			const format = "%s has %s, whose room is not free for new pods."
			caveats = append(caveats, fmt.Sprintf(format, subject, strings.Join(counts, " and ")))
		}
	}
	switch {
	case !result.GroupsNodes():
	case result.By == breakdown.ByPool:
		for i := range result.Rows {
			describe("Pool "+result.Rows[i].Pool, result.Rows[i].Counts)
		}
	case !result.RowsAreNodes():
		describe("TOTAL", result.Total.Counts)
	}
	return caveats
}
