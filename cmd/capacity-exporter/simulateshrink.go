package main

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/alecthomas/kingpin/v2"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/shrink"
	"github.com/capacity-exporter/capacity-exporter/internal/app"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/view/data"
	"github.com/capacity-exporter/capacity-exporter/internal/view/text"
)

type shrinkFlags struct {
	sources                        *sourceFlags
	question                       shrink.Question
	maxRequested, requests, output string
	all                            bool
}

func newShrinkCommand(parent *kingpin.CmdClause, sources *sourceFlags) command {
	clause := parent.Command("shrink", "Show which nodes can all go together, and why each of the others must stay.")
	f := &shrinkFlags{sources: sources}
	clause.Arg("node", "Ask about this node alone, and why its autoscaler has not removed it.").
		StringVar(&f.question.Node)
	clause.Flag("pool", "Remove only nodes of this pool. Their pods may move to any.").
		PlaceHolder("NAME").StringVar(&f.question.Pool)
	addMaxRequestedFlag(clause, &f.maxRequested)
	addSurviveFlag(clause, &f.question.Survive)
	clause.Flag("requests", "First give pods the requests in this output of rightsize -o json; - is stdin.").
		PlaceHolder("FILE").StringVar(&f.requests)
	sources.addAcceptFlag(clause)
	clause.Flag("all", "List every node and every move, however many.").
		BoolVar(&f.all)
	addOutputFlag(clause, &f.output)
	return command{clause: clause, run: f.run}
}

func (f *shrinkFlags) run(ctx context.Context, env environment) error {
	env.markdown = f.output == markdownOutput
	answer, err := f.ask(ctx, env)
	if err != nil {
		return err
	}
	if f.output == "json" {
		err = data.WriteJSON(env.stdout, data.ShrinkOf(answer))
	} else {
		err = env.writeDocument(answer.Origin, text.ShrinkDocument(answer, f.all))
	}
	return cmp.Or(err, exitFor(answer.Verdict))
}

func (f *shrinkFlags) ask(ctx context.Context, env environment) (answer *shrink.Answer, err error) {
	question := f.question
	if question.Node = strings.TrimPrefix(question.Node, "node/"); question.Node != "" && question.Pool != "" {
		return nil, errors.New("give a node's name or --pool, not both")
	}
	if question.MaxRequested, err = parseMaxRequested(f.maxRequested); err != nil {
		return nil, err
	}
	var purposes []kube.Purpose
	if f.requests != "" {
		purposes = append(purposes, kube.ForWorkloads)
		question.Requests, err = readFlagFile(env, f.sources, "--requests", f.requests, app.ReadAdvice)
		if err != nil {
			return nil, err
		}
	}
	view, err := f.sources.readToSimulate(ctx, env, purposes...)
	if err != nil {
		return nil, err
	}
	err = checkIsNoOtherThing(view, question.Node, "simulate shrink", "simulate shrink --pool "+question.Node)
	if err != nil {
		return nil, err
	}
	env.withProgress("trying to remove nodes", func(step func(done, total int)) {
		question.Progress = step
		answer, err = shrink.Ask(ctx, view, question)
	})
	return answer, err
}
