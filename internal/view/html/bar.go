package html

import (
	"fmt"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/breakdown"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/cost"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/diagnosis"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/view/text"
)

// machineWidth is the percentage of a picture that capacity takes. The rest is for what is over it.
const machineWidth = 92

// machineBar draws a whole machine, or a sum of them, with its usage beneath.
func machineBar(a *diagnosis.Account, basis breakdown.Basis) *picture {
	machine, usageBand, overBand := band{3, 14}, band{19, 5}, band{17, 9}
	p := newPicture(27, a.Capacity, machineWidth)
	daemonSets, requested := float64(a.DaemonSets.Value), float64(a.Requested.Value)
	allocatable, capacity := float64(a.Allocatable), float64(a.Capacity)
	free := requested + float64(a.Free.Value)
	p.span("reserved", machine, allocatable, capacity)
	p.span("daemonsets", machine, 0, min(daemonSets, allocatable))
	p.span("requests", machine, daemonSets, min(requested, allocatable))
	p.span("free", machine, requested, min(free, allocatable))
	if a.Requested.Known {
		p.span("closed", machine, free, allocatable)
	}
	p.span("excess", machine, allocatable, requested)

	hundred := float64(a.On(basis))
	// A group's share is of the nodes that have a reading, so it is drawn as a share.
	usage := a.Ratio(diagnosis.Usage, basis).Value * hundred
	p.span("usage", usageBand, 0, min(usage, hundred))
	p.span("over", overBand, hundred, usage)
	p.hundreds(a)
	if max(usage, requested) > hundred {
		p.labelHundred(hundred)
	}

	show := func(figure amount.Optional) string { return spoken(a.Resource, figure) }
	p.says = fmt.Sprintf("Capacity %s: DaemonSets %s, other requests %s, free %s, reserved %s. Usage %s.",
		a.Resource.Human(a.Capacity), show(a.DaemonSets), show(a.OtherRequests()), show(a.Free),
		a.Resource.Human(a.Reserved.Value), show(a.Usage))
	return p
}

// overageBar draws a figure over allocatable + reserved. Usage is pods + system, which is why it can be over 100%.
func overageBar(overage *diagnosis.Overage) *picture {
	upper, lower := band{3, 20}, band{25, 20}
	a, figure := overage.Account, overage.Account.Amount(overage.Measure)
	p := newPicture(48, max(a.Capacity, figure.Value), 100)
	total := float64(figure.Value)
	switch {
	case overage.Measure != diagnosis.Usage:
		p.span(string(overage.Measure), upper, 0, total)
	case a.SystemUsage.Known:
		p.span("pods", upper, 0, float64(a.PodUsage.Value))
		p.span("system", upper, float64(a.PodUsage.Value), total)
	default:
		p.span("size", upper, 0, total)
	}
	p.span("room", lower, 0, float64(a.Allocatable))
	p.span("reserved", lower, float64(a.Allocatable), float64(a.Capacity))
	p.hundreds(a)
	p.labelHundred(float64(a.Allocatable))
	return p
}

// systemBar draws what the system uses over what is held back for it.
func systemBar(a *diagnosis.Account) *picture {
	p := newPicture(30, max(a.SystemShare, a.SystemUsage.Value), 100)
	p.span("system", band{1, 13}, 0, float64(a.SystemUsage.Value))
	p.span("reserved", band{16, 13}, 0, float64(a.SystemShare))
	p.says = "The system uses " + a.SystemRatio().String() + " of what is held back for it."
	return p
}

// step is one row on the way from capacity to free.
type step struct {
	text.CapacityStep
	Amount string
	Bar    *picture
}

// waterfall draws each amount that is taken at the end of what was left before it.
func waterfall(a *diagnosis.Account) []step {
	var steps []step
	var left float64
	for _, s := range text.CapacitySteps(*a) {
		value := s.Value(a)
		p := newPicture(14, a.Capacity, 100)
		switch {
		case s.IsSubtotal():
			left = float64(value)
			p.span(string(s.Kind), band{0, 14}, 0, left)
		case s.Kind == text.ExcessStep:
			left = 0 // it lies past the end of the bar
		default:
			p.span(string(s.Kind), band{0, 14}, left-float64(value), left)
			left -= float64(value)
		}
		steps = append(steps, step{CapacityStep: s, Amount: s.Amount(a), Bar: p})
	}
	return steps
}

// demandBar draws requests with usage beneath, on the scale of the largest row.
func demandBar(line *breakdown.Line, largest int64) *picture {
	p := newPicture(27, largest, 100)
	p.span("requests", band{3, 14}, 0, float64(line.Requested.Value))
	p.span("usage", band{19, 5}, 0, float64(line.Usage.Value))
	return p
}

// spendingBar draws the parts of the price in the order of a machine's bar.
func spendingBar(s cost.Total) *picture {
	p := newPicture(22, int64(s.PerHour), 100)
	var from float64
	for _, part := range spendingParts(s) {
		p.span(part.Class, band{0, 22}, from, from+float64(part.Sum))
		from += float64(part.Sum)
	}
	return p
}

func spoken(resource amount.Resource, figure amount.Optional) string {
	if !figure.Known {
		return "unknown"
	}
	return figure.Human(resource)
}
