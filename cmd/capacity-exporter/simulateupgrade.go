package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/alecthomas/kingpin/v2"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/disruption"
	"github.com/capacity-exporter/capacity-exporter/internal/view/data"
	"github.com/capacity-exporter/capacity-exporter/internal/view/text"
)

type upgradeFlags struct {
	scenarioFlags
	pool, strategy, maxSurge, maxUnavailable string
}

func newUpgradeCommand(parent *kingpin.CmdClause, sources *sourceFlags) command {
	clause := parent.Command("upgrade",
		"Show whether a rolling upgrade of a pool's nodes would get through, and where it would stick.")
	f := &upgradeFlags{}
	clause.Flag("pool", "The pool to upgrade. A cluster with one pool needs none.").
		PlaceHolder("NAME").StringVar(&f.pool)
	clause.Flag("strategy", "How the nodes are rolled: eks, gke, aks or in-place. By default, as their provider does.").
		PlaceHolder("NAME").EnumVar(&f.strategy, disruption.Strategies()...)
	clause.Flag("max-surge", "How many nodes are added first, or a percentage. By default, the platform's own.").
		PlaceHolder("N").StringVar(&f.maxSurge)
	clause.Flag("max-unavailable", "How many nodes are drained with no surge node to take their place.").
		PlaceHolder("N").StringVar(&f.maxUnavailable)
	f.add(clause, sources, "List every step and workload, however many.")
	return command{clause: clause, run: f.run}
}

func (f *upgradeFlags) question() (q disruption.UpgradeQuestion, err error) {
	q = disruption.UpgradeQuestion{Pool: f.pool, Strategy: disruption.Strategy(f.strategy), NoScaleUp: f.noScaleUp}
	if f.maxSurge != "" {
		if q.MaxSurge, err = disruption.ParseNodeCount(f.maxSurge); err != nil {
			return q, fmt.Errorf("--max-surge: %w", err)
		}
	}
	if f.maxUnavailable != "" {
		if q.MaxUnavailable, err = disruption.ParseNodeCount(f.maxUnavailable); err != nil {
			return q, fmt.Errorf("--max-unavailable: %w", err)
		}
	}
	q.Add, err = f.parseAdditions()
	return q, err
}

func (f *upgradeFlags) run(ctx context.Context, env environment) error {
	env.markdown = f.output == markdownOutput
	question, err := f.question()
	if err != nil {
		return err
	}
	view, err := f.sources.readToSimulate(ctx, env)
	if err != nil {
		return err
	}
	var answer *disruption.UpgradeAnswer
	env.withProgress("rehearsing steps", func(step func(done, total int)) {
		question.Progress = step
		answer, err = disruption.AskUpgrade(ctx, view, question)
	})
	switch {
	case err != nil:
		return err
	case f.output == "json":
		err = data.WriteJSON(env.stdout, data.UpgradeOf(answer))
	default:
		err = env.writeDocument(answer.Origin, text.UpgradeDocument(answer, f.all))
	}
	return cmp.Or(err, exitFor(answer.Verdict))
}
