//go:build bench

package bench

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"testing"
)

// row is a figure, and the most of the peer's that ours may be; 0 sets no target.
type row struct {
	title string
	of    func(*figures) float64
	share float64
}

func rows(nodes int) []row {
	steadyShare := 1.0 / 4
	if nodes >= 5000 {
		steadyShare = 1.0 / 8
	}
	return []row{
		{"steady RSS, MiB", func(f *figures) float64 { return f.steady }, steadyShare},
		{"peak RSS, streamed lists, MiB", func(f *figures) float64 { return f.peakStreamed }, 1.0 / 8},
		{"peak RSS, paged lists, MiB", func(f *figures) float64 { return f.peakPaged }, 1.0 / 8},
		{"time to ready, streamed lists, s", func(f *figures) float64 { return f.readyStreamed }, 1},
		{"time to ready, paged lists, s", func(f *figures) float64 { return f.readyPaged }, 1},
		{"CPU per scrape, ms", func(f *figures) float64 { return 1000 * f.plain.cpuSeconds }, 1.0 / 4},
		{"CPU per scrape, gzip, ms", func(f *figures) float64 { return 1000 * f.zipped.cpuSeconds }, 1.0 / 4},
		{"scrape time, ms", func(f *figures) float64 { return 1000 * f.plain.seconds }, 0},
		{"scrape time, gzip, ms", func(f *figures) float64 { return 1000 * f.zipped.seconds }, 0},
		{"scrape size, MiB", func(f *figures) float64 { return f.plain.mebibytes }, 0},
		{"scrape size, gzip, MiB", func(f *figures) float64 { return f.zipped.mebibytes }, 0},
		{"series", func(f *figures) float64 { return f.series }, 1.0 / 4},
		{"series, ours with --no-collector.node", func(f *figures) float64 { return cmp.Or(f.seriesWithoutNodes, f.series) }, 1.0 / 40},
		{"CPU while scraped, millicores", func(f *figures) float64 { return 1000 * f.steadyCores }, 0},
		{"CPU under pod changes, millicores", func(f *figures) float64 { return 1000 * f.churnCores }, 0},
		{"Prometheus query, ms", func(f *figures) float64 { return 1000 * f.query }, 0},
	}
}

// report prints a Markdown table. The targets hold from 1,000 nodes up, against the second program.
func report(b *testing.B, nodes int, all []*figures) {
	names := first(len(all), func(i int) string { return all[i].name })
	fmt.Printf("| figure | %s | ours ÷ peer | target |\n|---|%s---|\n", strings.Join(names, " | "), strings.Repeat("--:|", len(all)+1))
	for _, r := range rows(nodes) {
		share, target := r.of(all[0])/r.of(all[1]), ""
		if nodes >= 1000 && r.share > 0 {
			target = "≤ " + fraction(r.share) + ": " + verdict(b, share <= r.share)
		}
		values := first(len(all), func(i int) string { return figure(r.of(all[i])) })
		fmt.Printf("| %s | %s | %s | %s |\n", r.title, strings.Join(values, " | "), fraction(share), target)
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
