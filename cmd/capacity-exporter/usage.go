package main

import (
	"slices"
	"strings"

	"github.com/alecthomas/kingpin/v2"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/nearest"
)

// usageMessage words a command line's error. Where a command is missing or misspelt, kingpin would name none.
func usageMessage(cli *kingpin.Application, args []string, err error) string {
	parsed, _ := cli.ParseContext(args) // It fails with err again, and has what was understood up to there.
	if parsed == nil {
		return err.Error()
	}
	chosen, next := parsed.SelectedCommand, parsed.Peek()
	named := chosen != nil && (!chosen.Model().Default || slices.Contains(args, chosen.FullCommand()))
	switch {
	case !named && next.Type == kingpin.TokenArg:
		return nearest.Unknown("command", next.Value, commandNames(cli.Model().FlattenedCommands())).Error()
	case named && len(chosen.Model().Commands) > 0:
		return "choose one of " + strings.Join(commandNames(chosen.Model().Commands), ", ")
	}
	return err.Error() + " (try --help)"
}

func commandNames(commands []*kingpin.CmdModel) []string {
	var names []string
	for _, command := range commands {
		names = append(names, command.FullCommand)
	}
	return names
}
