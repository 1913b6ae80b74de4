package ledger

import "github.com/capacity-exporter/capacity-exporter/internal/kube/amount"

// Reason is why an amount is over allocatable. It is a cause, not a verdict.
type Reason string

// The reasons.
const (
	OverCapacity            Reason = "over_capacity"
	UsageInReserved         Reason = "usage_in_reserved"
	PodsOverAllocatable     Reason = "pods_over_allocatable"
	SystemOverReservation   Reason = "system_over_reservation"
	SystemUsageCounted      Reason = "system_usage_counted"
	LimitsOvercommitted     Reason = "limits_overcommitted"
	RequestsOverAllocatable Reason = "requests_over_allocatable"
)

// Overage is one figure of a node that reads over 100% of allocatable.
type Overage struct {
	Resource amount.Resource
	Measure  Measure
	Reason   Reason
}

func overagesOf(accounts Accounts) []Overage {
	var overages []Overage
	for i := range accounts {
		account := &accounts[i]
		for _, measure := range Measures() {
			figure := account.Amount(measure)
			if figure.Known && figure.Value > account.Allocatable {
				overages = append(overages, Overage{account.Resource, measure, account.reason(measure)})
			}
		}
	}
	return overages
}

func (a *Account) reason(measure Measure) Reason {
	switch {
	case measure == Requested:
		return RequestsOverAllocatable
	case measure == Limit:
		return LimitsOvercommitted
	case a.Usage.Value > a.Capacity:
		return OverCapacity
	case a.PodUsage.Known && a.PodUsage.Value > a.Allocatable:
		return PodsOverAllocatable
	case !a.SystemUsage.Known:
		return UsageInReserved
	case a.SystemUsage.Value > a.SystemShare:
		return SystemOverReservation
	}
	return SystemUsageCounted
}
