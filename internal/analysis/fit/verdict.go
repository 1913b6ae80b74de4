package fit

import (
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// The causes of what a reader should know and the count does not show.
const (
	CountedUnready finding.Cause = "counted_unready"
	PoolsMayGrow   finding.Cause = "pools_may_grow"
)

// finish adds the findings that every form of question has, and gives the verdict.
func (s *solver) finish(a *Answer, candidates []*candidate) {
	view := s.snapshot.View
	a.addManifest(&s.manifest, s.rules.Quotas)
	if !view.Coverage(kube.Pod).HasObjects() {
		a.Findings = append(a.Findings, finding.UnreadWhole(kube.Pod))
	}
	for i, node := range s.snapshot.Nodes {
		if a.Fits > 0 && a.Nodes[i].Fits > 0 && !node.Ready {
			unready := finding.NodeNotReady.About(CountedUnready.With(), finding.Named(kube.Node.Name, node.Name)...)
			a.Findings = append(a.Findings, unready.Informing())
		}
	}
	if a.Findings.Has(finding.NoRoom) {
		var pools []string
		for _, left := range a.left[:min(len(a.left), mostExplained)] {
			if c := candidates[left.Demand]; !c.EveryNode && c.Autoscaled == nil {
				pools = append(pools, s.catalog.PoolsFor(left.Snapshot, left.Pod, ledger.AutoscaledUnknown)...)
			}
		}
		a.Findings.Add(finding.Assumption, PoolsMayGrow.With(), finding.Named("Pool", pools...))
	}
	a.Result = a.Findings.Judge(view.Config.Accept)
	if len(a.Deciding().Gaps()) > 0 || a.Together && a.Findings.Has(finding.DependsOnOrder) {
		a.FitsAtLeast = 0
	}
	a.UpperBound = a.FitsAtLeast < a.Fits || len(a.Deciding().Gaps()) > 0
}

// hasRoom reports whether all the pods fit on today's nodes, if what could not be checked is not in their way.
func (a *Answer) hasRoom() bool {
	isAboutRoom := func(f finding.Finding) bool {
		return f.Decides() && f.Code != finding.UnreadKind && f.Code != finding.NotModelled &&
			f.Code != finding.UncountedPods
	}
	return a.Fits >= a.Wanted && !slices.ContainsFunc(a.Findings, isAboutRoom)
}
