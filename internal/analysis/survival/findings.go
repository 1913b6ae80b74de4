package survival

import (
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/disruption"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
)

// LossFailsToday is the cause for the losses that the advice does not bear, which today's cluster does not either.
const LossFailsToday finding.Cause = "loss_fails_today"

// Findings is for a result that holds. It has what could not be checked, and the losses that leave pods unplaced,
// which decide only for a label that the goal names. The cause says why the floor makes some worse than today.
func (g *Guard) Findings(r *Result, whyWorse finding.Cause) finding.List {
	findings := slices.Clone(r.gaps)
	for _, label := range g.labels {
		var own finding.List
		own.Add(finding.LossNotSurvived, LossFailsToday.With(label),
			finding.Named(label, valuesOf(r.failing, label)...))
		own.Add(finding.LossNotSurvived, whyWorse.With(label), finding.Named(label, valuesOf(r.excused, label)...))
		for _, f := range own {
			if Goal(label) != g.goal {
				f = f.Informing()
			}
			findings = append(findings, f)
		}
	}
	return findings
}

// Unsurvived lists the values of the label that the goal names whose loss leaves pods unplaced.
func (g *Guard) Unsurvived(r *Result) []string {
	return valuesOf(slices.Concat(r.failing, r.excused), string(g.goal))
}

func valuesOf(losses []disruption.Loss, label string) (values []string) {
	for _, loss := range losses {
		if loss.Label == label && loss.Unplaced > 0 {
			values = append(values, loss.Value)
		}
	}
	slices.Sort(values)
	return slices.Compact(values)
}
