//go:build e2e

// Package dashboards_test runs the committed dashboards' queries on a real Prometheus. No Grafana runs:
// the tests fill in variables and lay out results themselves, by the rules in Grafana's source.
package dashboards_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/capacity-exporter/capacity-exporter/e2e/internal/testenv"
)

type board struct {
	Time       struct{ From string }
	Templating struct{ List []variable }
	Panels     []panel
}

type variable struct {
	Type, Name, Query, Regex, AllValue string
	Current                            struct{ Value string }
}

// choices is what a user picked, by variable.
type choices map[string][]string

// view is a dashboard as someone opened it.
type view struct {
	board
	prometheus *testenv.Prometheus
	from, to   time.Time
	// options is what each query variable offers.
	options choices
	// hidden is the queries of the variables that nobody picks.
	hidden []panel
	// values holds each placeholder, and then its text.
	values []string
}

func open(t testing.TB, prometheus *testenv.Prometheus, name string, at time.Time, chosen choices) *view {
	t.Helper()
	v := &view{prometheus: prometheus, to: at, options: choices{}}
	text, err := os.ReadFile(filepath.Join(testenv.Root(), "dashboards", name+".json"))
	testenv.Must(t, err)
	testenv.Must(t, json.Unmarshal(text, &v.board))
	for _, row := range slices.Clone(v.Panels) {
		v.Panels = append(v.Panels, row.Panels...)
	}
	v.Panels = slices.DeleteFunc(v.Panels, func(p panel) bool { return len(p.Targets) == 0 })
	span := strings.TrimPrefix(v.Time.From, "now-")
	duration, err := time.ParseDuration(span)
	testenv.Must(t, err)
	v.from, v.values = at.Add(-duration), []string{"$__range", span}
	for _, variable := range v.Templating.List {
		if query, isResult := strings.CutPrefix(variable.Query, "query_result"); isResult {
			// It is hidden, and stays at All, which is every one of its options.
			v.hidden = append(v.hidden, panel{Title: "$" + variable.Name, Targets: []target{{Expr: query}}})
			v.set(variable, v.queryResult(t, v.hidden[len(v.hidden)-1], variable.Regex))
			continue
		}
		if variable.Type == "query" {
			v.options[variable.Name] = v.labelValues(t, variable.Query)
		}
		v.set(variable, chosen[variable.Name])
	}
	return v
}

func (v *view) labelValues(t testing.TB, query string) (options []string) {
	t.Helper()
	match := regexp.MustCompile(`^label_values\((.+), (\w+)\)$`).FindStringSubmatch(v.fill(query))
	values, _, _, err := v.prometheus.API.LabelValues(t.Context(), match[2], match[1:2], v.from, v.to)
	testenv.Must(t, err)
	for _, value := range values {
		options = append(options, string(value))
	}
	return options
}

func (v *view) queryResult(t testing.TB, query panel, regex string) (options []string) {
	t.Helper()
	option := regexp.MustCompile(strings.Trim(regex, "/"))
	for _, sample := range lastStep(v.run(t, query, query.Targets[0])) {
		options = append(options, option.FindStringSubmatch(sample.Metric.String())[1])
	}
	return options
}

// set gives a variable what was chosen, else its default, else its first option, else "".
func (v *view) set(variable variable, chosen []string) {
	raw, pattern := variable.Current.Value, variable.AllValue
	if options := v.options[variable.Name]; raw == "" && len(options) > 0 {
		raw = options[0]
	}
	if len(chosen) > 0 {
		var escaped []string
		for _, value := range chosen {
			escaped = append(escaped, regexp.QuoteMeta(value))
		}
		raw, pattern = chosen[0], "("+strings.Join(escaped, "|")+")"
	}
	v.values = append(v.values, "${"+variable.Name+":raw}", raw, "${"+variable.Name+":regex}", pattern)
}

func (v *view) fill(query string) string { return strings.NewReplacer(v.values...).Replace(query) }

func (v *view) panel(t testing.TB, title string) panel {
	t.Helper()
	for _, p := range v.Panels {
		if p.name() == title {
			return p
		}
	}
	t.Fatalf("there is no panel %q", title)
	return panel{}
}

// readAll is what every panel with a query shows, by title.
func (v *view) readAll(t testing.TB) map[string]shown {
	t.Helper()
	all := map[string]shown{}
	for _, p := range v.Panels {
		all[p.name()] = v.read(t, p)
	}
	return all
}
