package disruption

import (
	"cmp"
	"context"
	"math/bits"
	"slices"
	"sort"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/origin"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/peak"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scaleup"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// PeakAnswer is the result of AskPeak.
type PeakAnswer struct {
	*Answer
	Scale peak.Scale
	// Largest is the greatest multiple of today's replicas, in steps of a tenth, that is sure to fit. It is 0 if the
	// scale fits, or if not even today's replicas do.
	Largest peak.Scale
	// RunsOutFirst is what stops the next step. It is nil if the scale fits.
	RunsOutFirst *Shortage
	Currency     string
}

// Shortage is what a workload lacks: something of the nodes, or else what a finding says.
type Shortage struct {
	Workload finding.Object
	Reason   scheduler.Reason
	Finding  finding.Finding
}

// AskPeak places the pods that the autoscaled workloads would add. The view must have every pod, and peak.Purposes.
// Of the question it reads the Scale, Add, NoScaleUp, Quick and Progress.
func AskPeak(ctx context.Context, view *state.View, question Question) (*PeakAnswer, error) {
	question.Event = Peak
	s, err := newSimulator(ctx, view, question)
	if err != nil {
		return nil, err
	}
	scenario := s.newScenario(nil, nil)
	if err := scenario.addWhereNeeded(); err != nil {
		return nil, err
	}
	a := &PeakAnswer{Answer: scenario.answer(), Scale: question.Scale}
	if prices := view.Config.Prices; prices != nil {
		a.Currency = prices.Currency
	}
	a.Origin = origin.Of(view)
	if a.RunsOutFirst = shortageOf(a.Answer); a.RunsOutFirst != nil {
		s.findLargest(a, scenario.added)
	}
	return a, ctx.Err()
}

// shortageOf is nil if nothing but what could not be checked stands against an answer.
func shortageOf(a *Answer) *Shortage {
	for _, f := range a.Deciding() {
		switch f.Code {
		case finding.UnreadKind, finding.NotModelled, finding.UncountedPods, finding.InjectedContainers,
			finding.NothingScales:
		case finding.QuotaExceeded, finding.NotAdmitted, finding.AtCeiling:
			return &Shortage{Finding: f}
		default:
			if len(a.Workloads) == 0 {
				return &Shortage{Finding: f}
			}
			return &Shortage{Workload: a.Workloads[0].Object, Reason: a.Workloads[0].Obstacles[0].Reason, Finding: f}
		}
	}
	return nil
}

// findLargest halves the range of multiples. More pods never make a shortage go away.
func (s *simulator) findLargest(a *PeakAnswer, added scaleup.Plan) {
	const tenth = peak.Today / 10
	top := s.workloads.Top()
	if a.Scale != peak.Max {
		top = min(top, a.Scale)
	}
	steps, done := int((top-peak.Today+tenth-1)/tenth)+1, 0
	scaleAt := func(step int) peak.Scale { return min(peak.Today+peak.Scale(step)*tenth, top) }
	s.question.Quick = true
	short := sort.Search(steps, func(step int) bool {
		if done++; s.question.Progress != nil {
			s.question.Progress(done, bits.Len(uint(steps)))
		}
		s.growth, _ = s.workloads.At(scaleAt(step)) // it has fewer pods than the one that was taken
		scenario := s.newScenario(nil, nil)
		scenario.added = added
		shortage := shortageOf(scenario.answer())
		a.RunsOutFirst = cmp.Or(shortage, a.RunsOutFirst)
		return shortage != nil
	})
	if short > 0 {
		a.Largest = scaleAt(short - 1)
	}
}

// addScaled counts the new pods, and lowers each workload's replicas to those that a run has placed.
func (s *scenario) addScaled(a *Answer, run *scheduler.Run) {
	a.Scaled = slices.Clone(s.growth.Scaled)
	unplaced := make([]int64, len(a.Scaled))
	for i, demand := range s.demands {
		if grown := s.grown(i); grown != nil {
			a.NewPods += int(demand.Count)
			unplaced[grown.Scaled] += demand.Count - run.Counts[i]
		}
	}
	for i := range a.Scaled {
		a.Scaled[i].Fits = min(a.Scaled[i].Fits, a.Scaled[i].To-unplaced[i])
	}
	a.Displaced += a.NewPods
}
