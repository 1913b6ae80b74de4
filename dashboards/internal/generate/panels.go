package main

import (
	"slices"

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
	none := []dashboard.DashboardFieldConfigSourceOverrides{}
	return dashboard.NewPanelBuilder().Type(kind).Title(c.title).Description(c.about).Datasource(datasource()).
		FieldConfig(dashboard.FieldConfigSource{Defaults: defaults, Overrides: none})
}

func (u unit) field(mode dashboard.FieldColorModeId) dashboard.FieldConfig {
	return dashboard.FieldConfig{Unit: &u.id, Decimals: &u.decimals, Color: &dashboard.FieldColor{Mode: mode}}
}

func refID(index int) string { return string(rune('A' + index)) }

func target(index int, query string) *prometheus.DataqueryBuilder {
	return prometheus.NewDataqueryBuilder().
		RefId(refID(index)).
		Expr(query).
		Datasource(datasource()).
		EditorMode(prometheus.QueryEditorModeCode)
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
}

func (s stat) build() *dashboard.PanelBuilder {
	field := s.unit.field(dashboard.FieldColorModeIdThresholds)
	field.Thresholds, field.Mappings = new(s.scale.thresholds()), mappings(s.words, s.empty)
	return s.start("stat", field).Options(statOptions(common.BigValueTextModeValue, 28)).
		WithTarget(target(0, s.query).Instant())
}

// statOptions fixes the size of the type, which Grafana would fit to each panel's text, down to a few pixels.
func statOptions(mode common.BigValueTextMode, size float64) *statpanel.Options {
	options := statpanel.NewOptions()
	options.GraphMode, options.TextMode = common.BigValueGraphModeNone, mode
	options.Orientation, options.ReduceOptions = common.VizOrientationVertical, lastValue()
	options.Text, options.JustifyMode = &common.VizTextDisplayOptions{
		ValueSize: &size,
	}, common.BigValueJustifyModeCenter
	return options
}

// banner is a line of words from a query's labels, with no title. Grafana leaves it blank when there is no data.
type banner struct {
	about string
	curve
	scale scale
}

func (b banner) build() *dashboard.PanelBuilder {
	field := number.field(dashboard.FieldColorModeIdThresholds)
	field.Thresholds, field.Mappings = new(b.scale.thresholds()), mappings(nil, dash)
	return caption{about: b.about, empty: dash}.start("stat", field).
		Options(statOptions(common.BigValueTextModeName, 14)).
		WithTarget(target(0, b.query).Instant().LegendFormat(b.legend))
}

// graph is values over time. Its axis has no maximum, so nothing is clipped.
type graph struct {
	caption
	unit   unit
	curves []curve
	// colors is by legend. Any other series is coloured by its place.
	colors []coloring
	// bounds are drawn dashed and grey.
	bounds []curve
	// stacked is for counts, which would hide one another when equal.
	stacked bool
	// figures lists each series' least and last value, for counts that hide one another but do not add up.
	figures bool
	// coarse takes few steps, for a query that reads a series of every node or quota at each.
	coarse bool
}

type coloring struct{ legend, color string }

// poolCurves names every pool, even one with no value, so that each has the same place and colour in every graph.
// Grafana's palette by name would give several pools one colour.
func poolCurves(s selector) []curve {
	everyPool := poolSeries("info").by("pool") + " and on () " + s.by("")
	return []curve{{"{{pool}}", orUnknown(s.by("pool"), everyPool)}}
}

const coarseSteps = 72

