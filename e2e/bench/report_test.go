//go:build bench

package bench

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
)

// row is a figure, and the most of the other's that ours may be at 1,000 nodes and at 5,000; 0 sets no target.
type row struct {
	title   string
	of      func(*figures) float64
	targets []float64
}

func rows() []row {
	both := func(share float64) []float64 { return []float64{share, share} }
	return []row{
		{"steady RSS, MiB", func(f *figures) float64 { return f.steady }, []float64{1.0 / 5, 1.0 / 10}},
		{"with every option", func(f *figures) float64 { return f.withEverything }, []float64{0, 1.0 / 5}},
		{"its highest reading", func(f *figures) float64 { return f.highest }, both(0)},
		{"peak RSS, MiB", func(f *figures) float64 { return f.peak }, both(1.0 / 8)},
		{"with paged lists", func(f *figures) float64 { return f.peakPaged }, both(1.0 / 8)},
		{"time to ready, s", func(f *figures) float64 { return f.ready }, both(1)},
		{"with paged lists", func(f *figures) float64 { return f.readyPaged }, both(1)},
		{"CPU to first sync, s", func(f *figures) float64 { return f.syncCPU }, both(1.0 / 5)},
		{"with no two pods alike", func(f *figures) float64 { return f.syncUnlike }, both(1.0 / 4)},
		{"CPU while scraped, millicores", func(f *figures) float64 { return 1000 * f.steadyCores }, both(1.0 / 4)},
		{"CPU under changes, millicores", func(f *figures) float64 { return 1000 * f.churnCores }, both(1.0 / 3)},
		{"CPU per scrape, ms", func(f *figures) float64 { return 1000 * f.plain.cpuSeconds }, both(1.0 / 10)},
		{"with gzip", func(f *figures) float64 { return 1000 * f.zipped.cpuSeconds }, both(1.0 / 10)},
		{"series", func(f *figures) float64 { return f.series }, both(1.0 / 4)},
		{"with `--no-collector.node`", func(f *figures) float64 { return f.seriesWithoutNodes }, both(1.0 / 40)},
		{"Prometheus query, ms", func(f *figures) float64 { return 1000 * f.querySeconds }, both(0)},
		{"JSON `report`, CPU s", func(f *figures) float64 { return f.reportFromJSON }, both(1.0 / 3)},
		{"with no two pods alike", func(f *figures) float64 { return f.reportUnlike }, both(1.0 / 3)},
		{"YAML `report`, CPU s", func(f *figures) float64 { return f.reportFromYAML }, both(1)},
	}
}

// printTable prints Markdown, and fails the benchmark if a target is missed.
func printTable(b *testing.B, measured []*comparison) {
	fmt.Print("\n| figure |")
	for _, m := range measured {
		fmt.Printf(" %d,000 nodes | peer | ratio |", m.nodes/1000)
	}
	fmt.Printf(" target |\n|---|%s---|\n", strings.Repeat("--:|", 3*len(measured)))
	for _, r := range rows() {
		cells := []string{r.title}
		var targets []string
		for _, m := range measured {
			ours, theirs, most := r.of(&m.ours), r.of(&m.theirs), r.targets[m.nodes/5000]
			if ours == 0 || theirs == 0 {
				cells = append(cells, "", "", "")
				continue
			}
			ratio := fraction(ours / theirs)
			if most > 0 {
				targets = append(targets, "≤"+fraction(most))
			}
			if most > 0 && ours/theirs > most {
				ratio += " " + verdict(b, false)
			}
			cells = append(cells, figure(ours), figure(theirs), ratio)
		}
		cells = append(cells, strings.Join(slices.Compact(targets), ", "))
		fmt.Printf("| %s |\n", strings.Join(cells, " | "))
	}
	fmt.Println()
	for _, m := range measured {
		const format = "%d nodes: a scrape takes %s ms and %s MiB, the peer's %s ms and %s MiB\n"
		ours, theirs := m.ours.plain, m.theirs.plain
		fmt.Printf(format, m.nodes, figure(1000*ours.seconds), figure(ours.mebibytes),
			figure(1000*theirs.seconds), figure(theirs.mebibytes))
	}
}

func judge(b *testing.B, title string, factor, most float64) {
	fmt.Printf("%s: %.3g× (≤ %g×: %s)\n", title, factor, most, verdict(b, factor <= most))
}

func verdict(b *testing.B, met bool) string {
	if !met {
		b.Fail()
		return "MISSED"
	}
	return "met"
}

// figure keeps two significant digits, and every digit before the point.
func figure(value float64) string {
	return fmt.Sprintf("%.*f", min(max(1-int(math.Floor(math.Log10(value))), 0), 3), value)
}

func fraction(share float64) string {
	if share > 0.5 {
		return figure(share)
	}
	return "1/" + strings.TrimSuffix(figure(1/share), ".0")
}
