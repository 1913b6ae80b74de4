package main

import (
	"context"

	"github.com/alecthomas/kingpin/v2"

	"github.com/capacity-exporter/capacity-exporter/internal/app"
)

func newSnapshotCommand(cli *kingpin.Application, sources *sourceFlags) command {
	clause := cli.Command("snapshot",
		"Write the cluster to stdout as a file for --from-file. It holds no environment, command or Secret.")
	return command{clause: clause, run: func(ctx context.Context, env environment) error {
		options, err := sources.options()
		if err != nil {
			return err
		}
		return sources.withInput(env, func(input app.Input) error {
			return app.WriteSnapshot(ctx, input, options, env.stdout)
		})
	}}
}
