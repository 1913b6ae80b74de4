package query_test

import (
	"strings"
	"testing"

	"github.com/capacity-exporter/capacity-exporter/internal/observer/query"
)

func node() query.Fields {
	return query.Fields{
		"metadata": query.Fields{
			"name":   "a.b",
			"labels": map[string]string{"example.com/zone": "z1", "weight": "1.5", "odd": "$1`"},
		},
		"status": query.Fields{
			"addresses": []query.Fields{
				{"type": "Hostname", "address": "h"},
				{"type": "InternalIP", "address": "10.0.0.1"},
			},
		},
	}
}

func TestRender(t *testing.T) {
	for name, c := range map[string]struct{ template, want string }{
		"no template":         {`up{a="b"}`, `up{a="b"}`},
		"equality":            {`up{a="{{.metadata.name}}"}`, `up{a="a.b"}`},
		"pattern":             {`up{a=~ "{{.metadata.name}}:.*",b="{{.metadata.name}}"}`, `up{a=~ "a\\.b:.*",b="a.b"}`},
		"raw pattern":         {"up{a!~`{{.metadata.name}}`}", "up{a!~`a\\.b`}"},
		"label by index":      {`"{{index .metadata.labels "example.com/zone"}}"`, `"z1"`},
		"bare number":         {`up * {{.metadata.labels.weight}}`, `up * 1.5`},
		"variable":            {`{{$n := .metadata.name}}"{{$n}}"`, `"a.b"`},
		"quote in a comment":  {"# it's {{.metadata.name}}\nup{a=~\"{{.metadata.name}}\"}", "# it's a.b\nup{a=~\"a\\\\.b\"}"},
		"one type of address": {`"{{range .status.addresses}}{{if eq .type "InternalIP"}}{{.address}}{{end}}{{end}}"`, `"10.0.0.1"`},
		"label_replace": {
			`label_replace(sum by (x, y) (up), "a", "{{.metadata.labels.odd}}", "b", "{{.metadata.name}}")`,
			"label_replace(sum by (x, y) (up), \"a\", \"$$1`\", \"b\", \"a\\\\.b\")",
		},
	} {
		if got, err := query.Render(c.template, node(), query.PromQL); got != c.want || err != nil {
			t.Errorf("%s: got %s, %v; want %s", name, got, err, c.want)
		}
	}
}

func TestRenderRefuses(t *testing.T) {
	for template, want := range map[string]string{
		`"{{.metadata.namespace}}"`:                                `no entry for key "namespace"`,
		`"{{.metadata.labels.zone}}"`:                              `no entry for key "zone"`,
		`"{{index .metadata.labels "zone"}}"`:                      `no entry for key "zone"`,
		`"{{index .status.addresses 2}}"`:                          `no entry for key 2`,
		`"{{.metadata}}"`:                                          "not a single value",
		`{{.metadata.name}}`:                                       "put it in quotes",
		`"a" + {{.metadata.name}}`:                                 "put it in quotes",
		`"\{{.metadata.name}}"`:                                    "backslash",
		"`{{.metadata.labels.odd}}`":                               "backquotes",
		`{{.metadata.name`:                                         "unclosed action",
		`{{range 9999999999}}{{end}}`:                              "range takes one field",
		`{{with 9999999999}}{{range .}}{{end}}{{end}}`:             "range takes one field",
		`{{range .status.addresses}}{{range .type}}{{end}}{{end}}`: "may not be nested",
		`{{define "a"}}{{end}}`:                                    "may not define",
		`{{template "query" .}}`:                                   "may not call",
		`{{if (printf "%999999d" 1)}}{{end}}`:                      `"printf" is not available`,
		`{{range .status.addresses}}` + strings.Repeat("x", 40_000) + `{{end}}`: "grows beyond",
	} {
		got, err := query.Render(template, node(), query.PromQL)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %.60q, %v; want an error with %q", template, got, err, want)
		}
	}
}

func TestAnotherLanguageTakesPlainWordsUnquoted(t *testing.T) {
	if got, err := query.Render("nodes/{{.metadata.name}}", node(), query.Unknown); got != "nodes/a.b" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	if got, err := query.Render("nodes/{{.metadata.labels.odd}}", node(), query.Unknown); err == nil {
		t.Errorf("got %q, want an error", got)
	}
}
