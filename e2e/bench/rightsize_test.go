//go:build bench

package bench

import (
	"encoding/json"
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

// writeUsage gives every container a little over a day of history. An answer has
// one number for each container, so its size does not depend on how long the history is.
func (g generator) writeUsage(out io.Writer) {
	const step, steps = 5 * time.Minute, 300
	start := time.Now().Add(-steps * step)
	for i := range g.pods() {
		pod := g.pod(i)
		for _, container := range pod.Spec.Containers {
			labels := fmt.Sprintf("{namespace=%q,pod=%q,container=%q}", pod.Namespace, pod.Name, container.Name)
			requests := container.Resources.Requests
			for n := range int64(steps) {
				at := start.Add(time.Duration(n) * step).Unix()
				// Half of what it requests.
				seconds := n * int64(step.Seconds()) * requests.Cpu().MilliValue() / 2000
				fmt.Fprintf(out, "container_cpu_usage_seconds_total%s %d %d\n", labels, seconds, at)
				fmt.Fprintf(out, "container_memory_working_set_bytes%s %d %d\n", labels, requests.Memory().Value()/2, at)
			}
		}
	}
}

func BenchmarkRightsize(b *testing.B) {
	const leastContainers, mostMebibytes = 10_000, 200
	g := newGenerator(250, podsPerNode)
	dump, _ := (&cluster{generator: g}).writeDump(b)
	prometheus := testenv.StartPrometheus(b, "{}", testenv.Backfill(b, g.writeUsage))

	run := runOnDump(b, dump, testenv.Build(b, "capacity-exporter"),
		"rightsize", "--accept=unread_kind", "--prometheus.url", prometheus.URL, "-o", "json")
	var answer struct {
		Workloads []struct {
			Pods       int
			Containers []struct{ CPU, Memory struct{ Recommended float64 } }
		}
		Frees struct{ Nodes int }
	}
	testenv.Must(b, json.Unmarshal(run.output, &answer))
	advised := 0
	for _, workload := range answer.Workloads {
		for _, container := range workload.Containers {
			if container.CPU.Recommended > 0 && container.Memory.Recommended > 0 {
				advised += workload.Pods
			}
		}
	}
	if advised < leastContainers {
		b.Fatalf("only %d containers got advice", advised)
	}

	peak := 1024 * run.gibibytes
	fmt.Printf("\nrightsize on %d containers of %d workloads, freeing %d nodes: %.1f s of CPU, peak RSS %.0f MiB\n",
		advised, len(answer.Workloads), answer.Frees.Nodes, run.cpuSeconds, peak)
	judge(b, "peak RSS over 200 MiB", peak/mostMebibytes, 1)
}
