package main

import (
	"fmt"
	"slices"
	"strconv"
)

// closeToEviction is the share of a node's memory under which its margin counts as thin.
const closeToEviction = 0.05

const aboutDanger = "Yes while the kubelet reports pressure, or memory is past its eviction threshold. " +
	"Close when under 5% of the machine's memory is left before that, or the pods alone use more memory than is allocatable. " +
	"Unknown when there is no pressure, but either usage or the threshold is not known."

// verdict says whether a node is in danger. It holds for the nodes that its query has.
type verdict struct{ text, color, query string }

// The first verdicts, by their place in the list, are no cause for alarm.
const firstAlarmingVerdict = 2

// verdicts lists them from the least grave to the gravest. A verdict's place is its value in a query.
func verdicts(nodes string) []verdict {
	of := func(suffix string, matchers ...string) string {
		return nodeSeries(suffix, append(matchers, nodes)...).by("node")
	}
	margin := of("eviction_headroom")
	// Whatever the threshold, no more can be left than is unused.
	atMost := fmt.Sprintf("(%s or %s - %s)", margin, of("capacity", memory.matcher), of("usage", memory.matcher))
	return []verdict{
		{"No", good, margin},
		{"Unknown: no pressure", plain, of("info") + " unless " + margin},
		{"Close: pods over memory", warning, of("over_100", memory.matcher, is("reason", "pods_over_allocatable"))},
		{"Close to eviction", warning, fmt.Sprintf("%s < %g * %s", atMost, closeToEviction, of("capacity", memory.matcher))},
		{"Yes: past eviction", bad, margin + " <= 0"},
		{"Yes: PID pressure", bad, of("pressure", is("condition", "PIDPressure"))},
		{"Yes: disk pressure", bad, of("pressure", is("condition", "DiskPressure"))},
		{"Yes: memory pressure", bad, of("pressure", is("condition", "MemoryPressure"))},
	}
}

// danger is the gravest verdict that holds for each of the nodes.
func danger(nodes string) string {
	var queries []string
	for value, v := range slices.Backward(verdicts(nodes)) {
		queries = append(queries, constant(value, v.query))
	}
	return firstOf(queries...)
}

func dangerWords() []wording {
	var words []wording
	for value, v := range verdicts(inNodes) {
		words = append(words, wording{strconv.Itoa(value), v.text, v.color})
	}
	return words
}
