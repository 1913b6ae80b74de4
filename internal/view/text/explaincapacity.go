package text

import (
	"fmt"
	"slices"
	"strings"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/diagnosis"
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/internal/view/terminal"
	"github.com/capacity-exporter/capacity-exporter/reservation"
)

// CapacityStep is one row of the table that goes from capacity to free.
type CapacityStep struct {
	Label string
	Kind  StepKind
	Value func(diagnosis.Resource) int64
}

// StepKind says what a step stands for.
type StepKind string

// The kinds. A size or what is free is a subtotal, from which the steps after it are taken.
const (
	SizeStep       StepKind = "size"
	ReservedStep   StepKind = "reserved"
	DaemonSetsStep StepKind = "daemonsets"
	RequestsStep   StepKind = "requests"
	// ExcessStep is the one step that is added, so its value is negative.
	ExcessStep       StepKind = "excess"
	OutOfServiceStep StepKind = "closed"
	FreeStep         StepKind = "free"
)

// IsSubtotal reports whether the step is what the steps before it leave.
func (s CapacityStep) IsSubtotal() bool { return s.Kind == SizeStep || s.Kind == FreeStep }

// Amount writes the step's value.
func (s CapacityStep) Amount(r diagnosis.Resource) string {
	if s.Kind == ExcessStep {
		return SumTerm(r.Name, -s.Value(r))
	}
	return SumTerm(r.Name, s.Value(r))
}

// CapacitySteps leaves out the rare steps that none of these resources has. Without the pods it ends
// at allocatable.
func CapacitySteps(resources ...diagnosis.Resource) []CapacityStep {
	podsUnknown := len(resources) > 0 && !resources[0].Requested.Amount.Known
	return slices.DeleteFunc(rounded(capacitySteps()), func(step CapacityStep) bool {
		if podsUnknown && step.Kind != SizeStep && step.Kind != ReservedStep {
			return true
		}
		hasSome := func(resource diagnosis.Resource) bool { return step.Value(resource) != 0 }
		isRare := step.Kind == ReservedStep || step.Kind == ExcessStep || step.Kind == OutOfServiceStep
		return isRare && !slices.ContainsFunc(resources, hasSome)
	})
}

func capacitySteps() []CapacityStep {
	type resource = diagnosis.Resource
	return []CapacityStep{
		{"capacity", SizeStep, func(r resource) int64 { return r.Capacity }},
		{"- kube-reserved", ReservedStep, func(r resource) int64 { return r.ReservedParts.Kube }},
		{"- system-reserved", ReservedStep, func(r resource) int64 { return r.ReservedParts.System }},
		{"- eviction threshold", ReservedStep, func(r resource) int64 { return r.ReservedParts.Eviction }},
		{"- huge pages", ReservedStep, func(r resource) int64 { return r.ReservedParts.HugePages }},
		{"- unexplained", ReservedStep, resource.Unexplained},
		{"- unhealthy", ReservedStep, resource.Unhealthy},
		{"= allocatable", SizeStep, func(r resource) int64 { return r.Allocatable }},
		{"- DaemonSets", DaemonSetsStep, func(r resource) int64 { return r.DaemonSets.Value }},
		{"- other requests", RequestsStep, func(r resource) int64 { return r.OtherRequests.Value }},
		{"+ past allocatable", ExcessStep, func(r resource) int64 { return -r.PastAllocatable() }},
		{"- takes no pods", OutOfServiceStep, resource.OutOfService},
		{"= free", FreeStep, func(r resource) int64 { return r.Free.Value }},
	}
}

// rounded makes each step the difference of two rounded subtotals, so that the column adds up as it is written.
func rounded(exact []CapacityStep) []CapacityStep {
	steps := slices.Clone(exact)
	for i := range steps {
		steps[i].Value = func(r diagnosis.Resource) int64 {
			const mi = 1 << 20
			round := func(value int64) int64 {
				if !r.Name.IsBytes() || r.Capacity < 100*mi {
					return value
				}
				return amount.Add(value, mi/2) &^ (mi - 1)
			}
			var before, after int64
			for _, step := range exact[:i+1] {
				if step.IsSubtotal() {
					before, after = step.Value(r), step.Value(r)
				} else {
					before, after = after, amount.Add(after, -step.Value(r))
				}
			}
			if exact[i].IsSubtotal() {
				return round(after)
			}
			return round(before) - round(after)
		}
	}
	return steps
}

// capacityBreakdown goes from capacity to free, with a column for each resource.
func (p *explainPage) capacityBreakdown() {
	p.heading(CapacityTopic, "Where the machine went")
	table := &terminal.Table{Indent: indent}
	headings := []terminal.Cell{{}}
	for _, resource := range p.Resources {
		headings = append(headings, terminal.Right(string(resource.Name)))
	}
	table.Row(headings...)
	for _, step := range CapacitySteps(p.Resources...) {
		cells := []terminal.Cell{terminal.Left(step.Label)}
		for _, resource := range p.Resources {
			cells = append(cells, terminal.Right(step.Amount(resource)))
		}
		if step.IsSubtotal() {
			table.BoldRow(cells...)
		} else {
			table.Row(cells...)
		}
	}
	p.table(table)
	if p.State != diagnosis.Schedulable {
		p.paragraph("Nothing counts as free, for the node takes no new pods.")
	}
}

func describeReservation(r diagnosis.Reservation) string {
	policy := r.Policy + " policy"
	if r.Rule != "" {
		policy += " (" + r.Rule + ")"
	}
	var text string
	switch r.State {
	case reservation.StateMatches:
		text = fmt.Sprintf("The reservation matches the %s.", policy)
	case reservation.StateOlder:
		text = fmt.Sprintf("The node still carries the %s. Under the current one, allocatable would change by %s.",
			policy, describeDifference(r.UpgradeGain))
	case reservation.StateCustom:
		text = fmt.Sprintf("The reservation is custom: it differs from the %s by %s.",
			policy, describeDifference(r.Drift))
	default:
		text = "No reservation policy is known for this node."
	}
	if inference := r.Inference.String(); inference != "" {
		text += " (" + strings.ToUpper(inference[:1]) + inference[1:] + ".)"
	}
	switch {
	case r.Source == reservation.SourceKubelet:
		text += " The parts are the kubelet's own settings."
	case r.State != reservation.StateMatches:
		text += " --kubelet.configz reads the kubelet's own split."
	}
	return text
}

func describeDifference(difference reservation.Amounts) string {
	return fmt.Sprintf("%s cpu and %s memory",
		signedTerm(amount.CPU, difference.CPUMillis), signedTerm(amount.Memory, difference.MemoryBytes))
}

func signedTerm(resource amount.Resource, value int64) string {
	if value > 0 {
		return "+" + SumTerm(resource, value)
	}
	return SumTerm(resource, value)
}
