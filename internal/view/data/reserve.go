package data

import (
	"io"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/reserve"
	"github.com/capacity-exporter/capacity-exporter/reservation"
)

type reserveEntry struct {
	Provider          reservation.Provider `json:"provider"`
	KubernetesVersion string               `json:"kubernetesVersion"`
	Rule              string               `json:"rule"`
	URL               string               `json:"url"`
	MaxPods           int64                `json:"maxPods"`
	Nominal           reserveAmounts       `json:"nominal"`
	Capacity          reserveAmounts       `json:"capacity"`
	KubeAndSystem     reserveAmounts       `json:"kubeAndSystem"`
	Eviction          reserveAmounts       `json:"eviction"`
	Allocatable       reserveAmounts       `json:"allocatable"`
	LostRatio         reserveRatios        `json:"lostRatio"`
	Estimate          bool                 `json:"estimate"`
	Caveats           []string             `json:"caveats"`
}

type reserveAmounts struct {
	CPUMillis   int64 `json:"cpuMillis"`
	MemoryBytes int64 `json:"memoryBytes"`
}

type reserveRatios struct {
	CPU    float64 `json:"cpu"`
	Memory float64 `json:"memory"`
}

// WriteReserveJSON writes an array with an object for each entry.
func WriteReserveJSON(w io.Writer, entries []reserve.Entry) error {
	document := make([]reserveEntry, len(entries))
	for i, entry := range entries {
		machine := entry.Machine
		document[i] = reserveEntry{
			Provider:          entry.Provider,
			KubernetesVersion: entry.Version,
			Rule:              entry.Rule,
			URL:               entry.URL,
			MaxPods:           machine.MaxPods,
			Nominal:           reserveAmounts{CPUMillis: machine.CPUMillis, MemoryBytes: machine.MemoryBytes},
			Capacity:          reserveAmountsOf(entry.Capacity),
			KubeAndSystem:     reserveAmountsOf(entry.KubeAndSystem()),
			Eviction:          reserveAmountsOf(entry.Eviction),
			Allocatable:       reserveAmountsOf(entry.Allocatable),
			LostRatio:         reserveRatios{CPU: entry.CPULost.Value, Memory: entry.MemoryLost.Value},
			Estimate:          entry.Estimate,
			Caveats:           append([]string{}, entry.Caveats...),
		}
	}
	return WriteJSON(w, document)
}

func reserveAmountsOf(amounts reservation.Amounts) reserveAmounts {
	return reserveAmounts{CPUMillis: amounts.CPUMillis, MemoryBytes: amounts.MemoryBytes}
}
