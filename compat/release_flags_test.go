package compat

import (
	"regexp"
	"strings"
	"testing"
)

var (
	manCommand = regexp.MustCompile(`^\\fB([a-z][a-z-]*(?: [a-z][a-z-]*)*)`)
	manFlag    = regexp.MustCompile(`^\\fB(?:(-\w), )?(--[\w.-]+)(?:=(.*))?\\fR$`)
	// The manual shows a placeholder, in capitals, where a flag has no default.
	manPlaceholder = regexp.MustCompile(`^[A-Z][^a-z0-9]*$`)
)

// The manual does not show a switch's default. The tests of routes and series hold those of serve.
func TestReleaseFlags(t *testing.T) {
	current := facts{}
	for _, program := range []string{exporter, observer} {
		scope, previous := program, ""
		for line := range strings.SplitSeq(mustRun(t, program, "--help-man").stdout, "\n") {
			if match := manCommand.FindStringSubmatch(line); match != nil && previous == ".SS" {
				scope = program + " " + match[1]
				current.addf("%s", scope)
			}
			if match := manFlag.FindStringSubmatch(line); match != nil {
				addFlag(current, scope+" "+match[2], match[1], match[3])
			}
			previous = line
		}
	}
	checkEveryRelease(t, "flags", current)
}

func addFlag(current facts, name, short, value string) {
	if short != "" {
		current.addf("%s is also %s", name, short)
	}
	if value == "" {
		current.addf("%s is a switch", name)
		return
	}
	current.addf("%s takes a value", name)
	if value = strings.Trim(value, `"`); value != "" && !manPlaceholder.MatchString(value) {
		current.addf("%s defaults to %s", name, value)
	}
}
