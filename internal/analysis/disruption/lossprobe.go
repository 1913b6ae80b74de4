package disruption

import (
	"context"

	"github.com/capacity-exporter/capacity-exporter/internal/kube"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// LossProbe simulates single losses in one cluster, in whatever order its user needs them.
type LossProbe struct {
	simulator *simulator
	domains   map[string]*Domains
}

// NewLossProbe needs a view that has every pod, and LossPurposes.
func NewLossProbe(ctx context.Context, view *state.View) (*LossProbe, error) {
	s, err := newSimulator(ctx, view, Question{Event: Lose})
	return &LossProbe{simulator: s, domains: map[string]*Domains{}}, err
}

// CloseNodesNotReady keeps off those nodes even the pods that tolerate them.
func (p *LossProbe) CloseNodesNotReady() {
	for i, node := range p.simulator.view.Books.Nodes {
		if !node.Ready {
			p.simulator.snapshot.Close(i)
		}
	}
}

// Domains takes a label as AskEach does.
func (p *LossProbe) Domains(label string) (domains *Domains, err error) {
	if p.domains[label] == nil {
		p.domains[label], err = p.simulator.divide(label)
	}
	return p.domains[label], err
}

// Lose takes a value of a label that Domains has accepted. Without trials, the loss may be left open.
func (p *LossProbe) Lose(label, value string, withTrials bool) Loss {
	s := p.simulator
	scenario := p.domains[label].scenario(s, value)
	defer s.snapshot.Revert(s.snapshot.Mark())
	outcome := scenario.happen(nil).Foresee(withTrials)
	loss := Loss{
		Label: label, Value: value, IsSure: outcome.IsSure && len(scenario.pinned) == 0,
		NeedsTrials: outcome.NeedsTrials, FailsAsUsual: outcome.FailsAsUsual,
	}
	if gaps := outcome.Gaps.Gaps(); len(gaps) > 0 {
		loss.Gaps = gaps.Judge(s.view.Config.Accept).Deciding()
	}
	for _, pod := range scenario.pinned {
		loss.add(pod, 1)
	}
	for _, left := range outcome.LeftOver {
		loss.add(left.Pod.Facts, left.Count)
	}
	return loss
}

func (l *Loss) add(pod *kube.PodFacts, count int64) {
	l.Unplaced += int(count)
	l.CPU += float64(count) * float64(pod.Takes(amount.CPU))
	l.Memory += float64(count) * float64(pod.Takes(amount.Memory))
}

// Steps is the work so far, as a scheduler.Budget counts it.
func (p *LossProbe) Steps() int64 { return p.simulator.snapshot.Budget.Spent() }
