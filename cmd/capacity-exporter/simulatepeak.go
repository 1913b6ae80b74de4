package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/alecthomas/kingpin/v2"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/disruption"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/peak"
	"github.com/capacity-exporter/capacity-exporter/internal/view/data"
	"github.com/capacity-exporter/capacity-exporter/internal/view/text"
)

type peakFlags struct {
	scenarioFlags
	scale string
}

func newPeakCommand(parent *kingpin.CmdClause, sources *sourceFlags) command {
	clause := parent.Command("peak",
		"Show whether the pods would run if every workload that an HPA or KEDA scales were at its peak.")
	f := &peakFlags{}
	clause.Flag("scale", "max, or a multiple of today's replicas, such as 2x, which stays within each maximum.").
		Default("max").StringVar(&f.scale)
	f.add(clause, sources, "List every workload, however many.")
	return command{clause: clause, run: f.run}
}

func parseScale(given string) (peak.Scale, error) {
	scale, err := peak.ParseScale(given)
	if err != nil {
		return 0, fmt.Errorf("--scale: %w", err)
	}
	return scale, nil
}

func (f *peakFlags) run(ctx context.Context, env environment) (err error) {
	env.markdown = f.output == markdownOutput
	question := disruption.Question{NoScaleUp: f.noScaleUp}
	if question.Scale, err = parseScale(f.scale); err != nil {
		return err
	}
	if question.Add, err = f.parseAdditions(); err != nil {
		return err
	}
	view, err := f.sources.readToSimulate(ctx, env, peak.Purposes)
	if err != nil {
		return err
	}
	var answer *disruption.PeakAnswer
	env.withProgress("placing pods", func(step func(done, total int)) {
		question.Progress = step
		answer, err = disruption.AskPeak(ctx, view, question)
	})
	switch {
	case err != nil:
		return err
	case f.output == "json":
		err = data.WriteJSON(env.stdout, data.PeakOf(answer))
	default:
		err = env.writeDocument(answer.Origin, text.PeakDocument(answer, f.all))
	}
	return cmp.Or(err, exitFor(answer.Verdict))
}
