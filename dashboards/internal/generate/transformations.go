package main

import "github.com/grafana/grafana-foundation-sdk/go/dashboard"

// These are the options of Grafana's transformations of the same names, which its SDK leaves untyped.
type (
	labelsToFields struct {
		ValueLabel string `json:"valueLabel"`
	}
	sortBy struct {
		Sort []sortField `json:"sort"`
	}
	sortField struct {
		Field string `json:"field"`
		Desc  bool   `json:"desc"`
	}
	convertFieldType struct {
		Conversions []conversion `json:"conversions"`
	}
	conversion struct {
		Field string `json:"targetField"`
		Type  string `json:"destinationType"`
	}
	organize struct {
		Exclude map[string]bool   `json:"excludeByName"`
		Index   map[string]int    `json:"indexByName"`
		Rename  map[string]string `json:"renameByName"`
	}
)

// transformations turn the query's series into the table.
func (t table) transformations() []dashboard.DataTransformerConfig {
	steps := []dashboard.DataTransformerConfig{
		{Id: "labelsToFields", Options: labelsToFields{columnLabel}},
		{Id: "merge", Options: struct{}{}},
		// Each sort takes one field, and keeps the order of ties.
		{Id: "sortBy", Options: sortBy{[]sortField{{Field: t.columns[0].label}}}},
		{Id: "sortBy", Options: sortBy{[]sortField{{Field: rankColumn, Desc: true}}}},
	}
	fields := organize{map[string]bool{"Time": true, rankColumn: true}, map[string]int{}, map[string]string{}}
	for i, c := range t.columns {
		if c.label == "" {
			fields.Index[c.title] = i
		} else {
			fields.Index[c.label], fields.Rename[c.label] = i, c.title
		}
		if c.images != nil {
			// A pattern matches only a string.
			toString := convertFieldType{[]conversion{{c.title, "string"}}}
			steps = append(steps, dashboard.DataTransformerConfig{Id: "convertFieldType", Options: toString})
		}
	}
	return append(steps, dashboard.DataTransformerConfig{Id: "organize", Options: fields})
}
