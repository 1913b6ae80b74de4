package main

import (
	"context"
	"strings"

	"github.com/alecthomas/kingpin/v2"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/diagnosis"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/view/data"
	"github.com/capacity-exporter/capacity-exporter/internal/view/text"
)

type explainFlags struct {
	sources      *sourceFlags
	node, output string
	long         bool
}

func newExplainCommand(cli *kingpin.Application, sources *sourceFlags) command {
	clause := cli.Command("explain",
		"Show whether a node is in danger of evicting pods, why any figure is over 100%, and what is reserved.")
	f := &explainFlags{sources: sources}
	clause.Arg("node", "The node's name.").Required().StringVar(&f.node)
	clause.Flag("long", "Add every margin, the system's usage and the cost.").BoolVar(&f.long)
	addOutputFlag(clause, &f.output)
	return command{clause: clause, run: f.run}
}

func (f *explainFlags) run(ctx context.Context, env environment) error {
	options, err := f.sources.options()
	if err != nil {
		return err
	}
	options.Purposes, options.EveryPod = kube.ForUsage, true
	cluster, err := f.sources.read(ctx, env, options)
	if err != nil {
		return err
	}
	// "kubectl get nodes -o name" prints node/NAME.
	name := strings.TrimPrefix(f.node, "node/")
	if err := checkIsNoOtherThing(cluster.View(), name, "report --by zone", "report --pool "+name); err != nil {
		return err
	}
	result, err := diagnosis.New(cluster.View(), name)
	if err != nil {
		return err
	}
	if f.output == "json" {
		return data.WriteExplainJSON(env.stdout, result)
	}
	env.markdown = f.output == markdownOutput
	return env.writeDocument(result.Origin, text.ExplainDocument(result, f.long))
}
