package main

import (
	"context"
	"strings"

	"github.com/alecthomas/kingpin/v2"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/diagnosis"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/view/data"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
	"github.com/capacity-exporter/capacity-exporter/internal/view/text"
)

type explainFlags struct {
	sources      *sourceFlags
	node, output string
}

func newExplainCommand(cli *kingpin.Application, sources *sourceFlags) command {
	clause := cli.Command("explain",
		"Show whether a node is in danger of evicting pods, why any figure is over 100%, and what is reserved.")
	f := &explainFlags{sources: sources}
	clause.Arg("node", "The node's name.").Required().StringVar(&f.node)
	clause.Flag("output", "Output format: table (with explanations) or json.").
		Short('o').Default("table").EnumVar(&f.output, "table", "json")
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
	result, err := diagnosis.New(cluster.View(), strings.TrimPrefix(f.node, "node/"))
	if err != nil {
		return err
	}
	if f.output == "json" {
		return data.WriteExplainJSON(env.stdout, result)
	}
	if err := env.writeOrigin(result.Origin); err != nil {
		return err
	}
	return text.WriteExplain(env.stdout, result, terminal.StyleOf(env.stdout))
}
