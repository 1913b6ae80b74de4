package query

import (
	"strings"
	"testing"
)

func FuzzRender(f *testing.F) {
	for _, text := range []string{
		`up{node="{{.name}}"}`, `up{app=~'{{index .labels "app"}}'}`, `{{range .pods}}"{{.name}}"{{end}}`,
		`{{if .name}}1{{end}}`, `{{define "a"}}{{end}}`, `{{printf "%999999999d" 1}}`,
	} {
		f.Add(text, `a"} or b{c="`)
	}
	f.Fuzz(func(t *testing.T, text, value string) {
		fields := Fields{"name": value, "labels": map[string]string{"app": value}, "pods": []Fields{{"name": value}}}
		for _, language := range []Language{PromQL, Unknown} {
			rendered, err := Render(text, fields, language)
			if err == nil && strings.Contains(text, "{{") && len(rendered) > maxRenderedBytes {
				t.Errorf("%q renders to %d bytes", text, len(rendered))
			}
		}
	})
}
