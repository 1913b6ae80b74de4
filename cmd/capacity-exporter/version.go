package main

import (
	"context"
	"fmt"

	"github.com/alecthomas/kingpin/v2"
	"github.com/prometheus/common/version"
)

func newVersionCommand(cli *kingpin.Application) command {
	clause := cli.Command("version", "Show this program's version. It contacts no cluster.")
	return command{clause: clause, run: func(_ context.Context, env environment) error {
		_, err := fmt.Fprintln(env.stdout, version.Print(programName))
		return err
	}}
}
