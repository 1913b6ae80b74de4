package main

import (
	"fmt"
	"strings"
)

// reason is why a figure is over 100%. why and next each fit a line of a table's cell; more is for the guide.
type reason struct{ name, why, next, more string }

// usageReasons and promiseReasons go from the least grave to the gravest, which is shown if replicas disagree.
func usageReasons() []reason {
	return []reason{
		{
			"system_usage_counted",
			"Usage counts the system, but allocatable does not.", "Nothing to fix: read the percent of capacity.",
			"The pods are within allocatable, and the system is within its reservation. Only the fraction is off.",
		},
		{
			"usage_in_reserved",
			"Too few pods reported to say who uses it.", "Check that kubectl top pod works for this node.",
			"The node uses what was held back. Without the pods' usage, the system's cannot be told from theirs.",
		},
		{
			"system_over_reservation",
			"The system uses more than is reserved for it.", "Find what grew outside the pods, or reserve more.",
			"The scheduler gives away room that the system is using. " +
				"`capacity-exporter explain NODE` works out the reservation that would cover it.",
		},
		{
			"pods_over_allocatable",
			"The pods alone use more than allocatable.", "Raise the requests of pods that outgrow them.",
			"Short of CPU, pods slow down. Short of memory, they are evicted or killed. " +
				"`kubectl top pod -A` shows which are large.",
		},
		{
			"over_capacity",
			"The reading is larger than the machine.", "If it was resized, restart its kubelet.",
			"The machine grew under a running kubelet, or the node is nested in a larger one whose usage it reports.",
		},
	}
}

func promiseReasons() []reason {
	return []reason{
		{
			"limits_overcommitted",
			"Overcommitting is allowed.", "Nothing to fix, unless memory usage is high too.",
			"The scheduler checks only requests, so limits may add up to more than allocatable. " +
				"It matters when many pods reach for their memory limits at once.",
		},
		{
			"requests_over_allocatable",
			"Allocatable shrank, or pods skipped the scheduler.",
			"Look for static pods, or a failed device.",
			"No pod that asks for this resource can start here, and a kubelet that restarts may reject " +
				"some that run. A new reservation also shrinks allocatable.",
		},
	}
}

const whyTitle = "Why, and the next step"

// reasonStates puts the separator between each reason's two sentences.
func (of nodes) reasonStates(keys, separator string, reasons []reason) states {
	var all states
	for _, r := range reasons {
		all = append(all, state{r.why + separator + r.next, plain, of("over_100", is("reason", r.name)).by(keys)})
	}
	return all
}

func reasonGuide() text {
	var guide strings.Builder
	guide.WriteString("| Reason | What it means | Next step |\n|---|---|---|\n")
	for _, r := range append(usageReasons(), promiseReasons()...) {
		fmt.Fprintf(&guide, "| `%s` | %s %s | %s |\n", r.name, r.why, r.more, r.next)
	}
	return text{"Every reason", "The values of the reason label of capacity_node_over_100.", guide.String()}
}
