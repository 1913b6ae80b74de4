// Package observerquery checks the observer's query templates against Prometheus' own parser.
// It is in this module so that the product's go.mod need not list Prometheus.
package observerquery

import (
	"math/rand/v2"
	"testing"

	"github.com/prometheus/prometheus/promql/parser"

	"github.com/capacity-exporter/capacity-exporter/internal/observer/query"
)

// The parser must find one matcher, which matches the value and not a near miss.
func TestAnyValueStaysText(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	alphabet := []rune("ab\"'`\\{}()[]|.*+?^$#,=~ \n\t\x00é世\ufffd")
	for range 2000 {
		runes := make([]rune, 1+random.IntN(8))
		for i := range runes {
			runes[i] = alphabet[random.IntN(len(alphabet))]
		}
		value, nearMiss := string(runes), "z"+string(runes[1:])
		quote := []string{`"`, "'", "`"}[random.IntN(3)]
		operator := []string{"=", "=~"}[random.IntN(2)]
		rendered, err := query.Render("{l"+operator+quote+"{{.v}}"+quote+"}", query.Fields{"v": value}, query.PromQL)
		if err != nil && quote == "`" {
			continue
		}
		if err != nil {
			t.Fatalf("%q: %v", value, err)
		}
		matchers, err := parser.NewParser(parser.Options{}).ParseMetricSelector(rendered)
		if err != nil || len(matchers) != 1 || !matchers[0].Matches(value) || matchers[0].Matches(nearMiss) {
			t.Fatalf("%q became %s, read as %v (%v)", value, rendered, matchers, err)
		}
	}
}
