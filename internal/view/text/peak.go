package text

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/disruption"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/peak"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
	"github.com/capacity-exporter/capacity-exporter/internal/view/words"
)

// PeakDocument gives the verdict of a peak, how much of it fits, what the rest needs, and each workload's replicas.
func PeakDocument(a *disruption.PeakAnswer, all bool) *terminal.Document {
	d := &terminal.Document{}
	d.Heading(verdictTone(a.Verdict), verdictWith(a.Verdict, a.ScaleUp)+": "+peakSentence(a))
	if a.RunsOutFirst != nil {
		fits := "Not even today's replicas are sure to fit."
		if a.Largest != 0 {
			fits = "Up to " + a.Largest.String() + " today's replicas fit."
		}
		d.Paragraphs(fits + " The first limit is " + words.Shortage(a.RunsOutFirst) + ".")
	}
	addDisruption(d, a.Answer, all)
	if cost := a.CostOfNeeded; cost.Priced > 0 && cost.Unpriced == 0 && !a.Findings.Has(finding.AtCeiling) {
		d.Paragraphs("Those nodes cost " + cost.PerHour.HumanMonthlyIn(a.Currency) + " a month.")
		d.Gap()
	}
	addScaled(d, a.Scaled, all)
	return d
}

func peakSentence(a *disruption.PeakAnswer) string {
	subject := "at " + a.Scale.String() + " today's replicas"
	if a.Scale == peak.Max {
		subject = "at their maximum"
	}
	var short int64
	for _, w := range a.Scaled {
		short += w.To - w.Fits
	}
	pods := terminal.Count(a.NewPods, "pod")
	subject = fmt.Sprintf("%s, the autoscaled workloads add %s", subject, pods)
	switch {
	case len(a.Scaled) == 0 && a.Findings.Has(finding.UnreadKind):
		return "it is not known which workloads are autoscaled."
	case len(a.Scaled) == 0:
		return "no workload is autoscaled."
	case a.Verdict == finding.TooFew:
		return fmt.Sprintf("%s, of which %d cannot run.", subject, short)
	case a.RunsOutFirst != nil:
		return subject + ", and some may not run."
	case a.Verdict == finding.CannotTell:
		return subject + ", but not everything could be checked."
	case a.NewPods == 0:
		return "every autoscaled workload has that many replicas already."
	}
	return subject + ", and each finds a node."
}

// addScaled has first the workloads that fall the furthest short.
func addScaled(d *terminal.Document, scaled []peak.Scaled, all bool) {
	if len(scaled) == 0 {
		return
	}
	scaled = slices.SortedStableFunc(slices.Values(scaled), func(a, b peak.Scaled) int {
		return cmp.Or(cmp.Compare(b.To-b.Fits, a.To-a.Fits), cmp.Compare(b.To-b.From, a.To-a.From))
	})
	table := terminal.Table{Wraps: true}
	table.BoldRow(terminal.Left("WORKLOAD"), terminal.Left("NAMESPACE"), terminal.Right("TODAY"),
		terminal.Right("AT THE PEAK"), terminal.Right("WOULD RUN"))
	shown, rest := firstOrAll(scaled, disruptionRows, all)
	for _, w := range shown {
		fits := countCell(w.Fits)
		if w.Fits < w.To {
			fits = fits.In(terminal.Alarm)
		}
		table.Row(terminal.Left(w.Kind+" "+w.Name), terminal.Left(w.Namespace),
			countCell(w.From), countCell(w.To), fits)
	}
	d.Table(&table)
	d.Paragraphs(rest...)
	d.Gap()
}
