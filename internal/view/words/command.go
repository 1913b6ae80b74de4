package words

import (
	"regexp"
	"slices"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/check"
)

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// Command joins some arguments so that a shell reads each as it is.
func Command(arguments ...string) string {
	quoted := slices.Clone(arguments)
	for i, argument := range quoted {
		if !plainWord.MatchString(argument) {
			quoted[i] = "'" + strings.ReplaceAll(argument, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// Invocation gives, for a cluster's name, the words with which a command about that cluster starts.
type Invocation func(cluster string) []string

// Next is a finding's next step with its command.
func (i Invocation) Next(cluster string, f *check.Finding) (step, command string) {
	step, arguments := nextStep(f)
	program := i(cluster)
	return step, program[0] + " " + Command(slices.Concat(program[1:], arguments)...)
}
