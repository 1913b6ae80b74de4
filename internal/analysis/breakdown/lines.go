package breakdown

import (
	"math"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// Line is one resource of a row. The usage of a set of nodes includes the system's.
// A set of pods has only a Demand, and the Size of the nodes which match the row's keys.
type Line struct {
	ledger.Account
	// Unused is requests less usage, both of the pods that have a reading, and not below 0.
	Unused amount.Optional
	// These mark a figure that is a lower bound, because some running pod has no reading.
	UsagePartial, UnusedPartial bool
	// OfNodes says that the row is a set of nodes.
	OfNodes bool

	basis Basis
}

// Figure is one column of a line.
type Figure struct {
	Column Column
	Amount amount.Optional
	// Ratio is Amount over the basis. Only requests, limits and usage have one.
	Ratio amount.Ratio
	// Fullness is what to rank and compare by. It is Ratio's value, or +Inf where nodes have none of a resource
	// that their pods ask for.
	Fullness float64
	Partial  bool
}

// Figure gives a column that is an amount of the line's resource.
func (l *Line) Figure(column Column) Figure {
	switch column {
	case Size:
		return Figure{Column: column, Amount: amount.Optional{Value: l.On(l.basis), Known: l.OfNodes}}
	case Free:
		return Figure{Column: column, Amount: l.Free}
	case Unused:
		return Figure{Column: column, Amount: l.Unused, Partial: l.UnusedPartial}
	}
	measure, shared := ledger.Measure(column), l.Account
	if !l.OfNodes {
		shared.Demand = l.WithoutClaimed() // what ResourceClaims supply is no share of allocatable
	}
	figure := Figure{Column: column, Amount: l.Amount(measure), Ratio: shared.Ratio(measure, l.basis)}
	figure.Fullness, figure.Partial = figure.Ratio.Value, column == Usage && l.UsagePartial
	if l.OfNodes && !figure.Ratio.Known && figure.Amount.Value > 0 {
		figure.Fullness = math.Inf(1)
	}
	return figure
}

// nodeLines makes the lines of a node, or of a sum of nodes.
func (b *builder) nodeLines(accounts ledger.Accounts) []Line {
	lines := b.makeLines(len(accounts))
	for i := range accounts {
		if b.needs(accounts[i].Resource) {
			lines = append(lines, Line{Account: accounts[i], OfNodes: true, basis: b.Basis})
		}
	}
	return lines
}

// podLines makes the lines of a pod, or of a sum of pods, as shares of the nodes whose accounts are whole.
func (b *builder) podLines(demands []ledger.Demand, whole ledger.Accounts) []Line {
	lines := b.makeLines(len(demands))
	for _, demand := range demands {
		line := Line{Account: ledger.Account{Demand: demand}, basis: b.Basis}
		if nodes := whole.Of(demand.Resource); nodes != nil {
			line.Size, line.Metered = nodes.Size, nodes.Size
			line.Claimed = min(line.Claimed, nodes.Claimed) // a node with some of its own counts claims too
		}
		if b.needs(demand.Resource) {
			lines = append(lines, line)
		}
	}
	return lines
}

func (b *builder) needs(resource amount.Resource) bool { return b.only == "" || b.only == resource }

// makeLines has no spare capacity, because a Line is large.
func (b *builder) makeLines(resources int) []Line {
	if b.only != "" {
		resources = 1
	}
	return make([]Line, 0, resources)
}

// setUnused fills in what a row's pods request and do not use. A total counts every reading, however few there are.
func (r *Row) setUnused(readings ledger.PodReadings, isTotal bool) {
	if !isTotal && !readings.AreEnough() {
		return
	}
	for i := range r.Lines {
		line := &r.Lines[i]
		line.Unused = readings.Unused(line.Resource)
		line.UnusedPartial = line.Unused.Known && readings.Reported < readings.Expected
	}
}

// Matters reports whether a resource other than CPU and memory deserves a place in a short table: it is
// nearly all requested or over Options.Over, or it is a device that is in use, or an accelerator even if it is not.
func (r *Result) Matters(line *Line) bool {
	const nearlyFull = 0.8
	switch {
	case line.Figure(Requested).Fullness >= nearlyFull, r.Over.Known && r.passesThreshold(line):
		return true
	case line.Resource == amount.Pods || line.Resource == amount.EphemeralStorage:
		return false
	}
	return line.Requested.Value > 0 || line.Claimed > 0 || line.Resource.IsAccelerator()
}
