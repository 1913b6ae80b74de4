package text

import (
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/reserve"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
)

// WriteReserve writes a row for each entry, then notes on the figures.
func WriteReserve(w io.Writer, entries []reserve.Entry, style terminal.Style) error {
	left, right := terminal.Left, terminal.Right
	var table terminal.Table
	table.BoldRow(
		left(""), left(""), right(""), right(""), right("MAX"),
		right("CPU"), right("CPU"), right("CPU"),
		right("MEMORY"), right("MEMORY"), right("MEMORY"), right("MEMORY"),
	)
	table.BoldRow(
		left("PROVIDER"), left("VERSION"), right("CPU"), right("MEMORY"), right("PODS"),
		right("KUBE+SYS"), right("ALLOC"), right("LOST"),
		right("KUBE+SYS"), right("EVICTION"), right("ALLOC"), right("LOST"),
	)
	for _, entry := range entries {
		var estimateMark string
		if entry.Estimate {
			estimateMark = "~"
		}
		table.Row(
			left(string(entry.Provider)),
			left(entry.Version),
			right(amount.CPU.Human(entry.Machine.CPUMillis)),
			right(amount.Memory.Human(entry.Machine.MemoryBytes)),
			right(strconv.FormatInt(entry.Machine.MaxPods, 10)),
			right(millicores(entry.KubeAndSystem().CPUMillis)),
			right(millicores(entry.Allocatable.CPUMillis)),
			right(percentage(entry.CPULost)),
			right(mebibytes(entry.KubeAndSystem().MemoryBytes)),
			right(mebibytes(entry.Eviction.MemoryBytes)),
			right(estimateMark+mebibytes(entry.Allocatable.MemoryBytes)),
			right(estimateMark+percentage(entry.MemoryLost)),
		)
	}
	var document terminal.Document
	document.Table(&table)
	document.Gap()
	document.Paragraphs(reserveNotes(entries)...)
	return document.Write(w, style)
}

func reserveNotes(entries []reserve.Entry) []string {
	notes := []string{"ALLOC is allocatable: what pods can request. LOST is the rest, as a share of the nominal size."}
	addOnce := func(note string) {
		if !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	if slices.ContainsFunc(entries, func(entry reserve.Entry) bool { return entry.Estimate }) {
		addOnce("~ is an estimate: a real node reports 2 to 5% less memory than its nominal size. " +
			"Give that capacity as --reported-memory for the exact figure.")
	}
	for _, entry := range entries {
		machine := entry.Machine
		if !entry.Estimate {
			addOnce(fmt.Sprintf("Of %s, the node reports %s; memory lost includes the difference.",
				amount.Memory.Exact(machine.MemoryBytes), amount.Memory.Exact(entry.Capacity.MemoryBytes)))
		}
		if entry.TooSmall {
			addOnce(fmt.Sprintf("%s: a machine with %s CPU and %s is too small to cover its reservation.",
				entry.Provider, amount.CPU.Human(machine.CPUMillis), amount.Memory.Human(machine.MemoryBytes)))
		}
		for _, caveat := range entry.Caveats {
			addOnce(fmt.Sprintf("%s: %s", entry.Provider, caveat))
		}
	}
	return notes
}

func millicores(value int64) string { return strconv.FormatInt(value, 10) + "m" }

// mebibytes uses the unit of the providers' own tables, so that figures can be checked against them.
func mebibytes(value int64) string { return strconv.FormatInt(value>>20, 10) + "Mi" }

func percentage(ratio amount.Ratio) string { return fmt.Sprintf("%.1f%%", ratio.Value*100) }
