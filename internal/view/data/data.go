// Package data writes the results of analyses as JSON, YAML and CSV. Its field names are a public interface:
// add to them sparingly, and never rename one.
package data

import (
	"encoding/json"
	"strconv"

	"github.com/capacity-exporter/capacity-exporter/internal/kube/amount"
)

// number writes an amount in its base unit, and is empty if the amount is unknown.
// Bytes and counts never pass through floating point, so they stay exact.
func number(resource amount.Resource, value amount.Optional) json.Number {
	switch {
	case !value.Known:
		return ""
	case resource == amount.CPU:
		return decimal(resource.InBaseUnit(value.Value))
	}
	return json.Number(strconv.FormatInt(value.Value, 10))
}

// ratio is empty if the ratio is unknown.
func ratio(value amount.Ratio) json.Number {
	if !value.Known {
		return ""
	}
	return decimal(value.Value)
}

func decimal(value float64) json.Number { return json.Number(strconv.FormatFloat(value, 'f', -1, 64)) }