func (g graph) build() *dashboard.PanelBuilder {
	options := timeseries.NewOptions()
	options.Legend.ShowLegend = true
	if g.figures {
		options.Legend.Placement = common.LegendPlacementRight
		options.Legend.Calcs = []string{"min", "lastNotNull"}
	}
	options.Tooltip = common.VizTooltipOptions{Mode: common.TooltipDisplayModeMulti, Sort: common.SortOrderDescending}

	// Without its own, a gap in one series would read, in the tooltip, as why the whole graph might be empty.
	builder := g.start("timeseries", g.field()).Options(options).
		OverrideByFieldType("number", []property{{Id: "noValue", Value: dash}})
	if g.coarse {
		builder.MaxDataPoints(coarseSteps)
	}
	for i, c := range slices.Concat(g.curves, g.bounds) {
		builder.WithTarget(target(i, c.query).Range().LegendFormat(c.legend))
	}
	for _, c := range g.colors {
		builder.OverrideByName(c.legend, []property{fixedColor(c.color)})
	}
	for i := range g.bounds {
		dashes := common.LineStyle{Fill: new(common.LineStyleFillDash), Dash: []float64{float64(4 + 16*i), 6}}
		builder.OverrideByQuery(refID(len(g.curves)+i), []property{
			{Id: "custom.lineStyle", Value: dashes}, {Id: "custom.lineWidth", Value: 1}, fixedColor(plain),
		})
	}
	return builder
}

func (g graph) field() dashboard.FieldConfig {
	style := &common.GraphFieldConfig{
		DrawStyle: new(common.GraphDrawStyleLine), LineWidth: new(2.0),
		ShowPoints: new(common.VisibilityModeNever), AxisSoftMin: new(0.0),
	}
	field := g.unit.field(dashboard.FieldColorModeIdPaletteClassic)
	field.Custom = style
	if g.unit != number {
		field.Decimals = nil
	}
	if g.unit != seconds && g.unit != perSecond {
		// The axis of a line that stays at 0 would otherwise run to 100.
		style.AxisSoftMax = new(1.0)
	}
	if g.unit == percent {
		style.ThresholdsStyle = &common.GraphThresholdsStyleConfig{Mode: common.GraphThresholdsStyleModeDashed}
		field.Thresholds = new(scale{"transparent", []step{{1, plain}}}.thresholds())
	}
	if g.stacked {
		// Bars, for a line would not be drawn through a state that held for one step.
		style.DrawStyle, style.LineWidth, style.FillOpacity = new(common.GraphDrawStyleBars), new(0.0), new(65.0)
		style.BarWidthFactor = new(1.0)
		style.Stacking = &common.StackingConfig{Mode: new(common.StackingModeNormal), Group: new("A")}
	}
	return field
}

// bars is present amounts, one under the other. Shares fill the panel at 100%, and other amounts at the largest.
type bars struct {
	caption
	unit unit
	bars []bar
}

type bar struct {
	scale scale
	curve
}

func (b bars) build() *dashboard.PanelBuilder {
	field := b.unit.field(dashboard.FieldColorModeIdThresholds)
	field.Min, field.Thresholds, field.Mappings = new(0.0), new(scale{}.thresholds()), mappings(nil, b.empty)
	if b.unit == percent {
		field.Max = new(1.0)
	}
	options := bargauge.NewOptions()
	options.DisplayMode, options.ValueMode = common.BarGaugeDisplayModeBasic, common.BarGaugeValueModeText
	options.Orientation, options.NamePlacement = common.VizOrientationHorizontal, common.BarGaugeNamePlacementLeft
	options.ReduceOptions = lastValue()
	// The names keep Grafana's size, for it makes room for them at that size, whatever is set.
	options.Text = &common.VizTextDisplayOptions{ValueSize: new(16.0)}
	options.Legend = common.VizLegendOptions{
		DisplayMode: common.LegendDisplayModeList, Placement: common.LegendPlacementBottom, Calcs: []string{},
	}

	builder := b.start("bargauge", field).Options(options)
	for i, bar := range b.bars {
		builder.WithTarget(target(i, bar.query).Instant().LegendFormat(bar.legend)).
			OverrideByQuery(refID(i), []property{{Id: "thresholds", Value: bar.scale.thresholds()}})
	}
	return builder
}

// text is Markdown. With no title it has no frame either.
type text struct{ title, about, markdown string }

func (t text) build() *dashboard.PanelBuilder {
	return dashboard.NewPanelBuilder().Type("text").Title(t.title).Description(t.about).Transparent(t.title == "").
		Options(textpanel.Options{Mode: textpanel.TextModeMarkdown, Content: t.markdown})
}
