package collector

import (
	"fmt"

	"github.com/capacity-exporter/capacity-exporter/internal/figures"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

func lossSection() section {
	return section{
		title: "Losing nodes",
		about: fmt.Sprintf("With `--loss.label KEY`, [simulated in the background](simulate.md#as-a-series), "+
			"for at most the %d worst values.", ledger.MaxLabelValues),
		families: []family{{
			name: "capacity_loss_unplaced_pods",
			help: "Pods that would find no node if the nodes with this value of the label were lost. " +
				"For the hostname, each pool's worst node only.",
			labels: []string{"label", "value"},
			each: func(s *figures.Scrape, out *samples) {
				for _, loss := range s.Losses {
					out.add(float64(loss.Unplaced), loss.Label, loss.Value)
				}
			},
		}},
	}
}
