package data

import (
	"encoding/json"

	"github.com/capacity-exporter/capacity-exporter/internal/analysis/cost"
	"github.com/capacity-exporter/capacity-exporter/internal/analysis/diagnosis"
)

type explainCost struct {
	Currency string      `json:"currency,omitempty"`
	Unpriced bool        `json:"unpriced,omitempty"`
	Source   string      `json:"source,omitempty"`
	PerHour  json.Number `json:"perHour,omitempty"`
	// Parts is spelt like the values of the metrics' "part" label.
	Parts map[string]json.Number `json:"parts,omitempty"`
}

func explainCostOf(node *diagnosis.Result) *explainCost {
	of := node.Cost
	if of == nil {
		return nil
	}
	if !of.Node.Known() {
		return &explainCost{Currency: of.Currency, Unpriced: true}
	}
	return &explainCost{
		Currency: of.Currency, Source: string(node.Price.Source), PerHour: decimal(of.Node.PerHour.Float()),
		Parts: costPartsOf(of.Node.Parts),
	}
}

func costPartsOf(of cost.Parts) map[string]json.Number {
	parts := map[string]json.Number{}
	for part, perHour := range of {
		parts[cost.Part(part).String()] = decimal(perHour.Float())
	}
	return parts
}
