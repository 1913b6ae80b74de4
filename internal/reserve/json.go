package reserve

import (
	"encoding/json"
	"io"

	"github.com/capacity-exporter/capacity-exporter/reservation"
)

type amountsJSON struct {
	CPUMillis   int64 `json:"cpuMillis"`
	MemoryBytes int64 `json:"memoryBytes"`
}

type sharesJSON struct {
	CPU    float64 `json:"cpu"`
	Memory float64 `json:"memory"`
}

type entryJSON struct {
	Provider          reservation.Provider `json:"provider"`
	KubernetesVersion string               `json:"kubernetesVersion"`
	Rule              string               `json:"rule"`
	URL               string               `json:"url"`
	MaxPods           int64                `json:"maxPods"`
	Nominal           amountsJSON          `json:"nominal"`
	Capacity          amountsJSON          `json:"capacity"`
	KubeAndSystem     amountsJSON          `json:"kubeAndSystem"`
	Eviction          amountsJSON          `json:"eviction"`
	Allocatable       amountsJSON          `json:"allocatable"`
	LostRatio         sharesJSON           `json:"lostRatio"`
	Estimate          bool                 `json:"estimate"`
	Caveats           []string             `json:"caveats"`
}

// WriteJSON writes an array with an object for each entry.
func WriteJSON(w io.Writer, entries []Entry) error {
	amounts := func(a reservation.Amounts) amountsJSON { return amountsJSON{a.CPUMillis, a.MemoryBytes} }
	objects := make([]entryJSON, len(entries))
	for i, e := range entries {
		cpuLost, memoryLost := e.lost()
		objects[i] = entryJSON{
			Provider:          e.Provider,
			KubernetesVersion: e.Version,
			Rule:              e.Rule,
			URL:               e.URL,
			MaxPods:           e.Machine.MaxPods,
			Nominal:           amountsJSON{e.Machine.CPUMillis, e.Machine.MemoryBytes},
			Capacity:          amounts(e.Capacity),
			KubeAndSystem:     amounts(e.KubeAndSystem()),
			Eviction:          amounts(e.Eviction),
			Allocatable:       amounts(e.Allocatable),
			LostRatio:         sharesJSON{cpuLost.Value, memoryLost.Value},
			Estimate:          e.Estimate,
			Caveats:           append([]string{}, e.Caveats...),
		}
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(objects)
}
