// Package reserve compares what providers would reserve on machines that need not exist yet.
package reserve

import (
	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
	"github.com/capacity-exporter/capacity-exporter/reservation"
)

// Entry is one machine under one provider and version.
type Entry struct {
	Provider reservation.Provider
	Version  string
	Machine  reservation.Machine
	reservation.Prediction
	// CPULost and MemoryLost are the shares of the nominal size that pods cannot request.
	CPULost, MemoryLost amount.Ratio
	// TooSmall says that the reservation leaves no CPU or no memory for pods.
	TooSmall bool
}

// Compare predicts every machine under every provider and version.
func Compare(providers []reservation.Provider, versions []string, machines []reservation.Machine) ([]Entry, error) {
	var entries []Entry
	for _, machine := range machines {
		for _, provider := range providers {
			for _, version := range versions {
				entry, err := predict(provider, version, machine)
				if err != nil {
					return nil, err
				}
				entries = append(entries, entry)
			}
		}
	}
	return entries, nil
}

func predict(provider reservation.Provider, version string, machine reservation.Machine) (Entry, error) {
	prediction, err := reservation.Predict(provider, version, machine)
	if err != nil {
		return Entry{}, err
	}
	allocatable := prediction.Allocatable
	return Entry{
		Provider:   provider,
		Version:    version,
		Machine:    machine,
		Prediction: prediction,
		CPULost:    amount.Some(machine.CPUMillis - allocatable.CPUMillis).Over(machine.CPUMillis),
		MemoryLost: amount.Some(machine.MemoryBytes - allocatable.MemoryBytes).Over(machine.MemoryBytes),
		TooSmall:   allocatable.CPUMillis == 0 || allocatable.MemoryBytes == 0,
	}, nil
}
