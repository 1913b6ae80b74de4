package main

import "github.com/grafana/grafana-foundation-sdk/go/dashboard"

// unit is one of Grafana's, with the decimals to show.
type unit struct {
	id       string
	decimals float64
}

var (
	percent     = unit{"percentunit", 1}
	binaryBytes = unit{"bytes", 1}
	cores       = unit{"suffix:cores", 2}
	days        = unit{"suffix:days", 1}
	seconds     = unit{"s", 1}
	perSecond   = unit{"ops", 2}
	number      = unit{"none", 0}
	reading     = unit{"locale", 2}
)

const (
	plain   = "text"
	good    = "green"
	notable = "purple"
	warning = "orange"
	bad     = "red"

	// These tell amounts apart, and pass no judgement.
	blue   = "blue"
	teal   = "#37a8a4"
	grey   = "#7b8494"
	purple = "purple"
)

// scale colours a value: base, and from each step's value upwards that step's colour.
type scale struct {
	base  string
	steps []step
}

type step struct {
	from  float64
	color string
}

func from(value float64, color string) scale { return scale{plain, []step{{value, color}}} }

func below(value float64, color string) scale { return scale{color, []step{{value, plain}}} }

// over100 is where a step starts that exactly 100% does not reach. One byte over a terabyte does.
const over100 = 1 + 1e-13

// Only requests can fill a node. Limits and usage over 100% are worth a look, not an alarm.
var (
	requestedScale = scale{blue, []step{{0.9, warning}, {over100, bad}}}
	usageScale     = scale{teal, []step{{over100, notable}}}
	limitScale     = scale{grey, []step{{over100, notable}}}
)

func (s scale) thresholds() dashboard.ThresholdsConfig {
	steps := []dashboard.Threshold{{Color: plain}}
	if s.base != "" {
		steps[0].Color = s.base
	}
	for _, step := range s.steps {
		steps = append(steps, dashboard.Threshold{Value: &step.from, Color: step.color})
	}
	return dashboard.ThresholdsConfig{Mode: dashboard.ThresholdsModeAbsolute, Steps: steps}
}

// wording shows a value as words, in a colour if it has one.
type wording struct{ value, text, color string }

// dash stands for a value that is not known.
const dash = "–"

// mappings also shows blank in plain text. Grafana would give it the colour of the lowest threshold, so that
// unknown looked good or bad.
func mappings(words []wording, blank string) []dashboard.ValueMapping {
	unknown := dashboard.ValueMapping{SpecialValueMap: &dashboard.SpecialValueMap{
		Type: dashboard.MappingTypeSpecialValue,
		Options: dashboard.DashboardSpecialValueMapOptions{
			Match:  dashboard.SpecialValueMatchNullAndNan,
			Result: dashboard.ValueMappingResult{Text: &blank, Color: new(plain)},
		},
	}}
	if len(words) == 0 {
		return []dashboard.ValueMapping{unknown}
	}
	return []dashboard.ValueMapping{wordMapping(words), unknown}
}

func fixedColor(color string) property {
	return property{Id: "color", Value: dashboard.FieldColor{Mode: dashboard.FieldColorModeIdFixed, FixedColor: &color}}
}

// property is one setting of an override.
type property = dashboard.DynamicConfigValue

func wordMapping(words []wording) dashboard.ValueMapping {
	results := map[string]dashboard.ValueMappingResult{}
	for i, w := range words {
		result := dashboard.ValueMappingResult{Text: &w.text, Index: new(int32(i))}
		if w.color != "" {
			result.Color = &w.color
		}
		results[w.value] = result
	}
	return dashboard.ValueMapping{
		ValueMap: &dashboard.ValueMap{Type: dashboard.MappingTypeValueToText, Options: results},
	}
}
