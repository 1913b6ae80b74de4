package disruption

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/eviction"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/kube"
)

// judgeLoss asks whether every workload that can be restarted keeps its service, or regains it with nobody's help.
func (s *scenario) judgeLoss(a *Answer, d *scheduler.Decision) finding.List {
	findings := s.rules.CheckControlPlane(s.books())
	for _, f := range s.outcome.Findings {
		// A kubelet that is gone ends no pod, and there is no cordon to come back to.
		if f.Code != finding.PodStuck && f.Code != finding.NodeNotReady && f.Code != finding.PodReturns {
			findings = append(findings, forced(f)...)
		}
	}
	var waiting []*kube.PodFacts
	for _, demand := range s.demands {
		if demand.AfterDeletion {
			waiting = append(waiting, demand.Replaces...)
		}
	}
	// Which replacements the lost nodes hold up depends on the run, so the first that does harm is shown.
	stalled := d.Shown.Stalled
	down := s.rules.JudgeDown(s.pinned, slices.Concat(waiting, stalled))
	for i := 0; i < len(d.Stalls) && down.Judge(s.view.Config.Accept).Verdict == finding.Enough; i++ {
		if other := s.rules.JudgeDown(s.pinned, slices.Concat(waiting, d.Stalls[i])); slices.ContainsFunc(other,
			finding.Finding.Decides) {
			stalled, down = d.Stalls[i], other
		}
	}
	waiting = append(waiting, stalled...)
	for _, pod := range waiting {
		a.AwaitingDeletion = append(a.AwaitingDeletion,
			withCause(pod, PodCause(cmp.Or(s.waitOf(pod), eviction.BlockedByLost))))
	}
	s.addHurt(a, waiting, d.Shown)
	return append(findings, down...)
}

// forced is a drain's finding where pods end without anybody's leave, as in a loss or an upgrade.
func forced(f finding.Finding) finding.List {
	switch {
	case f.Code == finding.PodNotReplaced, f.Code == finding.EmptyDir, f.Code == finding.LocalData:
		return finding.List{f.Informing()}
	// A Job that fails is lost like a pod that runs once, so not knowing changes no verdict.
	case f.Code == finding.UnreadKind && f.Objects[0].Kind == kube.Job.Name:
		return nil
	}
	return finding.List{f}
}

func (s *scenario) addHurt(a *Answer, waiting []*kube.PodFacts, run *scheduler.Run) {
	isPinned, isWaiting, isUnplaced := sets.New(s.pinned...), sets.New(waiting...), sets.New[*kube.PodFacts]()
	for _, left := range run.Unscheduled {
		isUnplaced.Insert(s.leftOver(left)...)
	}
	for _, remaining := range s.rules.Remaining(s.outcome.Replaced) {
		hurt := HurtWorkload{Remaining: remaining}
		for _, pod := range remaining.Down {
			switch {
			case isPinned.Has(pod):
				hurt.Pinned++
			case isUnplaced.Has(pod):
				hurt.Unplaced++
			case isWaiting.Has(pod):
				hurt.Waiting++
			}
		}
		a.Hurt = append(a.Hurt, hurt)
	}
	slices.SortStableFunc(a.Hurt, func(a, b HurtWorkload) int {
		staysDown := func(w HurtWorkload) int { return min(w.Pinned+w.Waiting+w.Unplaced, 1) }
		return cmp.Or(staysDown(b)-staysDown(a), a.Remain*b.Replicas-b.Remain*a.Replicas,
			cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
}
