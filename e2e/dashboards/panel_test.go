//go:build e2e

package dashboards_test

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

type panel struct {
	Type, Title   string
	Targets       []target
	MaxDataPoints int
	// Panels is what a folded row holds.
	Panels          []panel
	Transformations []struct{ Options organize }
	FieldConfig     struct {
		Defaults struct {
			NoValue  string
			Mappings json.RawMessage
		}
		Overrides []struct {
			Matcher    struct{ Options string }
			Properties []struct {
				ID    string
				Value json.RawMessage
			}
		}
	}
}

type target struct {
	RefID, Expr, LegendFormat string
	Range                     bool
}

type organize struct {
	IndexByName  map[string]int
	RenameByName map[string]string
}

// statusLine is the name of the line that heads a board.
const statusLine = "{{note}}"

// name is the title less what a table says of its rows, or the legend of a panel with no title.
func (p panel) name() string {
	title, _, _ := strings.Cut(p.Title, " · ")
	return cmp.Or(title, p.Targets[0].LegendFormat)
}

// shown is what a panel shows at the end of its time range.
type shown struct {
	// Numbers and Words are by legend or, in a table, by "the row's labels: the column's title".
	Numbers map[string]float64
	Words   map[string]string
	// Rows is a table's, from the top.
	Rows []string
	// Empty is the queries, or a table's columns, that gave nothing.
	Empty []string
}

func (v *view) read(t testing.TB, p panel) shown {
	t.Helper()
	if p.Type == "table" {
		return v.readTable(t, p)
	}
	s := shown{Numbers: map[string]float64{}, Words: map[string]string{}}
	for _, target := range p.Targets {
		samples := lastStep(v.run(t, p, target))
		if len(samples) == 0 {
			s.Empty = append(s.Empty, target.RefID)
		}
		for _, sample := range samples {
			s.add(t, legend(target.LegendFormat, sample.Metric), sample.Value, p.FieldConfig.Defaults.Mappings)
		}
	}
	return s
}

// readTable puts each series in the column that its label names, and in the row of its other labels.
func (v *view) readTable(t testing.TB, p panel) shown {
	t.Helper()
	s := shown{Numbers: map[string]float64{}, Words: map[string]string{}}
	ranks, empty := map[string]model.SampleValue{}, maps.Clone(p.columns().IndexByName)
	for _, sample := range lastStep(v.run(t, p, p.Targets[0])) {
		column := string(sample.Metric["column"])
		delete(sample.Metric, "column")
		delete(empty, column)
		row := s.addRow(t, p, sample.Metric)
		if column == "rank" {
			ranks[row] = sample.Value
		} else {
			s.add(t, row+": "+column, sample.Value, p.mappingsOf(column))
		}
	}
	for name := range s.Numbers {
		row, _, _ := strings.Cut(name, ": ")
		if _, ranked := ranks[row]; !ranked {
			t.Errorf("%s: %q would not merge into a row, for its labels are none of %v", p.Title, name, ranks)
		}
	}
	s.Rows = slices.SortedFunc(maps.Keys(ranks), func(a, b string) int {
		return cmp.Or(cmp.Compare(ranks[b], ranks[a]), cmp.Compare(a, b))
	})
	maps.DeleteFunc(empty, func(name string, _ int) bool { return p.columns().RenameByName[name] != "" })
	s.Empty = slices.Sorted(maps.Keys(empty))
	return s
}

func (s shown) add(t testing.TB, name string, value model.SampleValue, mappings json.RawMessage) {
	t.Helper()
	if _, taken := s.Numbers[name]; taken {
		t.Errorf("%q is shown twice", name)
	}
	s.Numbers[name] = float64(value)
	s.addWords(t, name, mappings, value.String())
}

// A panel with no limit of its own has a step for each pixel, and this is the widest panel's.
const widestPanel = 1900

// run takes steps as Grafana would, for a data source that is scraped every minute.
func (v *view) run(t testing.TB, p panel, target target) model.Value {
	t.Helper()
	step := max(time.Minute, v.to.Sub(v.from)/time.Duration(cmp.Or(p.MaxDataPoints, widestPanel))).Truncate(time.Second)
	// The last step falls on the end of the range: one that fell short could come before the first scrape.
	start := v.to.Add(-v.to.Sub(v.from).Truncate(step))
	rateInterval := model.Duration(max(step+time.Minute, 4*time.Minute))
	query, api := strings.ReplaceAll(v.fill(target.Expr), "$__rate_interval", rateInterval.String()), v.prometheus.API
	value, warnings, _, err := func() (model.Value, promv1.Warnings, promv1.Infos, error) {
		if target.Range {
			return api.QueryRange(t.Context(), query, promv1.Range{Start: start, End: v.to, Step: step})
		}
		return api.Query(t.Context(), query, v.to)
	}()
	if err != nil || len(warnings) > 0 {
		t.Fatalf("%s: %v %v in %s", p.Title, err, warnings, query)
	}
	return value
}

func lastStep(value model.Value) (last model.Vector) {
	matrix, isRange := value.(model.Matrix)
	if !isRange {
		return value.(model.Vector)
	}
	for _, series := range matrix {
		last = append(last, &model.Sample{Metric: series.Metric, Value: series.Values[len(series.Values)-1].Value})
	}
	return last
}

func legend(format string, labels model.Metric) string {
	return regexp.MustCompile(`\{\{\w+\}\}`).ReplaceAllStringFunc(format, func(name string) string {
		return string(labels[model.LabelName(strings.Trim(name, "{}"))])
	})
}

func (p panel) columns() organize {
	if len(p.Transformations) == 0 {
		return organize{}
	}
	return p.Transformations[len(p.Transformations)-1].Options
}

// addRow names a row by its labels, in their columns' order.
func (s shown) addRow(t testing.TB, p panel, labels model.Metric) string {
	t.Helper()
	columns := p.columns()
	names := slices.SortedFunc(maps.Keys(labels), func(a, b model.LabelName) int {
		return columns.IndexByName[string(a)] - columns.IndexByName[string(b)]
	})
	var values []string
	for _, name := range names {
		values = append(values, string(labels[name]))
	}
	row := strings.Join(values, " ")
	for name, value := range labels {
		title, planned := columns.RenameByName[string(name)]
		if !planned {
			t.Errorf("%s has a stray column %s", p.Title, name)
		}
		s.Words[row+": "+title] = string(value)
		s.addWords(t, row+": "+title, p.mappingsOf(title), string(value))
	}
	return row
}

func (p panel) mappingsOf(column string) json.RawMessage {
	for _, override := range p.FieldConfig.Overrides {
		for _, property := range override.Properties {
			if override.Matcher.Options == column && property.ID == "mappings" {
				return property.Value
			}
		}
	}
	return nil
}

func (s shown) addWords(t testing.TB, name string, mappings json.RawMessage, value string) {
	t.Helper()
	if mappings == nil {
		return
	}
	var list []struct{ Options map[string]json.RawMessage }
	testenv.Must(t, json.Unmarshal(mappings, &list))
	for _, mapping := range list {
		result := mapping.Options[value]
		if value == "NaN" && string(mapping.Options["match"]) == `"null+nan"` {
			result = mapping.Options["result"]
		}
		if result != nil {
			var words struct{ Text string }
			testenv.Must(t, json.Unmarshal(result, &words))
			s.Words[name] = words.Text
		}
	}
}
