package main

import (
	"context"
	"errors"

	"github.com/alecthomas/kingpin/v2"
)

func newQuotasCommand(cli *kingpin.Application, sources *sourceFlags) command {
	clause := cli.Command(
		"quotas",
		"Print the ResourceQuota and PriorityClass manifests that enforce the resource pools "+
			"of --config.file. It contacts no cluster.",
	)
	return command{clause: clause, run: func(_ context.Context, env environment) error {
		options, err := sources.options()
		pools := options.Config.ResourcePools
		switch {
		case err != nil:
			return err
		case sources.configFile == "" && !sources.demo:
			return errors.New("quotas needs the resource pools of a --config.file; to see an example, use --demo")
		case sources.configFile == "":
			env.say("note", "these quotas are from an example configuration")
		case len(pools.WithQuota()) == 0:
			env.warn(sources.configFile + ": no resource pool has a quota, so there is nothing to print")
		}
		manifests, err := pools.Manifests()
		if err == nil {
			_, err = env.stdout.Write(manifests)
		}
		return err
	}}
}
