package main

import (
	"slices"
	"strconv"
)

const aboutDanger = "Yes while the kubelet reports pressure, or no memory is left before eviction. " +
	"Close when what is left is under both 5% of the machine's memory and 2 GiB. " +
	"Unknown when there is no pressure, but the node is not Ready, or a reading or the threshold is missing."

// verdict says whether a node is in danger. It holds for the nodes that its query has.
type verdict struct{ text, color, query string }

// The first verdicts, by their place in the list, are no cause for alarm.
const firstAlarmingVerdict = 2

// verdicts lists them from the least grave to the gravest. A verdict's place is its value in a query.
func verdicts(nodes string) []verdict {
	of := func(suffix string, matchers ...string) string {
		return nodeSeries(suffix, append(matchers, nodes)...).by("node")
	}
	// The exporter gives a headroom only when it can judge the node's memory.
	judged := of("eviction_headroom")
	return []verdict{
		{"No", good, judged},
		{"Unknown: no pressure", plain, of("info") + " unless " + judged},
		{"Close to eviction", warning, of("danger", is("level", "close"))},
		{"Yes: past eviction", bad, of("danger", is("level", "yes"))},
		{"Yes: PID pressure", bad, of("danger", is("cause", "pid_pressure"))},
		{"Yes: disk pressure", bad, of("danger", is("cause", "disk_pressure"))},
		{"Yes: memory pressure", bad, of("danger", is("cause", "memory_pressure"))},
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
