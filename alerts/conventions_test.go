package alerts

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/common/promslog"
	"github.com/prometheus/prometheus/model/rulefmt"
	"github.com/prometheus/prometheus/promql/parser"
)

func alertingRules(t *testing.T) []rulefmt.Rule {
	t.Helper()
	file, faults := rulefmt.ParseFile(ruleFile, false, model.LegacyValidation, parser.NewParser(parser.Options{}), promslog.NewNopLogger())
	must(t, errors.Join(faults...))
	var all []rulefmt.Rule
	for _, group := range file.Groups {
		all = append(all, group.Rules...)
	}
	return slices.DeleteFunc(all, func(rule rulefmt.Rule) bool { return rule.Alert == "" })
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func TestEachAlertIsComplete(t *testing.T) {
	docs, tested := read(t, "../docs/alerts.md"), []string{exporterDown, strings.Fields(fillingUp)[0]}
	for _, f := range faults(t) {
		tested = append(tested, strings.TrimSuffix(strings.Fields(f.alert)[0], "Info"))
	}
	severities := map[string][]string{}
	for _, rule := range alertingRules(t) {
		name := strings.TrimSuffix(rule.Alert, "Info")
		severities[name] = append(severities[name], rule.Labels["severity"])
	}
	for _, rule := range alertingRules(t) {
		rule.Alert = strings.TrimSuffix(rule.Alert, "Info") // it shares the warning's runbook and row
		runbook, severity, summary := "runbooks/"+strings.ToLower(rule.Alert)+".md", rule.Labels["severity"], rule.Annotations["summary"]
		wait := rule.For.String()
		if rule.For == 0 {
			wait = "–"
		}
		row := regexp.MustCompile(fmt.Sprintf(`(?m)^\| \[%s\]\(\.\./alerts/%s\) \| .+ \| %s \| %s \|$`,
			rule.Alert, runbook, wait, strings.Join(severities[rule.Alert], ", ")))
		sections := regexp.MustCompile(`(?s)^# ` + rule.Alert + `\n.*## Meaning\n.+## Impact\n.+## Diagnosis\n.+## Mitigation\n.+`)
		for want, holds := range map[string]bool{
			"a wait longer than the window": time.Duration(rule.For) > 5*time.Minute || strings.Contains(rule.Expr, "lasting_danger"),
			"a known severity":              slices.Contains([]string{"info", "warning", "critical"}, severity),
			"a fixed summary":               summary != "" && !strings.Contains(summary, "{{"),
			"a description from its labels": strings.Contains(rule.Annotations["description"], "$labels."),
			"a link to its runbook":         strings.Contains(rule.Annotations["runbook_url"], "}}"+filepath.Base(runbook)),
			"a first step":                  strings.Contains(rule.Annotations["description"], "First step: "),
			"a runbook with every section":  sections.MatchString(read(t, runbook)),
			"a true row in docs/alerts.md":  row.MatchString(docs),
			"a test in which it fires":      slices.Contains(tested, rule.Alert),
			"no page on a reading of usage": severity != "critical" || !regexp.MustCompile(`usage|headroom`).MatchString(rule.Expr),
		} {
			if !holds {
				t.Errorf("%s must have %s", rule.Alert, want)
			}
		}
	}
}

// kube-prometheus-stack mutes an alert for a graver one of the same name and namespace, whatever its pool or node.
func TestANameHasOneSeverity(t *testing.T) {
	severities := map[string]string{}
	for _, rule := range alertingRules(t) {
		if other, isTaken := severities[rule.Alert]; isTaken && other != rule.Labels["severity"] {
			t.Errorf("%s is both %s and %s", rule.Alert, other, rule.Labels["severity"])
		}
		severities[rule.Alert] = rule.Labels["severity"]
	}
}

func TestNothingNamesAnAlertThatIsGone(t *testing.T) {
	rules := alertingRules(t)
	runbooks, err := filepath.Glob("runbooks/*.md")
	must(t, err)
	for _, path := range append(runbooks, "alertmanager.yaml", "../docs/alerts.md") {
		for _, name := range regexp.MustCompile(`\bCapacity[A-Z][a-z]+[A-Z]\w+`).FindAllString(read(t, path), -1) {
			if !slices.ContainsFunc(rules, func(rule rulefmt.Rule) bool { return rule.Alert == name }) {
				t.Errorf("%s names %s, which is not a rule", path, name)
			}
		}
	}
}
