package fit

import (
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scaleup"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
)

// scaleUp settles an answer that rests on autoscalers whose limits were read. Its counts stay those of today's nodes.
func (s *solver) scaleUp(a *Answer) {
	if s.isTrial || !s.catalog.MayResolve(a.Findings) || a.Deciding().Has(finding.QuotaExceeded, finding.NotAdmitted) {
		return
	}
	candidates, _ := s.admitAll(splitByClaims(s.snapshot, s.Workloads)) // they were admitted for the answer
	var pods []*scheduler.Pod
	for _, c := range candidates {
		if c.Autoscaled != nil && !*c.Autoscaled {
			return
		}
		pods = append(pods, c.replica)
	}
	search := &remedySearch{solver: s, answer: a}
	with := func(plan scaleup.Plan) trial {
		return trial{workloads: s.Workloads, quotas: s.rules.Quotas, added: plan}
	}
	try := func(plan scaleup.Plan, _ map[int]bool) ([]scheduler.Unscheduled, bool) {
		return search.findUnscheduled(with(plan))
	}
	o := s.catalog.Resolve(a.Findings, a.left, pods, try)
	if len(o.Plan) > 0 {
		grown := search.solveChanged(with(o.Plan))
		if grown == nil || !grown.hasRoom() {
			return
		}
		a.ScaleUp, o.Findings = o.ScaleUp, slices.Concat(o.Findings, grown.Findings)
	}
	a.Result = o.Findings.Judge(s.snapshot.View.Config.Accept)
	if len(o.Raises) > 0 && a.Deciding().Has(finding.AtCeiling) {
		a.Remedies = append(a.Remedies, raising(o))
	}
}

func raising(o scaleup.Outcome) Remedy {
	others := slices.DeleteFunc(slices.Clone(o.Findings), func(f finding.Finding) bool {
		return f.Code == finding.AtCeiling || f.Accepted
	})
	remedy := Remedy{Verdict: others.Judge(nil).Verdict}
	for _, r := range o.Raises {
		remedy.Changes = append(remedy.Changes, Change{
			Action: RaiseCeiling, Pool: r.Pool, Zone: r.Zone,
			Resource: string(r.Resource), Value: r.Resource.Exact(r.To),
		})
	}
	return remedy
}
