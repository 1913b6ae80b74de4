package breakdown

import (
	"math"
	"regexp"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/ledger"
)

// nodeLines makes the lines of a node, or of a sum of nodes.
func (b *builder) nodeLines(accounts ledger.Accounts) []Line {
	lines := make([]Line, len(accounts))
	for i := range accounts {
		account := &accounts[i]
		line := b.lineOf(account)
		line.Capacity = amount.Some(account.Capacity)
		line.Allocatable = amount.Some(account.Allocatable)
		line.BasisSize = amount.Some(account.On(b.Basis))
		line.Reserved = account.Reserved
		line.PodUsage = account.PodUsage
		line.Free = account.Free
		lines[i] = line
	}
	return lines
}

// podLines makes the lines of a pod, or of a sum of pods, as shares of the nodes whose accounts are whole.
func (b *builder) podLines(demands []ledger.Demand, whole ledger.Accounts) []Line {
	lines := make([]Line, len(demands))
	for i, demand := range demands {
		account := ledger.Account{Demand: demand}
		if nodes := whole.Of(demand.Resource); nodes != nil {
			account.Size, account.Metered = nodes.Size, nodes.Size
			account.Claimed = min(account.Claimed, nodes.Claimed) // a node with some of its own counts claims too
		}
		account.Demand = account.WithoutClaimed()
		lines[i] = b.lineOf(&account)
		lines[i].Requested.Amount, lines[i].Limit.Amount = demand.Requested, demand.Limit
	}
	return lines
}

func (b *builder) lineOf(account *ledger.Account) Line {
	return Line{
		Resource:  account.Resource,
		Requested: b.figureOf(account, Requested),
		Limit:     b.figureOf(account, Limit),
		Usage:     b.figureOf(account, Usage),
		Claimed:   account.Claimed,
	}
}

func (b *builder) figureOf(account *ledger.Account, measure Measure) Figure {
	figure := Figure{Measure: measure, Amount: account.Amount(measure), Ratio: account.Ratio(measure, b.Basis)}
	figure.Fullness = figure.Ratio.Value
	if b.ofNodes && !figure.Ratio.Known && figure.Amount.Value > 0 {
		figure.Fullness = math.Inf(1)
	}
	return figure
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

var accelerator = regexp.MustCompile(`gpu|tpu|/mig-|neuron|gaudi|ascend|Ascend`)

// Matters reports whether a resource other than CPU and memory deserves a place in a short table: it is
// nearly all requested or over Options.Over, or it is a device that is in use, or an accelerator even if it is not.
func (r *Result) Matters(line *Line) bool {
	const nearlyFull = 0.8
	switch {
	case line.Requested.Fullness >= nearlyFull, r.Over.Known && r.passesThreshold(line):
		return true
	case line.Resource == amount.Pods || line.Resource == amount.EphemeralStorage:
		return false
	}
	return line.Requested.Amount.Value > 0 || line.Claimed > 0 || accelerator.MatchString(string(line.Resource))
}
