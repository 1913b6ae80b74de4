package reserve

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/terminal"
)

// WriteTable writes a row for each entry, then what the reader should know of the figures.
func WriteTable(w io.Writer, entries []Entry, style terminal.Style) error {
	left, right := terminal.Left, terminal.Right
	var table terminal.Table
	table.BoldRow(left(""), left(""), right(""), right(""), right("MAX"),
		right("CPU"), right("CPU"), right("CPU"), right("MEMORY"), right("MEMORY"), right("MEMORY"), right("MEMORY"))
	table.BoldRow(left("PROVIDER"), left("VERSION"), right("CPU"), right("MEMORY"), right("PODS"),
		right("KUBE+SYS"), right("ALLOC"), right("LOST"), right("KUBE+SYS"), right("EVICTION"), right("ALLOC"), right("LOST"))
	for _, e := range entries {
		var about string
		if e.Estimate {
			about = "~"
		}
		cpuLost, memoryLost := e.lost()
		table.Row(left(string(e.Provider)), left(e.Version),
			right(amount.CPU.Human(e.Machine.CPUMillis)), right(amount.Memory.Human(e.Machine.MemoryBytes)), right(strconv.FormatInt(e.Machine.MaxPods, 10)),
			right(millicores(e.KubeAndSystem().CPUMillis)), right(millicores(e.Allocatable.CPUMillis)), right(percentage(cpuLost)),
			right(mebibytes(e.KubeAndSystem().MemoryBytes)), right(mebibytes(e.Eviction.MemoryBytes)),
			right(about+mebibytes(e.Allocatable.MemoryBytes)), right(about+percentage(memoryLost)))
	}
	var text strings.Builder
	text.WriteString(table.Render(style) + "\n")
	for _, note := range notes(entries) {
		text.WriteString(terminal.Wrap("", note))
	}
	_, err := io.WriteString(w, text.String())
	return err
}

func notes(entries []Entry) []string {
	lines := []string{"ALLOC is allocatable: what pods can request. LOST is the rest, as a share of the nominal size."}
	add := func(line string) {
		if !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	if slices.ContainsFunc(entries, func(e Entry) bool { return e.Estimate }) {
		add("~ is an estimate: a real node reports 2 to 5% less memory than its nominal size. Give that capacity as --reported-memory for the exact figure.")
	}
	for _, e := range entries {
		if !e.Estimate {
			add(fmt.Sprintf("Of %s, the node reports %s; memory lost includes the difference.", amount.Memory.Exact(e.Machine.MemoryBytes), amount.Memory.Exact(e.Capacity.MemoryBytes)))
		}
		if e.Allocatable.CPUMillis == 0 || e.Allocatable.MemoryBytes == 0 {
			add(fmt.Sprintf("%s: a machine with %s CPU and %s is too small to cover its reservation.", e.Provider, amount.CPU.Human(e.Machine.CPUMillis), amount.Memory.Human(e.Machine.MemoryBytes)))
		}
		for _, caveat := range e.Caveats {
			add(fmt.Sprintf("%s: %s", e.Provider, caveat))
		}
	}
	return lines
}

func millicores(value int64) string { return strconv.FormatInt(value, 10) + "m" }

// mebibytes is the unit of providers' tables, so that figures can be checked against them.
func mebibytes(value int64) string { return strconv.FormatInt(value>>20, 10) + "Mi" }

func percentage(r amount.Ratio) string { return fmt.Sprintf("%.1f%%", r.Value*100) }
