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

// capacityStep is one row of the table that goes from capacity to free.
type capacityStep struct {
	label string
	kind  stepKind
	value func(diagnosis.Resource) int64
}

type stepKind int

const (
	subtotalStep stepKind = iota // in bold
	reservedStep                 // left out if it is 0 for every resource
	requestStep
)

func capacitySteps() []capacityStep {
	type resource = diagnosis.Resource
	return []capacityStep{
		{"capacity", subtotalStep, func(r resource) int64 { return r.Capacity }},
		{"- kube-reserved", reservedStep, func(r resource) int64 { return r.ReservedParts.Kube }},
		{"- system-reserved", reservedStep, func(r resource) int64 { return r.ReservedParts.System }},
		{"- eviction threshold", reservedStep, func(r resource) int64 { return r.ReservedParts.Eviction }},
		{"- huge pages", reservedStep, func(r resource) int64 { return r.ReservedParts.HugePages }},
		{"- unexplained", reservedStep, func(r resource) int64 { return r.ReservedParts.Unexplained }},
		{"= allocatable", subtotalStep, func(r resource) int64 { return r.Allocatable }},
		{"- DaemonSets", requestStep, func(r resource) int64 { return r.DaemonSets.Value }},
		{"- other requests", requestStep, func(r resource) int64 { return r.OtherRequests.Value }},
		{"= free", subtotalStep, func(r resource) int64 { return r.Free.Value }},
	}
}

// capacityBreakdown goes from capacity to free, with a column for each resource.
func (p *explainPage) capacityBreakdown() {
	p.heading("Where the machine went")
	table := &terminal.Table{Indent: indent}
	headings := []terminal.Cell{{}}
	for _, resource := range p.Resources {
		headings = append(headings, terminal.Right(string(resource.Name)))
	}
	table.Row(headings...)
	for _, step := range capacitySteps() {
		cells := []terminal.Cell{terminal.Left(step.label)}
		allZero := true
		for _, resource := range p.Resources {
			value := step.value(resource)
			allZero = allZero && value == 0
			cells = append(cells, terminal.Right(sumTerm(resource.Name, value)))
		}
		switch {
		case step.kind == subtotalStep:
			table.BoldRow(cells...)
		case step.kind == requestStep || !allZero:
			table.Row(cells...)
		}
	}
	p.table(table)
	if p.State != diagnosis.Schedulable {
		p.paragraph("Nothing counts as free, for the node takes no new pods.")
	}
	if slices.ContainsFunc(p.Resources, func(resource diagnosis.Resource) bool { return resource.UnhealthyDevices }) {
		p.paragraph("A device that is in capacity but not in allocatable is unhealthy, not reserved.")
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
		return "+" + sumTerm(resource, value)
	}
	return sumTerm(resource, value)
}
