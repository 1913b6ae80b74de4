package disruption

import (
	"cmp"
	"maps"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scaleup"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// The causes of advice on new nodes that is not whole.
const (
	NoNodesFound   finding.Cause = "no_nodes_found"
	FewerMayDo     finding.Cause = "fewer_may_do"
	NoNodesAreSure finding.Cause = "no_nodes_are_sure"
)

// otherPoolsSteps is the share of the budget for trying whether another pool needs fewer nodes.
const otherPoolsSteps = 30_000_000

func (s *scenario) addNodesNeeded(a *Answer, failed *scheduler.Run) (findings finding.List) {
	pods := s.replacements()
	needed := s.fewestNodes(failed.Unscheduled, s.catalog.TemplatesFor(s.snapshot, pods...))
	if !needed.IsFound {
		return finding.List{finding.AdviceIncomplete.About(NoNodesFound.With())}
	}
	if !needed.IsLeast {
		findings = finding.List{finding.AdviceIncomplete.About(FewerMayDo.With())}
	}
	a.NodesNeeded, a.CostOfNeeded = s.catalog.Describe(needed.Plan), s.catalog.Cost(needed.Plan)
	isHopeless := map[finding.Object]bool{}
	for demand := range needed.Hopeless {
		isHopeless[s.snapshot.SubjectOf(pods[demand])] = true
	}
	for i := range a.Workloads {
		w := &a.Workloads[i]
		w.FitsOnNewNodes = new(!isHopeless[w.Object])
		delete(isHopeless, w.Object)
	}
	atRisk := slices.SortedFunc(maps.Keys(isHopeless), func(a, b finding.Object) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	findings.Add(finding.AdviceIncomplete, NoNodesAreSure.With(), atRisk)
	return findings
}

// fewestNodes prefers the pools that the pods come from, and then tries whether another needs fewer nodes.
func (s *scenario) fewestNodes(left []scheduler.Unscheduled, templates []scaleup.Template) scaleup.Needed {
	preferring := func(pools map[string]bool) scaleup.Needed {
		rank := func(t scaleup.Template) int {
			switch pool := s.catalog.Pool(t); {
			case pools[pool]:
				return 0
			case pool != ledger.Unpooled:
				return 1
			}
			return 2 // a node of no pool is the hardest to get another of
		}
		byRank := func(a, b scaleup.Template) int { return rank(a) - rank(b) }
		return s.catalog.Fewest(left, slices.SortedStableFunc(slices.Values(templates), byRank), s.try)
	}
	isHome := map[string]bool{}
	for _, one := range left {
		if home := s.view.Books.Node(s.leftOver(one)[0].Node); home != nil {
			isHome[home.Pool] = true
		}
	}
	best, isTried, budget := preferring(isHome), map[string]bool{}, s.snapshot.Budget
	if len(isHome) == 1 {
		isTried = isHome
	}
	budget.Within(otherPoolsSteps, func() {
		for _, t := range templates {
			pool := s.catalog.Pool(t)
			if isTried[pool] || budget.IsSpent() || best.IsFound && best.Plan.Total() <= 1 {
				continue
			}
			isTried[pool] = true
			other := preferring(map[string]bool{pool: true})
			isSmaller := other.Plan.Total() < best.Plan.Total() && len(other.Hopeless) <= len(best.Hopeless)
			if other.IsFound && (isSmaller || !best.IsFound) {
				best = other
			}
		}
	})
	return best
}
