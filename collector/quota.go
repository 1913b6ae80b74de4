package collector

import (
	"github.com/capacity-exporter/capacity-exporter/internal/figures"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

func quotaFamily(suffix, help string, labels []string, each func(ledger.QuotaLine, *samples)) family {
	return family{
		name:   "capacity_quota_" + suffix,
		help:   help,
		labels: append([]string{"namespace", "resourcequota", "resource"}, labels...),
		each: func(s *figures.Scrape, out *samples) {
			for _, quota := range s.Books.Quotas {
				for _, line := range quota.Lines {
					out.about(quota.Namespace, quota.Name, line.Key)
					each(line, out)
				}
			}
		},
	}
}

func quotaFamilies() []family {
	add := func(out *samples, resource amount.Resource, value amount.Optional) {
		if value.Known {
			out.add(resource.InBaseUnit(value.Value), resource.Unit())
		}
	}
	return []family{
		quotaFamily("hard", "What a ResourceQuota allows.", []string{"unit"},
			func(line ledger.QuotaLine, out *samples) { add(out, line.Resource, amount.Some(line.Hard)) }),
		quotaFamily("used",
			"What is charged to a ResourceQuota; absent until the quota controller has counted it.", []string{"unit"},
			func(line ledger.QuotaLine, out *samples) { add(out, line.Resource, line.Used) }),
		quotaFamily("used_ratio", "Used over hard.", nil,
			func(line ledger.QuotaLine, out *samples) { out.ratio(line.Used.Over(line.Hard)) }),
	}
}
