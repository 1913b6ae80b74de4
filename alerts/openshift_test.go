package alerts

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/prometheus/model/labels"
)

// newOpenShift is the Prometheus for user workloads. It honours no label of a series, and gives the exporter's
// namespace to every series, and to what every rule records or raises.
func newOpenShift(t *testing.T) *prometheus {
	const labelled = "\n        labels:\n          namespace: capacity-exporter"
	rules := regexp.MustCompile(`(?m)^ +- record: .*`).ReplaceAllString(read(t, ruleFile), "$0"+labelled)
	rules = strings.ReplaceAll(rules, "\n        labels:\n          severity:", labelled+"\n          severity:")
	file := filepath.Join(t.TempDir(), ruleFile)
	must(t, os.WriteFile(file, []byte(rules), 0o600))
	p := newPrometheusOf(t, time.Minute, file)
	p.relabel = func(series *labels.Builder) {
		series.Set("exported_namespace", series.Get("namespace")).Set("namespace", "capacity-exporter")
	}
	return p
}

func TestEveryAlertFiresUnderAnEnforcedNamespace(t *testing.T) {
	for _, f := range faults(t) {
		t.Run(f.name, func(t *testing.T) {
			t.Parallel()
			p := newOpenShift(t)
			p.run(f.after+p.step, target{pod: "a", snapshot: f.over})
			words := append(strings.Fields(strings.Replace(f.alert, " namespace=", " exported_namespace=", 1)), "namespace=capacity-exporter")
			slices.SortFunc(words[1:], func(a, b string) int {
				return strings.Compare(strings.Split(a, "=")[0], strings.Split(b, "=")[0])
			})
			f.expectOnTime(p, strings.Join(words, " "))
		})
	}
}

func TestAnEnforcedNamespaceLeavesTheTrueOneNamed(t *testing.T) {
	inBank := unschedulable("b", -2*time.Hour)
	inBank.Namespace = "bank"
	cluster := karpenter().node("n1", light).and(unschedulable("a", -time.Hour), inBank, quota("pods=100", "pods=95"))
	p := newOpenShift(t)
	p.run(31*time.Minute, target{pod: "a", snapshot: cluster.snapshot(t)})

	const (
		shop  = "CapacityPodsUnschedulable exported_namespace=shop namespace=capacity-exporter"
		bank  = "CapacityPodsUnschedulable exported_namespace=bank namespace=capacity-exporter"
		spent = "CapacityQuotaNearlySpent exported_namespace=shop namespace=capacity-exporter resource=pods resourcequota=team"
	)
	p.expectFiring(shop, bank, spent)
	p.expectDescription(shop, `1 pod in namespace shop. The oldest has waited 1h 30m 0s. First step: run "kubectl -n shop `)
	p.expectDescription(bank, `1 pod in namespace bank. The oldest has waited 2h 30m 0s. First step: run "kubectl -n bank `)
	p.expectDescription(spent, "Namespace shop has used 95%")
	p.expectDescription(spent, "kubectl -n shop describe")
}
