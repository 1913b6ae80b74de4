// Command generate wraps rules.yaml, in the current directory, as
// prometheusrule.yaml. It works on the text, so that comments carry over.
package main

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	source = "rules.yaml"
	target = "prometheusrule.yaml"

	header = `# Code generated from rules.yaml by "go generate -C alerts". DO NOT EDIT.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: capacity-exporter
  namespace: capacity-exporter
  labels:
    app.kubernetes.io/name: capacity-exporter
spec:
`
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "generate:", err)
		os.Exit(1)
	}
}

func run() error {
	rules, err := os.ReadFile(source)
	if err != nil {
		return err
	}
	wrapped, err := wrap(string(rules))
	if err != nil {
		return err
	}
	return os.WriteFile(target, []byte(wrapped), 0o644)
}

func wrap(rules string) (string, error) {
	rules, _, err := transform.String(unicode.BOMOverride(transform.Nop), rules)
	if err != nil {
		return "", err
	}
	rules = strings.ReplaceAll(rules, "\r\n", "\n")
	_, groups, found := strings.Cut("\n"+rules, "\ngroups:")
	if !found {
		return "", fmt.Errorf(`%s has no line that starts with "groups:"`, source)
	}
	var wrapped strings.Builder
	wrapped.WriteString(header)
	for line := range strings.Lines("groups:" + groups) {
		if line != "\n" {
			wrapped.WriteString("  ")
		}
		wrapped.WriteString(line)
	}
	return wrapped.String(), nil
}
