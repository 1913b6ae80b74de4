package main

import (
	"fmt"

	"github.com/alecthomas/kingpin/v2"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
)

// acceptFlag is the repeatable --accept, which adds to the configuration's accept.
type acceptFlag finding.Acceptances

func (f *sourceFlags) addAcceptFlag(clause *kingpin.CmdClause) {
	clause.Flag("accept", "Let the findings with this code change no verdict. Repeatable.").
		PlaceHolder("CODE[:NAMESPACE[/NAME]]").SetValue(&f.accept)
}

func (a *acceptFlag) Set(text string) error {
	acceptance, err := finding.ParseAcceptance(text)
	if err != nil {
		return fmt.Errorf("--accept: %w", err)
	}
	*a = append(*a, acceptance)
	return nil
}

func (*acceptFlag) String() string     { return "" }
func (*acceptFlag) IsCumulative() bool { return true }
