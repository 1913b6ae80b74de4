package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/alecthomas/kingpin/v2"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/machines"
	"github.com/capacity-exporter/capacity-exporter/internal/app"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/machine"
	"github.com/capacity-exporter/capacity-exporter/internal/view/data"
	"github.com/capacity-exporter/capacity-exporter/internal/view/text"
)

type machinesFlags struct {
	sources                   *sourceFlags
	question                  machines.Question
	csv, maxRequested, output string
	sizes, columns            []string
	all                       bool
}

func newMachinesCommand(parent *kingpin.CmdClause, sources *sourceFlags) command {
	clause := parent.Command("machines", "Repack a pool's pods on its own machine types and on others, and rank them.")
	f := &machinesFlags{sources: sources}
	clause.Flag("pool", "The pool to repack. A cluster with one pool needs none.").
		PlaceHolder("NAME").StringVar(&f.question.Pool)
	clause.Flag("machines", "A CSV of types, headed type,cpu,memory_gib and any of price,pods,gpus,arch; - is stdin.").
		PlaceHolder("FILE").StringVar(&f.csv)
	clause.Flag("column", `With --machines: the heading of a field's column, such as "type=API Name". Repeatable.`).
		PlaceHolder("FIELD=HEADING").StringsVar(&f.columns)
	clause.Flag("size", "A type to try, such as cpu=8,memory=32Gi,price=0.38. Repeatable.").
		PlaceHolder("SIZE").StringsVar(&f.sizes)
	addMaxRequestedFlag(clause, &f.maxRequested)
	addSurviveFlag(clause, &f.question.Survive)
	sources.addAcceptFlag(clause)
	clause.Flag("all", "List every type, not only the best.").
		BoolVar(&f.all)
	addOutputFlag(clause, &f.output)
	return command{clause: clause, run: f.run}
}

func (f *machinesFlags) run(ctx context.Context, env environment) (err error) {
	env.markdown = f.output == markdownOutput
	question := f.question
	if question.MaxRequested, err = parseMaxRequested(f.maxRequested); err != nil {
		return err
	}
	if question.Types, err = f.types(env); err != nil {
		return err
	}
	view, err := f.sources.readToSimulate(ctx, env)
	if err != nil {
		return err
	}
	var answer *machines.Answer
	env.withProgress("packing on each type", func(step func(done, total int)) {
		question.Progress = step
		answer, err = machines.Ask(ctx, view, question)
	})
	if err != nil {
		return err
	}
	if f.output == "json" {
		err = data.WriteJSON(env.stdout, data.MachinesOf(answer))
	} else {
		err = env.writeDocument(answer.Origin, text.MachinesDocument(answer, f.all))
	}
	return cmp.Or(err, exitFor(answer.Verdict))
}

func (f *machinesFlags) types(env environment) (types []machine.Type, err error) {
	if f.csv == "" && f.columns != nil {
		return nil, errors.New("--column needs --machines")
	}
	var columns app.PriceListColumns
	for _, choice := range f.columns {
		if err := columns.Choose(choice); err != nil {
			return nil, fmt.Errorf("--column %s: %w", choice, err)
		}
	}
	if f.csv != "" {
		if types, err = readFlagFile(env, f.sources, "--machines", f.csv, columns.ReadCSV); err != nil {
			return nil, err
		}
	}
	for _, size := range f.sizes {
		given, err := app.ParseMachineSize(size)
		if err != nil {
			return nil, fmt.Errorf("--size %s: %w", size, err)
		}
		if slices.ContainsFunc(types, func(other machine.Type) bool { return other.Name == given.Name }) {
			return nil, fmt.Errorf("--size %s: there is a type %s already: name this one with type=NAME",
				size, given.Name)
		}
		types = append(types, given)
	}
	return types, nil
}
