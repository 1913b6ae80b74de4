package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/alecthomas/kingpin/v2"
)

// completeFlag is kingpin's. As the first argument, it asks what may stand in place of the last.
const completeFlag = "--completion-bash"

// isCompleting tells when there must be no default command, with which kingpin would offer no commands at all.
func isCompleting(args []string) bool { return len(args) > 0 && args[0] == completeFlag }

func newCompletionCommand(cli *kingpin.Application) command {
	clause := cli.Command("completion", "Print a script that completes commands and flags in a shell.")
	shell := clause.Arg("shell", "bash or zsh.").Required().HintOptions("bash", "zsh").Enum("bash", "zsh")
	return command{clause: clause, run: func(_ context.Context, env environment) error {
		if env.plugin != "" {
			return completedByKubectl(env.plugin)
		}
		script := kingpin.BashCompletionTemplate
		if *shell == "zsh" {
			script = kingpin.ZshCompletionTemplate
		}
		parsed, err := cli.ParseContext(nil)
		if err != nil {
			return err
		}
		return cli.UsageWriter(env.stdout).UsageForContextWithTemplate(parsed, 0, script)
	}}
}

// completedByKubectl says how to turn on the completion of a plugin, which a shell leaves to kubectl.
func completedByKubectl(plugin string) error {
	file := strings.NewReplacer("-", "_", " ", "-").Replace(strings.TrimPrefix(plugin, "kubectl "))
	return fmt.Errorf("kubectl's own completion covers a plugin, once this link is in a directory on PATH:\n"+
		`ln -s "$(command -v %s)" %s`, pluginPrefix+file, completerPrefix+file)
}
