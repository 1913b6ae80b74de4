// Package survival keeps advice from making the loss of a node or a zone worse than it is today.
package survival

import (
	"context"
	"slices"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/disruption"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/state"
)

// Goal is what a cluster must still bear. It is a label as disruption.AskEach takes it, or one of the constants.
// A label takes the place of the zone: the loss of a node is part of every goal but None.
type Goal string

// The goals that name no label.
const (
	// Default is the loss of any one node or zone. One that fails today already only informs.
	Default Goal = ""
	None    Goal = "none"
)

// The labels of the Default.
const (
	Node = "node"
	Zone = "zone"
)

// mostUnproved is how many more losses than today may rest on trials, which cost a hundred times what a proof does.
// A larger cluster thus keeps the little more room that a proof needs.
const mostUnproved = 64

// sampleStride is a prime, so that a sample does not miss a zone of nodes that are named in turn.
const sampleStride = 7

// Guard judges changed clusters. It counts the pods that a loss leaves unplaced as disruption.AskEach does.
type Guard struct {
	ctx  context.Context
	goal Goal
	// labels has that of the single nodes last.
	labels []string
	today  *cluster
	// floor is the last that Check was given.
	floor *cluster
	// screened is the last cluster that passed a screening, which a Check of the same view goes on with.
	screened *cluster
	// suspects has the losses that have failed a check, the latest first. They are the likeliest to fail the next.
	suspects []domain
	steps    int64
}

// domain is the nodes with one value of a label.
type domain struct{ label, value string }

// NewGuard returns nil for None.
func NewGuard(ctx context.Context, view *state.View, goal Goal) (*Guard, error) {
	if goal == None {
		return nil, nil //nolint:nilnil // there is nothing to guard
	}
	g := &Guard{ctx: ctx, goal: goal}
	var err error
	if g.today, err = newCluster(ctx, view); err != nil {
		return nil, err
	}
	if goal == Default {
		// The loss of the only zone is the loss of everything, whatever the advice.
		if zones, _ := g.today.probe.Domains(Zone); zones != nil && len(zones.Nodes)+zones.Unlabelled > 1 {
			g.labels = []string{Zone}
		}
		g.labels = append(g.labels, Node)
		return g, nil
	}
	domains, err := g.today.probe.Domains(string(goal))
	if err != nil {
		return nil, err
	}
	if g.labels = []string{string(goal)}; len(domains.Nodes) < len(view.Books.Nodes) {
		g.labels = append(g.labels, Node)
	}
	return g, nil
}

// Labels lists those whose values may be lost.
func (g *Guard) Labels() []string { return g.labels }

// Steps is the work of every check so far, as a scheduler.Budget counts it.
func (g *Guard) Steps() int64 { return g.steps + g.today.probe.Steps() }

// Result is what Check found.
type Result struct {
	// FailsBy is the label of a loss that is worse, or empty if none is. Only then is the rest whole.
	FailsBy string
	// failing has the losses that leave no more pods unplaced than today, and excused those that only the floor allows.
	failing, excused []disruption.Loss
	gaps             finding.List
}

// Holds reports whether no loss is worse.
func (r *Result) Holds() bool { return r.FailsBy == "" }

// Check compares each loss in a cluster with the same loss today. The floor is that cluster without the thrift that is
// being judged: a loss that is worse even there is not the thrift's fault, and may be as bad as it is there.
// The floor is asked for only when it is needed, and may be today's view.
func (g *Guard) Check(after *state.View, floor func() *state.View) *Result {
	return g.check(after, floor, false)
}

// screen is the quick part of Check: the losses that have failed before, and a sample of the others with no trials.
func (g *Guard) screen(after *state.View, floor func() *state.View) *Result {
	return g.check(after, floor, true)
}

func (g *Guard) check(after *state.View, floor func() *state.View, isScreening bool) *Result {
	changed := g.screened
	if changed == nil || changed.view != after {
		var err error
		if changed, err = newCluster(g.ctx, after); err != nil {
			return &Result{FailsBy: Node}
		}
		g.steps += stepsToDerive(after)
	}
	before := changed.probe.Steps()
	c := &check{Guard: g, after: changed, floorView: floor, isDone: map[domain]bool{}}
	if c.trySuspects(); c.Holds() {
		c.tryTheRest(isScreening)
	}
	if g.steps += changed.probe.Steps() - before; c.Holds() && isScreening {
		g.screened = changed
	}
	return &c.Result
}

// stepsToDerive is about what it costs to make a view and a snapshot of it.
func stepsToDerive(view *state.View) (steps int64) {
	const podSteps = 50
	for _, pods := range view.Pods {
		steps += podSteps * int64(len(pods))
	}
	return steps
}

