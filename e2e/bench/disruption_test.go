//go:build bench

package bench

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"runtime/debug"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

// wholeRun is what a program wrote and cost, its reading of the dump included.
type wholeRun struct {
	output                []byte
	cpuSeconds, gibibytes float64
}

// runOnDump accepts any exit code that is a verdict.
func runOnDump(b *testing.B, dump, program string, args ...string) wholeRun {
	// A child's peak memory starts at its parent's, so that is reset first.
	debug.FreeOSMemory()
	testenv.Must(b, os.WriteFile("/proc/self/clear_refs", []byte("5"), 0))
	command := exec.CommandContext(b.Context(), program, append(args, "--from-file", dump)...)
	output, err := command.Output()
	ended := command.ProcessState
	if code := ended.ExitCode(); code != 1 && code != 3 {
		testenv.Must(b, err)
	}
	peak := float64(ended.SysUsage().(*syscall.Rusage).Maxrss) / (1 << 20)
	return wholeRun{output, (ended.UserTime() + ended.SystemTime()).Seconds(), peak}
}

func BenchmarkDisruptionsBesideReading(b *testing.B) {
	dump, _ := (&cluster{generator: newGenerator(5000, podsPerNode)}).writeDump(b)
	reading := runOnDump(b, dump, buildFirstRelease(b), "report").cpuSeconds
	fmt.Printf("\nCPU for release %s to read 5,000 nodes: %.1f s\n", firstRelease, reading)
	for _, question := range []struct {
		event, label string
		scenarios    int
	}{{"lose", corev1.LabelTopologyZone, 3}, {"drain", corev1.LabelHostname, 5000}} {
		program := testenv.Build(b, "capacity-exporter")
		run := runOnDump(b, dump, program, "simulate", question.event, "--each", question.label, "-o", "json")
		var answer struct {
			Verdict   string
			Scenarios []struct{ Displaced, Placed int }
		}
		testenv.Must(b, json.Unmarshal(run.output, &answer))
		displaced, placed := 0, 0
		for _, scenario := range answer.Scenarios {
			displaced, placed = displaced+scenario.Displaced, placed+scenario.Placed
		}
		if len(answer.Scenarios) != question.scenarios || placed < 100_000 {
			b.Fatalf("%s: %d scenarios placed %d pods", question.event, len(answer.Scenarios), placed)
		}
		fmt.Printf("%s --each %s: %s, with %d of %d pods placed, in %.1f s\n",
			question.event, question.label, answer.Verdict, placed, displaced, run.cpuSeconds)
		judge(b, question.event+" over reading", run.cpuSeconds/reading, 2)
		judge(b, question.event+"'s peak memory over 1 GiB", run.gibibytes, 1)
	}
}
