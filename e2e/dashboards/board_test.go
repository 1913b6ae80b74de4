//go:build e2e

// Package dashboards_test runs the committed dashboards' queries on a real Prometheus. No Grafana runs:
// the tests fill in variables and lay out results themselves, by the rules in Grafana's source.
package dashboards_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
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
	Type, Name, Query, AllValue string
	Current                     struct{ Value string }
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
	// values holds each placeholder, and then its text.
	values []string
}

func open(t *testing.T, prometheus *testenv.Prometheus, name string, at time.Time, chosen choices) *view {
	t.Helper()
	v := &view{prometheus: prometheus, to: at, options: choices{}}
	text, err := os.ReadFile(filepath.Join(testenv.Root(), "dashboards", name+".json"))
	testenv.Must(t, err)
	testenv.Must(t, json.Unmarshal(text, &v.board))
	span := strings.TrimPrefix(v.Time.From, "now-")
	duration, err := time.ParseDuration(span)
	testenv.Must(t, err)
	v.from, v.values = at.Add(-duration), []string{"$__range", span, "$__rate_interval", "1m"}
	for _, variable := range v.Templating.List {
		if variable.Type == "query" {
			v.options[variable.Name] = v.labelValues(t, variable.Query)
		}
		v.set(variable, chosen[variable.Name])
	}
	return v
}

func (v *view) labelValues(t *testing.T, query string) (options []string) {
	t.Helper()
	match := regexp.MustCompile(`^label_values\((.+), (\w+)\)$`).FindStringSubmatch(v.fill(query))
	values, _, _, err := v.prometheus.API.LabelValues(t.Context(), match[2], match[1:2], v.from, v.to)
	testenv.Must(t, err)
	for _, value := range values {
		options = append(options, string(value))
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

func (v *view) panel(t *testing.T, title string) panel {
	t.Helper()
	for _, p := range v.Panels {
		if p.Title == title && len(p.Targets) > 0 {
			return p
		}
	}
	t.Fatalf("there is no panel %q", title)
	return panel{}
}

// readAll is what every panel with a query shows, by title.
func (v *view) readAll(t *testing.T) map[string]shown {
	t.Helper()
	all := map[string]shown{}
	for _, p := range v.Panels {
		if len(p.Targets) > 0 {
			all[p.Title] = v.read(t, p)
		}
	}
	return all
}