// check is one call of Check.
type check struct {
	*Guard
	Result
	after     *cluster
	floorView func() *state.View
	isDone    map[domain]bool
	// unplacedOnNew counts, over the losses of all the domains that today's cluster lacks, the pods left unplaced.
	unplacedOnNew int
}

func (c *check) trySuspects() {
	for _, d := range slices.Clone(c.suspects) {
		if c.after.has(d) && !c.judge(c.after.lose(d, true)) {
			return
		}
	}
}

// tryTheRest leaves the trials of single nodes to the end, when it is known how many there are.
func (c *check) tryTheRest(isScreening bool) {
	last, stride := len(c.labels)-1, 1
	// A screening that has a suspect need not simulate the other wide losses, which are much like it.
	if !isScreening || len(c.suspects) == 0 {
		for _, d := range c.after.domains(c.labels[:last]) {
			if c.isDone[d] {
				continue
			}
			if loss := c.after.lose(d, !isScreening); !loss.NeedsTrials && !c.judge(loss) {
				return
			}
		}
	}
	singles := c.after.domains(c.labels[last:])
	if isScreening && len(singles) > mostUnproved {
		stride = sampleStride
	}
	var open []domain
	for i := 0; i < len(singles); i += stride {
		if c.isDone[singles[i]] {
			continue
		}
		switch loss := c.after.lose(singles[i], false); {
		case !loss.NeedsTrials:
			c.judge(loss)
		case c.mayRestOnTrials((len(open)+1)*stride, stride):
			open = append(open, singles[i])
		default:
			c.FailsBy = loss.Label
		}
		if !c.Holds() {
			return
		}
	}
	for i := 0; i < len(open) && !isScreening && c.Holds(); i++ {
		c.judge(c.after.lose(open[i], true))
	}
}

func (c *check) mayRestOnTrials(losses, stride int) bool {
	label, beyond := c.labels[len(c.labels)-1], losses-mostUnproved
	return beyond <= 0 || c.today.hasUnproved(label, beyond, stride) || c.atFloor().hasUnproved(label, beyond, stride)
}

func (c *check) atFloor() *cluster {
	switch view := c.floorView(); {
	case view == c.today.view:
		return c.today
	case c.floor == nil || c.floor.view != view:
		c.floor, _ = newCluster(c.ctx, view) // it has the pods, as the view that is checked does
	}
	return c.floor
}

// judge reports whether the check may go on.
func (c *check) judge(loss disruption.Loss) bool {
	d := domain{loss.Label, loss.Value}
	c.isDone[d], c.gaps = true, append(c.gaps, loss.Gaps...)
	if c.ctx.Err() != nil {
		c.FailsBy = d.label
	}
	if loss.IsSure || !c.Holds() {
		return c.Holds()
	}
	switch today, isNoWorse := c.compareWithToday(loss); {
	case isNoWorse:
		loss.Value = today
		c.failing = append(c.failing, loss)
	// What fails in the usual run is not excused by a floor that fails only in some trial.
	case c.atFloor().has(d) && !isWorse(loss, c.atFloor().lose(d, !loss.FailsAsUsual)):
		c.excused = append(c.excused, loss)
	default:
		const mostSuspects = 8
		others := slices.DeleteFunc(c.suspects, func(known domain) bool { return known == d })
		c.FailsBy, c.suspects = d.label, append([]domain{d}, others[:min(len(others), mostSuspects-1)]...)
	}
	return c.Holds()
}

func isWorse(loss, than disruption.Loss) bool {
	return loss.Unplaced > than.Unplaced || than.IsSure && !loss.IsSure
}

// compareWithToday returns the value of today's loss that is as bad. A new domain, such as a node of another type, may
// be no worse than the worst of those that are replaced, and the new ones together no worse than they are together.
func (c *check) compareWithToday(loss disruption.Loss) (value string, isNoWorse bool) {
	if d := (domain{loss.Label, loss.Value}); c.today.has(d) {
		return d.value, !isWorse(loss, c.today.lose(d, true))
	}
	worst, sum := disruption.Loss{IsSure: true}, 0
	for _, d := range c.today.domains([]string{loss.Label}) {
		if c.after.has(d) {
			continue
		}
		replaced := c.today.lose(d, true)
		if sum += replaced.Unplaced; isWorse(replaced, worst) {
			worst = replaced
		}
		if !isWorse(loss, worst) && c.unplacedOnNew+loss.Unplaced <= sum {
			c.unplacedOnNew += loss.Unplaced
			return worst.Value, true
		}
	}
	return "", false
}
