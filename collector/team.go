package collector

import (
	"fmt"

	"github.com/capacity-exporter/capacity-exporter/internal/figures"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

func teamSection() section {
	return section{
		title: "Teams",
		about: fmt.Sprintf("With `--team.label KEY`: pods summed by their label, or else their namespace's. With "+
			"neither the team is `%s`, or `%s` while namespaces cannot be read. Beyond the %d teams that request "+
			"most CPU, the rest are `%s`.",
			ledger.NoLabel, ledger.UnknownLabel, ledger.MaxLabelValues, ledger.OtherLabels),
		families: []family{
			teamFamily(ledger.Requested, "Requests of a team's pods on a pool. For pods, their number."),
			teamFamily(ledger.Limit, "Limits of a team's pods on a pool."),
			teamFamily(ledger.Usage,
				"Usage of a team's pods on a pool, when four in five running ones reported."+cached),
			teamCostFamily(),
		},
	}
}

func teamFamily(measure ledger.Measure, help string) family {
	return family{
		name:   "capacity_team_" + string(measure),
		help:   help,
		labels: []string{"team", "pool", "resource", "unit"},
		each: func(s *figures.Scrape, out *samples) {
			for _, holding := range s.Teams {
				out.about(holding.Team, holding.Pool)
				out.demands(holding.Demands, measure)
			}
		},
	}
}
