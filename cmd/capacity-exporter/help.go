package main

import (
	"bytes"
	"os"
	"strings"

	"github.com/alecthomas/kingpin/v2"
)

// helpTemplate has what is particular to a command first, and the flags of every command last.
const helpTemplate = `
{{- with .Context.SelectedCommand -}}
usage: {{$.App.Name}} {{.FullCommand}}{{if .Commands}} <command>{{end}} [<flags>]
{{- range .Args}} {{if .Required}}<{{.Name}}>{{else}}[<{{.Name}}>]{{end}}{{end}}

{{.Help | Wrap 0}}
{{- with .HelpLong}}
{{.}}{{end}}
{{- with .Args}}
Arguments:
{{. | ArgsToTwoColumns | FormatTwoColumns}}{{end}}
{{- with .Flags}}
Flags:
{{. | FlagsToTwoColumns | FormatTwoColumns}}{{end}}
{{- if .Commands}}{{template "commands" .}}{{end}}
{{- else -}}
usage: {{.App.Name}} [<flags>] <command> [<args> ...]

{{.App.Help | Wrap 0}}
Examples:
  {{.App.Name}} --demo
  {{.App.Name}} --demo check
{{template "commands" .App}}
{{- end}}
Flags of every command:
{{.App.Flags | FlagsToTwoColumns | FormatTwoColumns}}
{{- define "commands"}}
Commands:
{{range .FlattenedCommands}}{{if not .Hidden}}  {{.FullCommand}}{{if .Default}} (the default){{end}}
{{.Help | Wrap 6}}{{end}}{{end}}
{{- end}}`

// setHelp gathers the help before it is written, since kingpin panics if it cannot write.
func setHelp(cli *kingpin.Application, env environment) {
	var help bytes.Buffer
	cli.UsageTemplate(helpTemplate).UsageWriter(&help).Terminate(func(code int) {
		if _, err := help.WriteTo(env.stdout); err != nil {
			env.say("error", err.Error())
			code = exitBadInput
		}
		os.Exit(code)
	})
}

const (
	plainExits   = "0 if it worked, and 2 for bad input or no cluster."
	verdictExits = "0 for yes, 1 for no, 3 if it cannot tell, and 2 for bad input."
	adviceExits  = "0 with an answer, 1 if the pods cannot be held, 3 if it cannot tell,\n  and 2 for bad input."
)

// examples has, for each command, its arguments and its exit codes.
var examples = map[string][2]string{
	"serve": {"--demo --web.enable-fit", "0 after a signal, and 2 if it cannot start."},
	"check": {
		"--demo --fail-on critical",
		"1 for a finding at or above --fail-on, else 3 if something could not\n" +
			"  be read, 2 for bad input, and otherwise 0.",
	},
	"report":            {"--demo --by pool", plainExits},
	"explain":           {"--demo example-general-2", plainExits},
	"snapshot":          {"--demo > cluster.json", plainExits},
	"quotas":            {"--demo", plainExits},
	"check-config":      {"config.yaml", "0 if the file is valid, and 2 if not."},
	"reserve":           {"--provider gke --kubernetes-version 1.34 --cpu 4 --memory 16Gi", "0, or 2 for bad input."},
	"fit":               {"--demo --cpu 2 --memory 4Gi --replicas 3", verdictExits},
	"rightsize":         {"--demo -n shop", "0, 3 if something that it needs could not be read, and 2 for bad input."},
	"simulate drain":    {"--demo example-general-3", verdictExits},
	"simulate lose":     {"--demo --each zone", verdictExits},
	"simulate upgrade":  {"--demo --pool general", verdictExits},
	"simulate peak":     {"--demo --scale 2x", verdictExits},
	"simulate shrink":   {"--demo --pool general", adviceExits},
	"simulate machines": {"--demo --pool notebooks --size cpu=8,memory=32Gi", adviceExits},
	"version":           {"", "0."},
	"completion":        {"bash", "0, or 2 for another shell."},
}

func exampleOf(program, command string) string {
	example := examples[command]
	line := strings.TrimSpace(program + " " + command + " " + example[0])
	return "Example:\n  " + line + "\n\nExit codes:\n  " + example[1] + "\n"
}
