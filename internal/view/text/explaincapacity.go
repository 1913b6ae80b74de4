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
	Value func(*diagnosis.Account) int64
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
func (s CapacityStep) Amount(a *diagnosis.Account) string {
	if s.Kind == ExcessStep {
		return SumTerm(a.Resource, -s.Value(a))
	}
	return SumTerm(a.Resource, s.Value(a))
}

// CapacitySteps leaves out the rare steps that none of these resources has. Without the pods it ends
// at allocatable.
func CapacitySteps(accounts ...diagnosis.Account) []CapacityStep {
	podsUnknown := len(accounts) > 0 && !accounts[0].Requested.Known
	return slices.DeleteFunc(rounded(capacitySteps()), func(step CapacityStep) bool {
		if podsUnknown && step.Kind != SizeStep && step.Kind != ReservedStep {
			return true
		}
		hasSome := func(account diagnosis.Account) bool { return step.Value(&account) != 0 }
		isRare := step.Kind == ReservedStep || step.Kind == ExcessStep || step.Kind == OutOfServiceStep
		return isRare && !slices.ContainsFunc(accounts, hasSome)
	})
}

func capacitySteps() []CapacityStep {
	type account = *diagnosis.Account
	return []CapacityStep{
		{"capacity", SizeStep, func(a account) int64 { return a.Capacity }},
		{"- kube-reserved", ReservedStep, func(a account) int64 { return a.Parts[diagnosis.Kube] }},
		{"- system-reserved", ReservedStep, func(a account) int64 { return a.Parts[diagnosis.System] }},
		{"- eviction threshold", ReservedStep, func(a account) int64 { return a.Parts[diagnosis.Eviction] }},
		{"- huge pages", ReservedStep, func(a account) int64 { return a.Parts[diagnosis.HugePages] }},
		{"- unexplained", ReservedStep, account.Unexplained},
		{"- unhealthy", ReservedStep, account.Unhealthy},
		{"= allocatable", SizeStep, func(a account) int64 { return a.Allocatable }},
		{"- DaemonSets", DaemonSetsStep, func(a account) int64 { return a.DaemonSets.Value }},
		{"- other requests", RequestsStep, func(a account) int64 { return a.OtherRequests().Value }},
		{"+ past allocatable", ExcessStep, func(a account) int64 { return -a.PastAllocatable() }},
		{"- takes no pods", OutOfServiceStep, account.OutOfService},
		{"= free", FreeStep, func(a account) int64 { return a.Free.Value }},
	}
}

// rounded makes each step the difference of two rounded subtotals, so that the column adds up as it is written.
func rounded(exact []CapacityStep) []CapacityStep {
	steps := slices.Clone(exact)
	for i := range steps {
		steps[i].Value = func(a *diagnosis.Account) int64 {
			const mi = 1 << 20
			round := func(value int64) int64 {
				if !a.Resource.IsBytes() || a.Capacity < 100*mi {
					return value
				}
				return amount.Add(value, mi/2) &^ (mi - 1)
			}
			var before, after int64
			for _, step := range exact[:i+1] {
				if step.IsSubtotal() {
					before, after = step.Value(a), step.Value(a)
				} else {
					before, after = after, amount.Add(after, -step.Value(a))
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
	for _, account := range p.Accounts {
		headings = append(headings, terminal.Right(string(account.Resource)))
	}
	table.Row(headings...)
	for _, step := range CapacitySteps(p.Accounts...) {
		cells := []terminal.Cell{terminal.Left(step.Label)}
		for _, account := range p.Accounts {
			cells = append(cells, terminal.Right(step.Amount(&account)))
		}
		if step.IsSubtotal() {
			table.BoldRow(cells...)
		} else {
			table.Row(cells...)
		}
	}
	p.table(table)
	if p.State() != diagnosis.Schedulable {
		p.paragraph("Nothing counts as free, for the node takes no new pods.")
	}
}

func describeReservation(r *reservation.Explanation) string {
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
			policy, describeDifference(r))
	case reservation.StateCustom:
		text = fmt.Sprintf("The reservation is custom: it differs from the %s by %s.",
			policy, describeDifference(r))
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

// describeDifference is how much more the node reserves than the current policy would.
func describeDifference(r *reservation.Explanation) string {
	return fmt.Sprintf("%s cpu and %s memory",
		signedTerm(amount.CPU, r.CPU.Drift()), signedTerm(amount.Memory, r.Memory.Drift()))
}

func signedTerm(resource amount.Resource, value int64) string {
	if value > 0 {
		return "+" + SumTerm(resource, value)
	}
	return SumTerm(resource, value)
}
