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
	s.addManifest(a)
	for _, c := range candidates {
		a.guesses = append(a.guesses, c.admitted.Guesses...)
	}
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
	a.judge(view.Config.Accept)
}

// judge gives the verdict, and says whether the count is sure.
func (a *Answer) judge(accepted finding.Acceptances) {
	a.Result = a.Findings.Judge(accepted)
	isPartial := len(a.Deciding().Gaps()) > 0 ||
		a.Deciding().Has(finding.InjectedContainers, finding.PendingPodsCompete)
	if isPartial || a.Together && a.Findings.Has(finding.DependsOnOrder) {
		a.FitsAtLeast = 0
	}
	a.UpperBound = a.FitsAtLeast < a.Fits || isPartial
}

// hasRoom reports whether all the pods fit on today's nodes, if what could not be checked is not in their way.
func (a *Answer) hasRoom() bool {
	isAboutRoom := func(f finding.Finding) bool {
		return f.Decides() && f.Code != finding.UnreadKind && f.Code != finding.NotModelled &&
			f.Code != finding.UncountedPods && f.Code != finding.InjectedContainers
	}
	return a.Fits >= a.Wanted && !slices.ContainsFunc(a.Findings, isAboutRoom)
}
