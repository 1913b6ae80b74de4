//go:build bench

package bench

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

// BenchmarkShrinkBesideReading measures whole runs, so shrink's includes its own reading of the dump.
func BenchmarkShrinkBesideReading(b *testing.B) {
	dump, _ := (&cluster{generator: newGenerator(5000, podsPerNode)}).writeDump(b)
	reading := runOnDump(b, dump, buildFirstRelease(b), "report").cpuSeconds
	run := runOnDump(b, dump, testenv.Build(b, "capacity-exporter"), "simulate", "shrink", "-o", "json")
	var answer struct{ Removable, Moves []json.RawMessage }
	testenv.Must(b, json.Unmarshal(run.output, &answer))
	if len(answer.Moves) == 0 {
		b.Fatal("no pod moves, so nothing was measured")
	}
	fmt.Printf("\nCPU to remove %d of 5,000 nodes by %d moves: %.1f s. To read them: %.1f s\n",
		len(answer.Removable), len(answer.Moves), run.cpuSeconds, reading)
	judge(b, "shrink over reading", run.cpuSeconds/reading, 10)
	judge(b, "shrink's peak memory over 1 GiB", run.gibibytes, 1)
}
