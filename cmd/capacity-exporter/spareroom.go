package main

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/alecthomas/kingpin/v2"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/survival"
)

// These flags say how much room the advice on nodes must leave.

func addSurviveFlag(clause *kingpin.CmdClause, goal *survival.Goal) {
	clause.Flag("survive", "Keep the ability to lose any one node, and any one zone, pool or value of this "+
		"node label. "+
		"By default it is the zone; none keeps no room for a loss.").
		PlaceHolder("LABEL").StringVar((*string)(goal))
}

func addMaxRequestedFlag(clause *kingpin.CmdClause, percent *string) {
	clause.Flag("max-requested", "Fill no node beyond this percentage of its cpu or its memory.").
		Default(strconv.Itoa(scheduler.DefaultMaxRequested)).StringVar(percent)
}

func parseMaxRequested(text string) (int64, error) {
	percent, err := strconv.ParseInt(strings.TrimSuffix(text, "%"), 10, 64)
	if err != nil || percent < 1 || percent > 100 {
		return 0, fmt.Errorf("--max-requested: %q is not a whole percentage from 1 to 100", text)
	}
	return percent, nil
}
