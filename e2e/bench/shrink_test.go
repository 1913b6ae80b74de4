//go:build bench

package bench

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"syscall"
	"testing"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

// BenchmarkShrinkBesideReading measures whole runs, so shrink's includes its own reading of the dump.
func BenchmarkShrinkBesideReading(b *testing.B) {
	dump, _ := (&cluster{generator: newGenerator(5000, podsPerNode)}).writeDump(b)
	run := func(program string, args ...string) (output []byte, cpuSeconds, gibibytes float64) {
		command := exec.CommandContext(b.Context(), program, append(args, "--from-file", dump)...)
		output, err := command.Output()
		testenv.Must(b, err)
		ended := command.ProcessState
		peak := float64(ended.SysUsage().(*syscall.Rusage).Maxrss) / (1 << 20)
		return output, (ended.UserTime() + ended.SystemTime()).Seconds(), peak
	}
	_, reading, _ := run(buildFirstRelease(b), "report")
	output, shrinking, peak := run(testenv.Build(b, "capacity-exporter"), "simulate", "shrink", "-o", "json")
	var answer struct{ Removable, Moves []json.RawMessage }
	testenv.Must(b, json.Unmarshal(output, &answer))
	if len(answer.Moves) == 0 {
		b.Fatal("no pod moves, so nothing was measured")
	}
	fmt.Printf("\nCPU to remove %d of 5,000 nodes by %d moves: %.1f s. To read them: %.1f s\n",
		len(answer.Removable), len(answer.Moves), shrinking, reading)
	judge(b, "shrink over reading", shrinking/reading, 10)
	judge(b, "shrink's peak memory over 1 GiB", peak, 1)
}
