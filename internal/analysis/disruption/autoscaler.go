package disruption

import (
	"cmp"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scaleup"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
)

// decideWithAutoscalers is decide with the nodes that the autoscalers would add, which stay in the scenario.
func (s *scenario) decideWithAutoscalers() (*scheduler.Decision, []scaleup.ScaleUp) {
	mark := s.snapshot.Mark()
	problem := s.happen(nil)
	problem.Ceiling = s.catalog.Ceiling
	d := problem.Decide()
	if s.snapshot.Revert(mark); !s.catalog.MayResolve(d.Findings) {
		return d, []scaleup.ScaleUp{}
	}
	pods := s.replacements()
	o := s.catalog.Resolve(d.Findings, cmp.Or(d.Failed, d.Shown).Unscheduled, pods, s.try)
	if len(o.Plan) == 0 {
		d.Findings = o.Findings
		return d, []scaleup.ScaleUp{}
	}
	s.scaledUp = o.Plan
	grown := s.decide()
	grown.Findings, grown.GrowablePools = slices.Concat(o.Findings, grown.Findings), d.GrowablePools
	return grown, o.ScaleUp
}
