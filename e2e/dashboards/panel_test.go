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

	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

type panel struct {
	Type, Title     string
	Targets         []target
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

// shown is what a panel shows at the end of its time range.
type shown struct {
	// Numbers and Words are by legend or, in a table, by "the row's labels: the column's title".
	Numbers map[string]float64
	Words   map[string]string
	// Empty is the queries that gave nothing.
	Empty []string
}

func (v *view) read(t *testing.T, p panel) shown {
	t.Helper()
	s := shown{Numbers: map[string]float64{}, Words: map[string]string{}}
	for _, target := range p.Targets {
		samples := v.run(t, p.Title, target)
		if len(samples) == 0 {
			s.Empty = append(s.Empty, cmp.Or(p.columnOf(target), target.RefID))
		}
		for _, sample := range samples {
			name, mappings := legend(target.LegendFormat, sample.Metric), p.FieldConfig.Defaults.Mappings
			if p.Type == "table" {
				column := p.columnOf(target)
				name, mappings = s.addRow(t, p, sample.Metric)+": "+column, p.mappingsOf(column)
			}
			if _, taken := s.Numbers[name]; taken {
				t.Errorf("%s shows %q twice", p.Title, name)
			}
			s.Numbers[name] = float64(sample.Value)
			s.addWords(t, name, mappings, sample.Value.String())
		}
	}
	return s
}

// run gives a range query's last step.
func (v *view) run(t *testing.T, title string, target target) (last model.Vector) {
	t.Helper()
	query, api := v.fill(target.Expr), v.prometheus.API
	value, warnings, _, err := func() (model.Value, promv1.Warnings, promv1.Infos, error) {
		if target.Range {
			return api.QueryRange(t.Context(), query, promv1.Range{Start: v.from, End: v.to, Step: v.to.Sub(v.from) / 120})
		}
		return api.Query(t.Context(), query, v.to)
	}()
	if err != nil || len(warnings) > 0 {
		t.Fatalf("%s: %v %v in %s", title, err, warnings, query)
	}
	if !target.Range {
		return value.(model.Vector)
	}
	for _, series := range value.(model.Matrix) {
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

func (p panel) columnOf(target target) string {
	if len(p.Targets) == 1 {
		return p.columns().RenameByName["Value"]
	}
	return p.columns().RenameByName["Value #"+target.RefID]
}

// addRow names a row by its labels, in their columns' order.
func (s shown) addRow(t *testing.T, p panel, labels model.Metric) string {
	t.Helper()
	columns := p.columns()
	names := slices.SortedFunc(maps.Keys(labels), func(a, b model.LabelName) int {
		return columns.IndexByName[string(a)] - columns.IndexByName[string(b)]
	})
	var values []string
	for _, name := range names {
		values = append(values, string(labels[name]))
	}
	row := strings.Join(slices.Compact(values), " ")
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

func (s shown) addWords(t *testing.T, name string, mappings json.RawMessage, value string) {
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
