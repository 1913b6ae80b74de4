package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kingpin/v2"

	"github.com/capacity-exporter/capacity-exporter/internal/docstest"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

//go:generate go test -run TestReference -update-docs .

func TestReferenceOfFlags(t *testing.T) {
	cli, _, _ := newCommandLine(nil, environment{})
	model := cli.Model()
	page := "## Every command\n\n" + listFlags(model.Flags)
	firstWith := map[string]string{}
	for _, command := range model.FlattenedCommands() {
		page += fmt.Sprintf("\n## %s\n\n%s\n", command.FullCommand, command.Help)
		var arguments string
		for _, arg := range command.Args {
			arguments += fmt.Sprintf("- `%s`: %s\n", strings.ToUpper(arg.Name), arg.Help)
		}
		switch list := arguments + listFlags(command.Flags); {
		case list == "":
		case firstWith[list] != "":
			page += fmt.Sprintf("Its flags are those of `%s`.\n", firstWith[list])
		default:
			firstWith[list] = command.FullCommand
			page += "\n" + list
		}
	}
	docstest.Check(t, "../../docs/flags.md", "flags", page)
}

func listFlags(flags []*kingpin.FlagModel) string {
	var list strings.Builder
	for _, flag := range flags {
		// Socket activation is a flag on Linux only, and the page must be the same everywhere.
		if flag.Hidden || slices.Contains([]string{"help", "version", "web.systemd-socket"}, flag.Name) {
			continue
		}
		name, help := "--"+flag.Name, flag.Help
		if !flag.IsBoolFlag() {
			name += "=" + strings.Trim(flag.FormatPlaceHolder(), `"`)
		}
		if flag.Short != 0 {
			name = fmt.Sprintf("-%c`, `%s", flag.Short, name)
		}
		fmt.Fprintf(&list, "- `%s`: %s\n", strings.TrimSuffix(name, "="), strings.ReplaceAll(help, "*", `\*`))
	}
	return list.String()
}

func TestReferenceOfSnapshots(t *testing.T) {
	snapshot := runProgram(t, "", "snapshot --demo").ok(t)
	header := strings.TrimSuffix(strings.Split(snapshot, "\n")[1], ",")
	var kinds []string
	for _, list := range regexp.MustCompile(`"kind":"(\w+)List"`).FindAllStringSubmatch(snapshot, -1) {
		kinds = append(kinds, list[1])
	}
	docstest.Check(t, "../../docs/files.md", "example",
		fmt.Sprintf("```json\n%s\n```\n\nIts kinds are %s.\n", header, strings.Join(kinds, ", ")))
}

func TestReferenceOfACompleteDump(t *testing.T) {
	script := "mkdir dump\nfor api in"
	width := len("for api in")
	for _, kind := range kube.Kinds(kube.ForEverything) {
		if kind.Resource == "" {
			continue
		}
		path := strings.TrimSuffix(kind.Path()+"/"+kind.Only.Name, "/")
		if width += 1 + len(path); width > 115 {
			script, width = script+" \\\n ", 2+len(path)
		}
		script += " " + path
	}
	docstest.Check(t, "../../docs/files.md", "dump", "```sh\n"+script+`; do
  file="dump/$(echo "$api" | tr / _).json"
  kubectl get --raw "$api" > "$file" || rm "$file"
done
`+"```\n")
}
