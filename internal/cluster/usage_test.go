package cluster

import (
	"strings"
	"testing"
	"time"

	"github.com/capacity-exporter/capacity-exporter/internal/fixture"
)

func TestWhichReadingsAPollKeeps(t *testing.T) {
	now := time.Unix(1_800_000_000, 0)
	for name, test := range map[string]struct {
		usage   string
		age     time.Duration
		keptAt  time.Time
		refusal string
	}{
		"a fresh one":                              {usage: "cpu=1 memory=1", age: time.Minute, keptAt: now.Add(-time.Minute)},
		"one from the future, as if it were now":   {usage: "cpu=1 memory=1", age: -time.Hour, keptAt: now},
		"not one older than the maximum staleness": {usage: "cpu=1 memory=1", age: 301 * time.Second},
		"not a negative one":                       {usage: "cpu=-1 memory=1", refusal: "negative cpu"},
		"not half of one":                          {usage: "cpu=1", refusal: "no memory"},
	} {
		var summary pollSummary
		reading, kept := summary.accept(fixture.NodeMetrics("n", test.usage, now.Add(-test.age)), now, 5*time.Minute)
		if kept == test.keptAt.IsZero() || kept && reading.At != test.keptAt.Unix() {
			t.Errorf("%s: kept is %t, at %d", name, kept, reading.At)
		}
		if refused := summary.refusal != nil; refused != (test.refusal != "") || refused && !strings.Contains(summary.refusal.Error(), test.refusal) {
			t.Errorf("%s: the refusal is %v", name, summary.refusal)
		}
	}
}
