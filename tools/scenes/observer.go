package main

import (
	"fmt"
	"io"
	"math"
	"time"
)

// writeObserver stands in for two hours of an observer in the example cluster, with two indicants that work and
// one that has failed for 20 minutes. A real one would need an API server, and would have no past to draw.
func writeObserver(out io.Writer, end time.Time) {
	const (
		length, failingFor = 120, 20 // minutes
		ticksPerMinute     = 4
		usage              = `namespace="capacity-system",indicant="node-usage",source="metrics-server"`
		ratios             = `namespace="capacity-system",indicant="node-ratios",source="prometheus"`
		failing            = `namespace="scheduling",indicant="pool-ratios",source="prometheus"`
	)
	for minute := 0; minute <= length; minute++ {
		at := end.Add(time.Duration(minute-length) * time.Minute)
		write := func(name, labels string, value float64) {
			if labels != "" {
				name += "{" + labels + "}"
			}
			writeSample(out, fmt.Sprintf("capacity_observer_%s %g", name, value),
				labelsOf(example, "capacity-observer"), at)
		}
		histogram := func(name, labels string, count, meanSeconds float64) {
			for _, bound := range []float64{0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, math.Inf(1)} {
				within := count * (1 - math.Exp(-bound/meanSeconds))
				write(name+"_bucket", fmt.Sprintf(`%sle="%g"`, labels, bound), within)
			}
		}
		ticks := float64(ticksPerMinute * minute)
		failedMinutes := max(0, minute-(length-failingFor))
		failures := float64(ticksPerMinute * failedMinutes)

		write("leader", "", 1)
		write("missed_ticks_total", "", 0)
		write("status_writes_total", `result="success"`, 3*ticks)
		write("status_writes_total", `result="error"`, 0)
		write("fetches_total", `source="metrics-server",reason="Fetched"`, 2*ticks)
		write("fetches_total", `source="prometheus",reason="Fetched"`, 2*ticks-failures)
		write("fetches_total", `source="prometheus",reason="EmptyResult"`, failures)
		histogram("tick_duration_seconds", "", 3*ticks, 0.06)
		histogram("fetch_duration_seconds", `source="metrics-server",`, 2*ticks, 0.008)
		histogram("fetch_duration_seconds", `source="prometheus",`, 2*ticks, 0.03)
		for _, source := range []string{"metrics-server", "prometheus"} {
			endpoint := fmt.Sprintf(`endpoint="/run/observer/%s.sock"`, source)
			write("plugin_up", endpoint, 1)
			write("plugin_info", fmt.Sprintf("%s,source=%q", endpoint, source), 1)
		}
		for _, indicant := range []string{usage, ratios} {
			write("indicant_ready", indicant+`,reason="Fetched"`, 1)
			write("indicant_last_success_timestamp_seconds", indicant, float64(at.Unix()))
		}
		if failedMinutes > 0 {
			write("indicant_ready", failing+`,reason="EmptyResult"`, 0)
		}
		write("indicant_last_success_timestamp_seconds", failing, float64(at.Unix()-int64(60*failedMinutes)))
		write("value", usage+`,metric="cpu",target="example-general-1",unit="m"`, 640)
		write("value", usage+`,metric="memory",target="example-general-1",unit="byte"`, 3900<<20)
		write("value", ratios+`,metric="memory-requested",target="example-general-1",unit="ratio"`, 0.49)
	}
}
