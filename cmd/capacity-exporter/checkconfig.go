package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/alecthomas/kingpin/v2"

	"github.com/capacity-exporter/capacity-exporter/internal/app"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
)

func newCheckConfigCommand(cli *kingpin.Application, sources *sourceFlags) command {
	clause := cli.Command("check-config", "Check a configuration file. It contacts no cluster.")
	file := clause.Arg("file", "The file. By default, that of --config.file.").String()
	return command{clause: clause, run: func(_ context.Context, env environment) error {
		path := cmp.Or(*file, sources.configFile)
		if path == "" {
			return errors.New("name the file to check")
		}
		if _, err := app.LoadConfig(path); err != nil {
			return err
		}
		_, err := fmt.Fprintln(env.stdout, terminal.Escape(path), "is valid.")
		return err
	}}
}
