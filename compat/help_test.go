package compat

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func helpOf(t *testing.T, name string) string {
	t.Helper()
	output, err := command(t, exporter, append(strings.Fields(name), "--help")...).Output()
	if err != nil {
		t.Fatalf("%s --help: %v", name, err)
	}
	return string(output)
}

func TestEachHelpOpensWithAnExampleThatRuns(t *testing.T) {
	_, list, _ := strings.Cut(helpOf(t, ""), "Commands:")
	names := regexp.MustCompile(`(?m)^  ([a-z][a-z -]+)$`).FindAllStringSubmatch(list, -1)
	if len(names) < 15 {
		t.Fatalf("found only the commands %q", names)
	}
	opening := regexp.MustCompile(`(?s)Example:\n  ([^\n]+)\n\nExit codes:\n  \d.*Flags of every command`)
	for _, name := range names[1:] {
		match := opening.FindStringSubmatch(helpOf(t, name[1]))
		if match == nil {
			t.Errorf("the help of %s has no example or no exit codes", name[1])
		} else if !strings.Contains(match[1], ".yaml") {
			(&shell{dir: t.TempDir()}).run(t, match[1])
		}
	}
}

func TestHelpSurvivesAFullDisk(t *testing.T) {
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Skip("only Linux has /dev/full")
	}
	defer full.Close()
	var stderr strings.Builder
	cmd := command(t, exporter, "fit", "--help")
	cmd.Stdout, cmd.Stderr = full, &stderr
	if _ = cmd.Run(); cmd.ProcessState.ExitCode() != 2 || !strings.HasSuffix(stderr.String(), "no space left on device\n") {
		t.Errorf("exit %d: %s", cmd.ProcessState.ExitCode(), &stderr)
	}
}
