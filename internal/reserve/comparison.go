// Package reserve lays out predicted reservations side by side, as a table or
// as JSON. It imports reservation, amount and terminal.
package reserve

import (
	"github.com/capacity-exporter/capacity-exporter/internal/amount"
	"github.com/capacity-exporter/capacity-exporter/reservation"
)

// Entry is one machine under one provider and version.
type Entry struct {
	Provider reservation.Provider
	Version  string
	Machine  reservation.Machine
	reservation.Prediction
}

// Compare predicts every machine under every provider and version.
func Compare(providers []reservation.Provider, versions []string, machines []reservation.Machine) ([]Entry, error) {
	var entries []Entry
	for _, machine := range machines {
		for _, provider := range providers {
			for _, version := range versions {
				prediction, err := reservation.Predict(provider, version, machine)
				if err != nil {
					return nil, err
				}
				entries = append(entries, Entry{provider, version, machine, prediction})
			}
		}
	}
	return entries, nil
}

// lost is the share of what is paid for that pods cannot request.
func (e Entry) lost() (cpu, memory amount.Ratio) {
	return amount.Some(e.Machine.CPUMillis - e.Allocatable.CPUMillis).Over(e.Machine.CPUMillis),
		amount.Some(e.Machine.MemoryBytes - e.Allocatable.MemoryBytes).Over(e.Machine.MemoryBytes)
}
