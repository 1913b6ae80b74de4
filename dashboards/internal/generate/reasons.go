package main

import (
	"fmt"
	"strings"
)

// reason is why a figure is over 100%. why and next fit a table's cell; more is for the guide.
type reason struct{ name, why, next, more string }

func reasons() []reason {
	return []reason{
		{
			"system_usage_counted", "Usage counts the system, but allocatable leaves its share out.", "Nothing to fix: read the percent of capacity.",
			"The pods are within allocatable, and the system is within its reservation. Only the fraction is off.",
		},
		{
			"system_over_reservation", "The system uses more than was held back for it.", "Find what grew outside the pods, or reserve more.",
			"The scheduler gives away room that the system is using. `capacity-exporter explain NODE` works out the reservation that would cover it.",
		},
		{
			"pods_over_allocatable", "The pods alone use more than allocatable.", "Raise the requests of pods that use more than they ask.",
			"Short of CPU, pods slow down. Short of memory, they are evicted or killed. `kubectl top pod -A` shows which are large.",
		},
		{
			"usage_in_reserved", "The node uses what was held back; too few pods reported to say who.", "Check that kubectl top pod works for this node.",
			"Without the pods' usage, the system's cannot be told from theirs.",
		},
		{
			"over_capacity", "The reading is larger than the machine that the node describes.", "If it was resized, restart its kubelet.",
			"The machine grew under a running kubelet, or the node is nested in a larger one whose usage it reports.",
		},
		{
			"requests_over_allocatable", "Pods bypassed the scheduler, or allocatable shrank under them.", "Look for static pods, a failed device or a new reservation.",
			"No pod that asks for this resource can start here, and a kubelet that restarts may reject some that run.",
		},
		{
			"limits_overcommitted", "Limits add up to more than allocatable, which is allowed.", "Nothing, unless memory usage is also high.",
			"The scheduler checks only requests. It matters when many pods reach for their memory limits at once.",
		},
	}
}

func reasonWords(pick func(reason) string) []wording {
	var words []wording
	for _, r := range reasons() {
		words = append(words, wording{value: r.name, text: pick(r)})
	}
	return words
}

func reasonGuide() text {
	var guide strings.Builder
	guide.WriteString("| Reason | Why | What it means | Next step |\n|---|---|---|---|\n")
	for _, r := range reasons() {
		fmt.Fprintf(&guide, "| `%s` | %s | %s | %s |\n", r.name, r.why, r.more, r.next)
	}
	return text{"Every reason", "The values of the reason label of capacity_node_over_100.", guide.String()}
}
