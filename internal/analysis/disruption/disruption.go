// Package disruption says what becomes of the pods of nodes that are drained, lost or upgraded, today or at the peak.
// It changes no cluster.
package disruption

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/eviction"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/origin"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/peak"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scaleup"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// Event is how nodes go.
type Event string

// The events.
const (
	// Drain cordons the nodes and evicts their pods, within the pods' budgets.
	Drain Event = "drain"
	// Lose leaves the nodes NotReady, with their pods Terminating.
	Lose Event = "lose"
	// Peak takes no node away.
	Peak Event = "peak"
)

// Question asks what becomes of the pods of some nodes.
type Question struct {
	Event Event
	// Nodes, or else Pool and Selector, which may be nil, choose the nodes. AskEach takes all if none is set.
	Nodes    []string
	Pool     string
	Selector labels.Selector
	// Add is nodes that join first.
	Add []Addition
	// Scale, unless it is 0, has the autoscaled workloads grow at the same time. The view then needs peak.Purposes.
	// A drain takes none.
	Scale peak.Scale
	// NoScaleUp counts on no autoscaler.
	NoScaleUp bool
	// Quick leaves out the search for NodesNeeded.
	Quick bool
	// Progress, which may be nil, counts the scenarios of AskEach. Two goroutines may call it at once.
	Progress func(done, total int)
}

// NodesWithoutLabel is the cause for the nodes that AskEach does not try.
const NodesWithoutLabel finding.Cause = "nodes_without_label"

// simulator is what the scenarios of one question share.
type simulator struct {
	view     *state.View
	question Question
	// snapshot is today's cluster whenever no scenario is being tried.
	snapshot *scheduler.Snapshot
	catalog  *scaleup.Catalog
	rules    *eviction.Rules
	// workloads is nil, and growth empty, unless the question has a scale.
	workloads *peak.Workloads
	growth    *peak.Growth
}

func newSimulator(ctx context.Context, view *state.View, question Question) (*simulator, error) {
	if !view.Books.Known.Pods {
		return nil, eviction.ErrNoPods
	}
	s := &simulator{
		view: view, question: question, snapshot: scheduler.NewSnapshot(ctx, view), catalog: scaleup.NewCatalog(view),
	}
	s.rules = eviction.NewRules(s.snapshot)
	s.catalog.NoScaleUp = question.NoScaleUp
	s.growth = &peak.Growth{}
	err := s.checkAdditions()
	if err == nil && question.Scale != 0 {
		s.workloads = peak.Find(s.snapshot, s.rules)
		s.growth, err = s.workloads.At(question.Scale)
	}
	return s, err
}

// Ask takes some nodes away together. The view must have every pod, and eviction.Purposes.
func Ask(ctx context.Context, view *state.View, question Question) (*Answer, error) {
	s, err := newSimulator(ctx, view, question)
	if err != nil {
		return nil, err
	}
	nodes, err := s.chosenNodes()
	if err != nil {
		return nil, err
	}
	var isInDomain func(*ledger.NodeBooks) bool
	if len(question.Nodes) == 0 {
		isInDomain = question.selects
	}
	scenario := s.newScenario(nodes, isInDomain)
	if err := scenario.addWhereNeeded(); err != nil {
		return nil, err
	}
	answer := scenario.answer()
	answer.Origin = origin.Of(view)
	return answer, ctx.Err()
}

// AskEach takes away the nodes with each value of a label in turn. The label may also be zone, pool or node.
func AskEach(ctx context.Context, view *state.View, question Question, label string) (*Each, error) {
	s, err := newSimulator(ctx, view, question)
	if err != nil {
		return nil, err
	}
	domains, err := s.divide(label)
	if err != nil {
		return nil, err
	}
	each := &Each{Event: question.Event, Label: label, Scaled: s.growth.Scaled, Origin: origin.Of(view)}
	var findings finding.List
	if domains.Unlabelled > 0 {
		findings = append(findings,
			finding.Assumption.About(NodesWithoutLabel.With(label).Counting(int64(domains.Unlabelled))))
	}
	if each.Scenarios, err = s.answerEach(ctx, domains); err != nil {
		return nil, err
	}
	for _, answer := range each.Scenarios {
		for _, f := range answer.Findings {
			if f.Verdict != "" {
				findings = append(findings, f)
			}
		}
	}
	slices.SortStableFunc(each.Scenarios, worstFirst)
	each.Result = findings.Judge(view.Config.Accept)
	return each, ctx.Err()
}

// lanes is how many simulators share the scenarios. It does not follow the number of cores, so no answer can either.
const lanes = 2

// answerEach has an answer for each domain, in the order of their values.
func (s *simulator) answerEach(ctx context.Context, domains *Domains) ([]*Answer, error) {
	values := domains.values()
	answers, errs := make([]*Answer, len(values)), make([]error, lanes)
	var running sync.WaitGroup
	var done atomic.Int32
	answerLane := func(lane int) (err error) {
		own := s
		if lane > 0 {
			own, err = newSimulator(ctx, s.view, s.question)
		}
		for i := lane; i < len(values) && err == nil; i += lanes {
			answers[i], err = domains.answer(own, values[i])
			if err = cmp.Or(err, ctx.Err()); s.question.Progress != nil {
				s.question.Progress(int(done.Add(1)), len(values))
			}
		}
		return err
	}
	for lane := range min(lanes, len(values)) {
		running.Go(func() { errs[lane] = answerLane(lane) })
	}
	running.Wait()
	return answers, cmp.Or(errs...)
}

func (d *Domains) answer(s *simulator, value string) (*Answer, error) {
	scenario := d.scenario(s, value)
	// An upgrade adds its spare node for each drain, but nobody knows beforehand what will be lost.
	if s.question.Event == Lose {
		scenario.addEvenly()
	} else if err := scenario.addWhereNeeded(); err != nil {
		return nil, err
	}
	answer := scenario.answer(scenario.checkOtherZones()...)
	answer.Value, answer.IsPlainDump = &value, s.view.IsPlainDump
	return answer, nil
}

func worstFirst(a, b *Answer) int {
	return cmp.Or(b.Verdict.Compare(a.Verdict), len(b.Unplaced)-len(a.Unplaced),
		len(b.Budgets)-len(a.Budgets), len(b.Lost)-len(a.Lost), b.Displaced-a.Displaced)
}
