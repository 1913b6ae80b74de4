package main

import (
	"cmp"
	"slices"

	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	tablepanel "github.com/grafana/grafana-foundation-sdk/go/table"
)

// table is present values. Each query is a column, and series with equal labels share a row.
type table struct {
	caption
	columns []column
}

// column shows either a label or a query.
type column struct {
	title, label, query string
	unit                unit
	scale               scale
	words               []wording
	links               []dashboard.DashboardLink
	order               order
	// width is in pixels. Columns with none share what is left.
	width float64
	wraps bool
	// blank stands in a cell that has no value.
	blank string
}

type order int

const (
	ascending order = iota + 1
	descending
)

// organize is the options of Grafana's transformation of that name.
type organize struct {
	Exclude map[string]bool   `json:"excludeByName"`
	Index   map[string]int    `json:"indexByName"`
	Rename  map[string]string `json:"renameByName"`
}

func (t table) build() *dashboard.PanelBuilder {
	options := tablepanel.NewOptions()
	options.Footer = nil
	builder := t.start("table", dashboard.FieldConfig{Custom: common.TableFieldOptions{Align: common.FieldTextAlignmentAuto, MinWidth: new(110.0)}})
	fields := organize{map[string]bool{"Time": true}, map[string]int{}, map[string]string{}}
	queries := 0
	for i, c := range t.columns {
		name := c.label
		if c.query != "" {
			builder.WithTarget(target(queries, c.query).Instant().Format(prometheus.PromQueryFormatTable))
			name = t.valueField(queries)
			queries++
		}
		fields.Index[name], fields.Rename[name] = i, c.title
		if c.order != 0 {
			options.SortBy = append(options.SortBy, common.TableSortByFieldState{DisplayName: c.title, Desc: new(c.order == descending)})
		}
		builder.OverrideByName(c.title, c.properties())
	}
	return builder.Options(options).Transformations([]dashboard.DataTransformerConfig{
		{Id: "merge", Options: struct{}{}},
		{Id: "organize", Options: fields},
	})
}

// valueField is Grafana's name for a query's values. It numbers them only if there are several queries.
func (t table) valueField(query int) string {
	queries := slices.DeleteFunc(slices.Clone(t.columns), func(c column) bool { return c.query == "" })
	if len(queries) == 1 {
		return "Value"
	}
	return "Value #" + refID(query)
}

func (c column) properties() []dashboard.DynamicConfigValue {
	blank := cmp.Or(c.blank, dash)
	mappings := c.scale.mappings(c.words, blank)
	// Without its own, an empty cell would repeat why the whole table might be empty.
	properties := []dashboard.DynamicConfigValue{{Id: "noValue", Value: blank}}
	add := func(when bool, more ...dashboard.DynamicConfigValue) {
		if when {
			properties = append(properties, more...)
		}
	}
	type property = dashboard.DynamicConfigValue
	add(c.query != "", property{Id: "unit", Value: c.unit.id}, property{Id: "decimals", Value: c.unit.decimals})
	add(c.scale.base != "", property{Id: "thresholds", Value: c.scale.thresholds()},
		property{Id: "color", Value: dashboard.FieldColor{Mode: dashboard.FieldColorModeIdThresholds}},
		property{Id: "custom.cellOptions", Value: common.TableColorTextCellOptions{Type: common.TableCellDisplayModeColorText}})
	add(mappings != nil, property{Id: "mappings", Value: mappings})
	add(c.links != nil, property{Id: "links", Value: c.links})
	add(c.width != 0, property{Id: "custom.width", Value: c.width})
	// Grafana's older table reads the first of these, and its newer one the second.
	add(c.wraps, property{Id: "custom.cellOptions", Value: common.TableAutoCellOptions{Type: common.TableCellDisplayModeAuto, WrapText: new(true)}},
		property{Id: "custom.wrapText", Value: true}, property{Id: "custom.minWidth", Value: 280})
	return properties
}

func (c column) sorted() column {
	c.order = ascending
	return c
}

func poolColumn() column {
	return column{title: "Pool", label: "pool", links: []dashboard.DashboardLink{
		drillDown("This pool's nodes", nodeUID, "pool"),
		drillDown("This pool alone", clusterUID, "pool"),
	}}
}

func nodeColumn() column {
	return column{title: "Node", label: "node", width: 260, links: []dashboard.DashboardLink{
		drillDown("Where this node went", nodeUID, "node"),
		drillDown("Why is it over 100%?", over100UID, "node"),
	}}
}
