package collector

import (
	"strconv"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/fit"
	"github.com/capacity-exporter/capacity-exporter/internal/figures"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

func roomFamily(suffix, help string, pick func(ledger.Room) int64) family {
	return poolFamily(suffix, help, []string{"resource", "unit"}, func(pool *ledger.PoolBooks, out *samples) {
		for _, room := range pool.Rooms {
			out.amount(room.Resource, amount.Some(pick(room)))
		}
	})
}

func roomFamilies() []family {
	return []family{
		roomFamily("largest_request",
			"The most of a resource that one new pod could get on one schedulable node, taints aside.",
			func(room ledger.Room) int64 { return room.Largest }),
		roomFamily("stranded",
			"The part of free on nodes where something else ran out: "+
				"no pod slot, under 100m of cpu or under 128Mi of memory.",
			func(room ledger.Room) int64 { return room.Stranded }),
	}
}

func classFamily(suffix, help string, labels []string, each func(*fit.ClassRoom, *samples)) family {
	return family{
		name:   "capacity_class_" + suffix,
		help:   help,
		labels: append([]string{"resource_pool", "class"}, labels...),
		each: func(s *figures.Scrape, out *samples) {
			for i := range s.Headroom.Classes {
				out.about(s.Headroom.Classes[i].Pool.Name, s.Headroom.Classes[i].Name)
				each(&s.Headroom.Classes[i], out)
			}
		},
	}
}

func classFamilies() []family {
	return []family{
		classFamily("fits", "How many more pods of the class can start now, by the nodes and the quotas.", nil,
			func(class *fit.ClassRoom, out *samples) { out.add(float64(class.Fits)) }),
		classFamily("fits_after_node_loss", "How many more could start without the node that takes most of them.", nil,
			func(class *fit.ClassRoom, out *samples) { out.add(float64(class.FitsAfterNodeLoss)) }),
		classFamily("limited_by",
			"1, with what stops one more: quota, a resource, or another of fit's reasons.", []string{"limit"},
			func(class *fit.ClassRoom, out *samples) { out.add(1, string(class.LimitedBy)) }),
		classFamily("info",
			"1, with whether an autoscaler would add a node that lets one more start: "+
				"true, false or unknown.", []string{"autoscaled"},
			func(class *fit.ClassRoom, out *samples) { out.add(1, class.Autoscaled.String()) }),
		classFamily("requested",
			"What one pod of the class requests, its sidecar included.", []string{"resource", "unit"},
			func(class *fit.ClassRoom, out *samples) {
				for _, requirement := range class.Requirements {
					if requirement.Requested > 0 {
						out.amount(requirement.Resource, amount.Some(requirement.Requested))
					}
				}
			}),
		{
			name:   "capacity_resource_pool_info",
			help:   "1, with the namespace and the ResourceQuota, which are empty if the pool has none.",
			labels: []string{"resource_pool", "namespace", "resourcequota", "default", "public"},
			each:   resourcePoolInfo,
		},
		{
			name:   "capacity_resource_pool_quota_enforced",
			help:   "1 when the cluster has the ResourceQuota that the quotas command prints for the pool, else 0.",
			labels: []string{"resource_pool"},
			each: func(s *figures.Scrape, out *samples) {
				for _, pool := range s.Headroom.Pools.WithQuota() {
					if s.Books.Known.Quotas {
						out.flag(pool.EnforcedBy(s.Books.QuotasIn(pool.Namespace)), pool.Name)
					}
				}
			},
		},
	}
}

func resourcePoolInfo(s *figures.Scrape, out *samples) {
	if !s.Books.Known.Nodes {
		return
	}
	for _, pool := range s.Headroom.Pools {
		quota := ""
		if pool.Quota != nil {
			quota = pool.PriorityClass
		}
		out.add(1, pool.Name, pool.Namespace, quota, strconv.FormatBool(pool.Default), strconv.FormatBool(pool.Public))
	}
}
