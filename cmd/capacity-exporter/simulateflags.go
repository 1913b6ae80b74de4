package main

import (
	"fmt"

	"github.com/alecthomas/kingpin/v2"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/disruption"
)

// scenarioFlags is those that drain, lose, upgrade and peak share.
type scenarioFlags struct {
	sources        *sourceFlags
	additions      []string
	output         string
	all, noScaleUp bool
}

func (f *scenarioFlags) add(clause *kingpin.CmdClause, sources *sourceFlags, helpOfAll string) {
	f.sources = sources
	clause.Flag("add", "First add nodes like a pool's largest. Repeatable.").
		PlaceHolder("POOL[:ZONE]=N").StringsVar(&f.additions)
	addNoScaleUpFlag(clause, &f.noScaleUp)
	sources.addAcceptFlag(clause)
	clause.Flag("all", helpOfAll).BoolVar(&f.all)
	addOutputFlag(clause, &f.output)
}

func (f *scenarioFlags) parseAdditions() (additions []disruption.Addition, err error) {
	for _, given := range f.additions {
		addition, err := disruption.ParseAddition(given)
		if err != nil {
			return nil, fmt.Errorf("--add: %w", err)
		}
		additions = append(additions, addition)
	}
	return additions, nil
}
