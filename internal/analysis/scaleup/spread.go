package scaleup

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
)

// SpreadCountsOtherZone is a cause of needs_new_nodes.
const SpreadCountsOtherZone finding.Cause = "spread_counts_other_zone"

// countsUnreachableZone holds if Karpenter spreads a pod over a zone in which it cannot add a node for it. Unlike the
// scheduler, it counts the zones of every NodePool, whatever the pod's node selector. It then adds no node that would
// put a zone more than maxSkew ahead of the empty one.
func (c *Catalog) countsUnreachableZone(u scheduler.Unscheduled) bool {
	const key = corev1.LabelTopologyZone
	spreads, honorsTaints := u.Pod.SpreadsOver(key)
	if !spreads {
		return false
	}
	own := slices.DeleteFunc(c.groupsFor(u.Snapshot, u.Pod, nil), func(g *group) bool { return g.NodePool == nil })
	isUnreachable := func(zone string) bool {
		isSelected := func(term []corev1.NodeSelectorRequirement) bool {
			return requirements{}.and(term...).allow(key, zone, true)
		}
		return slices.ContainsFunc(u.Pod.NodeTerms(), isSelected) &&
			!slices.ContainsFunc(own, func(g *group) bool { return g.requirements.allow(key, zone, true) })
	}
	return len(own) > 0 && slices.ContainsFunc(c.groups(), func(g *group) bool {
		if g.NodePool == nil || honorsTaints && !u.Pod.MayTolerateAll(g.NodePool.Spec.Template.Spec.Taints) {
			return false
		}
		zones := slices.Concat(g.requirements.named(key), c.Zones(), []string{unseenZone})
		return slices.ContainsFunc(zones, func(zone string) bool {
			return g.requirements.allow(key, zone, true) && isUnreachable(zone)
		})
	})
}

// asKarpenterSpreads has some pods with the empty zone that Karpenter counts for them, if there is one.
func (c *Catalog) asKarpenterSpreads(left []scheduler.Unscheduled) []scheduler.Unscheduled {
	left = slices.Clone(left)
	for i, u := range left {
		if c.countsUnreachableZone(u) {
			left[i].Pod = u.Pod.WithEmptyDomain(corev1.LabelTopologyZone)
		}
	}
	return left
}
