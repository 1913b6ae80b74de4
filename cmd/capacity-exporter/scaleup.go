package main

import "github.com/alecthomas/kingpin/v2"

// addNoScaleUpFlag adds --scale-up, whose negation kingpin spells --no-scale-up.
func addNoScaleUpFlag(clause *kingpin.CmdClause, isOff *bool) {
	var isOn bool
	clause.Flag("scale-up", "Count on the nodes that autoscalers can add. --no-scale-up asks about today's alone.").
		Default("true").Action(func(*kingpin.ParseContext) error {
		*isOff = !isOn
		return nil
	}).BoolVar(&isOn)
}
