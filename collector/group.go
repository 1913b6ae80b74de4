package collector

import (
	"fmt"

	"github.com/capacity-exporter/capacity-exporter/internal/figures"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

func groupSection() section {
	return section{
		title: "Groups",
		about: fmt.Sprintf("With `--group.label KEY`: the pools' nodes summed by a label. Nodes without it have the "+
			"value `%s`. Beyond the %d values with most nodes, the rest are `%s`.",
			ledger.NoLabel, ledger.MaxLabelValues, ledger.OtherLabels),
		families: []family{
			groupFamily("nodes", "Nodes with this value of the label, in any state.", nil,
				func(group ledger.Group, out *samples) { out.add(float64(len(group.Nodes))) }),
			groupAmountFamily("allocatable", "What the scheduler may give to pods on the group's nodes.",
				func(a *ledger.Account) amount.Optional { return amount.Some(a.Allocatable) }),
			groupAmountFamily("requested", "Requests of the pods on the group's nodes. For pods, their number.",
				func(a *ledger.Account) amount.Optional { return a.Requested }),
			groupAmountFamily("limit", "Limits of the pods on the group's nodes.",
				func(a *ledger.Account) amount.Optional { return a.Limit }),
			groupAmountFamily("usage", "Usage of the group's nodes that reported, system included."+cached,
				func(a *ledger.Account) amount.Optional { return a.Usage }),
		},
	}
}

func groupFamily(suffix, help string, labels []string, each func(ledger.Group, *samples)) family {
	return family{
		name:   "capacity_group_" + suffix,
		help:   help,
		labels: append([]string{"label", "value"}, labels...),
		each: func(s *figures.Scrape, out *samples) {
			for _, group := range s.Groups {
				out.about(group.Label, group.Name)
				each(group, out)
			}
		},
	}
}

func groupAmountFamily(suffix, help string, pick func(*ledger.Account) amount.Optional) family {
	f := amountFigure(suffix, help, pick)
	each := func(group ledger.Group, out *samples) { f.addSamples(group.Accounts, out) }
	return groupFamily(f.suffix, f.help, f.labels, each)
}
