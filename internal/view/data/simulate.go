package data

import (
	"cmp"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/disruption"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/finding"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/machines"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/scheduler"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/shrink"
	"github.com/capacity-exporter/capacity-exporter/internal/view/words"
)

// Disruption is an answer of drain or lose with its words.
type Disruption struct {
	*disruption.Answer
	// Doubt is the first finding that placement alone does not settle, by an older name.
	Doubt string `json:"doubt,omitempty"`
	Caveats
	Workloads []UnplacedWorkload `json:"workloads"`
}

// UnplacedWorkload is a workload with pods that find no node.
type UnplacedWorkload struct {
	disruption.UnplacedWorkload
	Obstacles []Obstacle `json:"obstacles"`
}

// Obstacle is one reason for that.
type Obstacle struct {
	scheduler.Obstacle
	Detail string `json:"detail,omitempty"`
}

// DisruptionOf words an answer.
func DisruptionOf(a *disruption.Answer) Disruption {
	d := Disruption{Answer: a, Caveats: caveatsOf(a.Findings, false), Workloads: workloadsOf(a.Workloads)}
	for _, f := range a.Deciding() {
		d.Doubt = cmp.Or(d.Doubt, map[finding.Code]string{
			finding.DependsOnOrder: "depends_on_order", finding.SearchIncomplete: "not_ruled_out",
			finding.NeedsNewNodes: "autoscaler", finding.Preempts: "preemption",
		}[f.Code])
	}
	return d
}

func workloadsOf(all []disruption.UnplacedWorkload) []UnplacedWorkload {
	return mapped(all, func(w disruption.UnplacedWorkload) UnplacedWorkload {
		return UnplacedWorkload{w, mapped(w.Obstacles, func(o scheduler.Obstacle) Obstacle {
			return Obstacle{o, words.Detail(o.Detail)}
		})}
	})
}

// Upgrade is an answer of upgrade with its words.
type Upgrade struct {
	*disruption.UpgradeAnswer
	Findings  []Finding          `json:"findings"`
	Workloads []UnplacedWorkload `json:"workloads"`
}

// UpgradeOf words an answer.
func UpgradeOf(a *disruption.UpgradeAnswer) Upgrade {
	return Upgrade{a, findingsOf(a.Findings), workloadsOf(a.Workloads)}
}

// Peak is an answer of peak with its words.
type Peak struct {
	Disruption
	Scale           string    `json:"scale"`
	LargestMultiple float64   `json:"largestMultiple,omitempty"`
	RunsOutFirst    *Shortage `json:"runsOutFirst,omitempty"`
	// CostPerHour is that of the nodes needed, if they all have a price.
	CostPerHour *float64 `json:"costPerHour,omitempty"`
	Currency    string   `json:"currency,omitempty"`
}

// Shortage is what runs out first.
type Shortage struct {
	Code    finding.Code     `json:"code"`
	Reason  scheduler.Reason `json:"reason,omitempty"`
	Message string           `json:"message"`
}

// PeakOf words an answer.
func PeakOf(a *disruption.PeakAnswer) Peak {
	p := Peak{Disruption: DisruptionOf(a.Answer), Scale: a.Scale.String(), LargestMultiple: a.Largest.Multiple()}
	if s := a.RunsOutFirst; s != nil {
		p.RunsOutFirst = &Shortage{s.Finding.Code, s.Reason, words.Shortage(s)}
	}
	if cost := a.CostOfNeeded; cost.Priced > 0 && cost.Unpriced == 0 {
		p.CostPerHour, p.Currency = new(cost.PerHour.Float()), a.Currency
	}
	return p
}

// Disruptions is an answer of --each.
type Disruptions struct {
	*disruption.Each
	Findings  []Finding    `json:"findings"`
	Notes     []string     `json:"notes"`
	Scenarios []Disruption `json:"scenarios"`
}

// DisruptionsOf words an answer.
func DisruptionsOf(each *disruption.Each) Disruptions {
	notes := words.Notes(each.Findings.Only(finding.Assumption))
	return Disruptions{each, findingsOf(each.Findings), notes, mapped(each.Scenarios, DisruptionOf)}
}

// Shrink is an answer of shrink with its words.
type Shrink struct {
	*shrink.Answer
	Caveats
	Kept      []Kept     `json:"kept"`
	StillHere *StillHere `json:"stillHere,omitempty"`
}

// StillHere is why a node's autoscaler has not removed it.
type StillHere struct {
	*shrink.StillHere
	Reasons []StillHereReason `json:"reasons"`
}

// StillHereReason is one of those, as a code and in words.
type StillHereReason struct {
	Reason string `json:"reason"`
	Detail string `json:"detail"`
}

func stillHereOf(here *shrink.StillHere) *StillHere {
	if here == nil {
		return nil
	}
	return &StillHere{here, mapped(here.Reasons, func(h shrink.Hold) StillHereReason {
		reason := string(h.Detail.Cause)
		if h.Finding != nil {
			reason = string(h.Finding.Code)
		}
		return StillHereReason{reason, words.Holds([]shrink.Hold{h})[0]}
	})}
}

// Kept is a node that must stay.
type Kept struct {
	shrink.Kept
	Details []string `json:"details"`
}

// ShrinkOf words an answer.
func ShrinkOf(a *shrink.Answer) Shrink {
	kept := mapped(a.Kept, func(k shrink.Kept) Kept { return Kept{k, words.Holds(k.Holds)} })
	return Shrink{a, caveatsOf(a.Findings, false), kept, stillHereOf(a.StillHere)}
}

// Machines is an answer of machines with its words.
type Machines struct {
	*machines.Answer
	Caveats
	Unsuitable []Unsuitable `json:"unsuitable"`
}

// Unsuitable is a type that does not hold the pods.
type Unsuitable struct {
	machines.Unsuitable
	Detail string `json:"detail"`
}

// MachinesOf words an answer.
func MachinesOf(a *machines.Answer) Machines {
	unsuitable := mapped(a.Unsuitable, func(u machines.Unsuitable) Unsuitable {
		return Unsuitable{u, words.Unsuitable(u)}
	})
	return Machines{a, caveatsOf(a.Findings, false), unsuitable}
}
