package main

import (
	"context"
	"errors"

	"github.com/alecthomas/kingpin/v2"
)

func newQuotasCommand(app *kingpin.Application, sources *sourceFlags) command {
	clause := app.Command("quotas", "Print the ResourceQuota and PriorityClass manifests that enforce the resource pools of --config.file. It contacts no cluster.")
	return command{clause: clause, run: func(_ context.Context, env environment) error {
		s, err := sources.open(env)
		switch {
		case err != nil:
			return err
		case s.configFile == "" && !s.demo:
			return errors.New("quotas needs the resource pools of a --config.file; to see an example, use --demo")
		case s.configFile == "":
			env.say("note", "these quotas are from an example configuration")
		case len(s.config.ResourcePools.WithQuota()) == 0:
			env.warn(s.configFile + ": no resource pool has a quota, so there is nothing to print")
		}
		manifests, err := s.config.ResourcePools.Manifests()
		if err == nil {
			_, err = env.stdout.Write(manifests)
		}
		return err
	}}
}
