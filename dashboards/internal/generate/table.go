package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	tablepanel "github.com/grafana/grafana-foundation-sdk/go/table"
)

const (
	mostRows, mostClusters = 50, 1000
	// columnLabel holds the title of the column that a series belongs in.
	columnLabel = "column"
	// rankColumn orders the rows, and is not shown.
	rankColumn = "rank"
)

// table is present values. It is one query with a series for each cell, so that the rows are chosen once,
// however many tie, and Grafana turns the series into columns.
type table struct {
	caption
	rows    rows
	columns []column
}

// rows picks a table's rows: the mostRows series of the rank that have the highest values, in that order.
type rows struct {
	// keys is the labels that tell rows apart, and all that a column's series have. The rank has those of the
	// other label columns too.
	keys, rank string
	// first names the order in the title, such as "fullest".
	first string
}

func (r rows) top() string { return fmt.Sprintf("topk(%d, %s)", r.most(), r.rank) }

// most is higher for clusters, since no variable narrows them.
func (r rows) most() int {
	if r.keys == "cluster" {
		return mostClusters
	}
	return mostRows
}

// column shows either a label or a query.
type column struct {
	title, label, query string
	unit                unit
	scale               scale
	words               []wording
	links               []dashboard.DashboardLink
	// width is in pixels. Columns with none share what is left equally.
	width float64
	// bar draws the value beside its number. A share fills the cell at 100%, and another amount at the largest.
	bar bool
	// prose is words that are set to the left and wrap, as labels do.
	prose bool
	// images turn the value's digits into a picture.
	images []image
	// blank stands in a cell that has no value.
	blank string
}

// image is a picture for the values that match a pattern, whose groups fill in its $1, $2 and so on.
type image struct{ pattern, url string }

func (t table) build() *dashboard.PanelBuilder {
	options := tablepanel.NewOptions()
	options.Footer = nil
	t.title = fmt.Sprintf("%s · %s first, at most %d", t.title, t.rows.first, t.rows.most())
	style := common.TableFieldOptions{Align: common.FieldTextAlignmentAuto, MinWidth: new(80.0)}
	builder := t.start("table", dashboard.FieldConfig{Custom: style}).Options(options).
		WithTarget(target(0, t.query()).Instant()).Transformations(t.transformations())
	for _, c := range t.columns {
		builder.OverrideByName(c.title, c.properties())
	}
	return builder
}

func (t table) query() string {
	keys := strings.Split(t.rows.keys, ", ")
	cells := []string{withLabel(columnLabel, rankColumn, maxBy(t.rows.keys, t.rows.rank))}
	var others []string
	for _, c := range t.columns {
		if c.query != "" {
			cells = append(cells, withLabel(columnLabel, c.title, c.query))
		} else if !slices.Contains(keys, c.label) {
			others = append(others, c.label)
		}
	}
	picked := t.rows
	if len(others) > 0 {
		picked.rank = onePer(picked.keys, picked.rank)
	}
	return fmt.Sprintf("%s * on (%s) group_left (%s) group by (%s) (%s)", union(cells...), t.rows.keys,
		strings.Join(others, ", "), strings.Join(slices.Concat(keys, others), ", "), picked.top())
}

func (c column) properties() []property {
	// Without its own, an empty cell would repeat why the whole table might be empty.
	blank := cmp.Or(c.blank, dash)
	properties := []property{{Id: "noValue", Value: blank}}
	add := func(id string, value any) { properties = append(properties, property{Id: id, Value: value}) }
	if c.width != 0 {
		add("custom.width", c.width)
	}
	if c.links != nil {
		add("links", c.links)
	}
	if c.images != nil {
		add("mappings", imageMappings(c.images))
		add("custom.cellOptions", common.TableImageCellOptions{Type: common.TableCellDisplayModeImage})
		return properties
	}
	if c.query != "" {
		add("unit", c.unit.id)
		add("decimals", c.unit.decimals)
	}
	if c.scale.base != "" || c.blank != "" || c.words != nil {
		add("mappings", mappings(c.words, blank))
	}
	if c.scale.base != "" {
		add("thresholds", c.scale.thresholds())
	}
	if c.wraps() {
		// Grafana's newer table reads this, and its older one the cell's options.
		add("custom.wrapText", true)
	}
	if c.bar || c.prose {
		add("custom.align", common.FieldTextAlignmentLeft)
	}
	if c.bar {
		add("min", 0)
		if c.unit == percent {
			add("max", 1)
		} else {
			add("fieldMinMax", true)
		}
	}
	return append(properties, c.cell()...)
}

// wraps holds for every label, for a name can be of any length, and often differs from the next only at its end.
func (c column) wraps() bool { return c.prose || c.label != "" }

func (c column) cell() []property {
	const id = "custom.cellOptions"
	switch {
	case c.bar:
		return []property{{Id: id, Value: common.TableBarGaugeCellOptions{
			Type: common.TableCellDisplayModeGauge, Mode: new(common.BarGaugeDisplayModeBasic),
			ValueDisplayMode: new(common.BarGaugeValueModeText),
		}}}
	case c.scale.base != "":
		return []property{{Id: id, Value: common.TableColorTextCellOptions{Type: common.TableCellDisplayModeColorText}}}
	case c.wraps():
		options := common.TableAutoCellOptions{Type: common.TableCellDisplayModeAuto, WrapText: new(true)}
		return []property{{Id: id, Value: options}}
	}
	return nil
}

func imageMappings(images []image) []dashboard.ValueMapping {
	var all []dashboard.ValueMapping
	for _, i := range images {
		all = append(all, dashboard.ValueMapping{RegexMap: &dashboard.RegexMap{
			Type: dashboard.MappingTypeRegexToText,
			Options: dashboard.DashboardRegexMapOptions{
				Pattern: i.pattern, Result: dashboard.ValueMappingResult{Text: &i.url},
			},
		}})
	}
	return all
}

func stateColumn(title string, all states) column {
	return column{
		title: title,
		query: all.query(),
		unit:  number,
		scale: scale{base: plain},
		words: all.words(),
		prose: true,
	}
}

func (c column) flexible() column { return c.exactly(0) }

func (c column) exactly(width float64) column {
	c.width = width
	return c
}

func poolColumn() column {
	return column{title: "Pool", label: "pool", width: 130, links: []dashboard.DashboardLink{
		drillDown("This pool's nodes", nodeUID, "pool"),
		drillDown("This pool alone", clusterUID, "pool"),
	}}
}

func nodeColumn() column {
	return column{title: "Node", label: "node", width: 410, links: []dashboard.DashboardLink{
		drillDown("Where this node went", nodeUID, "node"),
		drillDown("Why is it over 100%?", over100UID, "node"),
	}}
}

func namespaceColumn() column { return column{title: "Namespace", label: "namespace"} }

// yesOrNoColumn shows 1 as good and 0 as bad.
func yesOrNoColumn(title, query, yes, no string) column {
	words := []wording{{"0", no, bad}, {"1", yes, good}}
	return column{title: title, query: query, unit: number, scale: scale{base: plain}, words: words, prose: true}
}
