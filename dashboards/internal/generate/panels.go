package main

import (
	"github.com/grafana/grafana-foundation-sdk/go/bargauge"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	statpanel "github.com/grafana/grafana-foundation-sdk/go/stat"
	textpanel "github.com/grafana/grafana-foundation-sdk/go/text"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
)

// caption is a panel's words. It shows empty when it has no data, to say why.
type caption struct{ title, about, empty string }

// curve is a query, and the name of its series.
type curve struct{ legend, query string }

func (c caption) start(kind string, defaults dashboard.FieldConfig) *dashboard.PanelBuilder {
	defaults.NoValue = &c.empty
	return dashboard.NewPanelBuilder().Type(kind).Title(c.title).Description(c.about).Datasource(datasource()).
		FieldConfig(dashboard.FieldConfigSource{Defaults: defaults, Overrides: []dashboard.DashboardFieldConfigSourceOverrides{}})
}

func (u unit) field(mode dashboard.FieldColorModeId) dashboard.FieldConfig {
	return dashboard.FieldConfig{Unit: &u.id, Decimals: &u.decimals, Color: &dashboard.FieldColor{Mode: mode}}
}

func refID(index int) string { return string(rune('A' + index)) }

func target(index int, query string) *prometheus.DataqueryBuilder {
	return prometheus.NewDataqueryBuilder().RefId(refID(index)).Expr(query).Datasource(datasource()).EditorMode(prometheus.QueryEditorModeCode)
}

// lastValue reduces an instant query's series to its one sample.
func lastValue() common.ReduceDataOptions {
	return common.ReduceDataOptions{Values: new(false), Calcs: []string{"lastNotNull"}}
}

// stat is a present value, in large type.
type stat struct {
	caption
	query string
	unit  unit
	scale scale
	words []wording
	// legend, if set, is shown in place of each value. Grafana then shows nothing for no data, so the query must always give some.
	legend string
}

func (s stat) build() *dashboard.PanelBuilder {
	field := s.unit.field(dashboard.FieldColorModeIdThresholds)
	field.Thresholds, field.Mappings = new(s.scale.thresholds()), s.scale.mappings(s.words, s.empty)
	options := statpanel.NewOptions()
	options.GraphMode, options.TextMode = common.BigValueGraphModeNone, common.BigValueTextModeValue
	options.Orientation, options.ReduceOptions = common.VizOrientationAuto, lastValue()
	query := target(0, s.query).Instant()
	if s.legend != "" {
		options.TextMode, options.Text = common.BigValueTextModeName, &common.VizTextDisplayOptions{ValueSize: new(18.0)}
		query.LegendFormat(s.legend)
	}
	return s.start("stat", field).Options(options).WithTarget(query)
}

// graph is values over time. Its axis has no maximum, so nothing is clipped.
type graph struct {
	caption
	unit   unit
	curves []curve
	// bounds are drawn dashed and grey.
	bounds []curve
}

func (g graph) build() *dashboard.PanelBuilder {
	style := &common.GraphFieldConfig{
		DrawStyle: new(common.GraphDrawStyleLine), LineWidth: new(2.0), ShowPoints: new(common.VisibilityModeNever), AxisSoftMin: new(0.0),
	}
	field := g.unit.field(dashboard.FieldColorModeIdPaletteClassic)
	field.Custom = style
	if g.unit == percent {
		style.AxisSoftMax, style.ThresholdsStyle = new(1.0), &common.GraphThresholdsStyleConfig{Mode: common.GraphThresholdsStyleModeDashed}
		field.Thresholds = new(scale{"transparent", []step{{1, plain}}}.thresholds())
	}
	options := timeseries.NewOptions()
	options.Legend.ShowLegend = true
	options.Tooltip = common.VizTooltipOptions{Mode: common.TooltipDisplayModeMulti, Sort: common.SortOrderDescending}

	// Without its own, a gap in one series would read, in the tooltip, as why the whole graph might be empty.
	builder := g.start("timeseries", field).Options(options).OverrideByFieldType("number", []dashboard.DynamicConfigValue{{Id: "noValue", Value: dash}})
	for i, c := range g.curves {
		builder.WithTarget(target(i, c.query).Range().LegendFormat(c.legend))
	}
	for i, c := range g.bounds {
		index := len(g.curves) + i
		builder.WithTarget(target(index, c.query).Range().LegendFormat(c.legend)).OverrideByQuery(refID(index), []dashboard.DynamicConfigValue{
			{Id: "custom.lineStyle", Value: common.LineStyle{Fill: new(common.LineStyleFillDash), Dash: []float64{float64(10 + 20*i), 10}}},
			{Id: "color", Value: dashboard.FieldColor{Mode: dashboard.FieldColorModeIdFixed, FixedColor: new("gray")}},
		})
	}
	return builder
}

// bars is present amounts, one under the other, on the scale of the largest.
type bars struct {
	caption
	unit unit
	bars []bar
}

type bar struct {
	color string
	curve
}

func (b bars) build() *dashboard.PanelBuilder {
	field := b.unit.field(dashboard.FieldColorModeIdPaletteClassic)
	field.Min = new(0.0)
	options := bargauge.NewOptions()
	options.DisplayMode, options.ValueMode = common.BarGaugeDisplayModeBasic, common.BarGaugeValueModeText
	options.Orientation, options.NamePlacement = common.VizOrientationHorizontal, common.BarGaugeNamePlacementLeft
	options.ReduceOptions = lastValue()
	options.Legend = common.VizLegendOptions{DisplayMode: common.LegendDisplayModeList, Placement: common.LegendPlacementBottom, Calcs: []string{}}

	builder := b.start("bargauge", field).Options(options)
	for i, bar := range b.bars {
		builder.WithTarget(target(i, bar.query).Instant().LegendFormat(bar.legend)).OverrideByQuery(refID(i), []dashboard.DynamicConfigValue{
			{Id: "color", Value: dashboard.FieldColor{Mode: dashboard.FieldColorModeIdFixed, FixedColor: &bar.color}},
		})
	}
	return builder
}

// text is Markdown.
type text struct{ title, about, markdown string }

func (t text) build() *dashboard.PanelBuilder {
	return dashboard.NewPanelBuilder().Type("text").Title(t.title).Description(t.about).
		Options(textpanel.Options{Mode: textpanel.TextModeMarkdown, Content: t.markdown})
}
