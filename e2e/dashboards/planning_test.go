//go:build e2e

package dashboards_test

import (
	"fmt"
	"math"
	"testing"
	"time"
)

func TestPlanningOnHistory(t *testing.T) {
	// Between two quarter hours, where the forecast takes its steps.
	end := time.Now().Truncate(15 * time.Minute).Add(-8 * time.Minute)
	cycle := func(daysAgo float64) float64 { return 20 * math.Sin(2*math.Pi*daysAgo) }
	cores := func(metric, pool string) string {
		return fmt.Sprintf(`capacity_pool_%s{pool=%q,resource="cpu",unit="core"}`, metric, pool)
	}
	var history []past
	pool := func(name string, length time.Duration, free float64, requested func(float64) float64) {
		history = append(
			history,
			past{cores("requested", name), length, requested},
			past{fmt.Sprintf(`capacity_pool_info{pool=%q}`, name), 0, growing(1, 0)},
			past{
				cores("free", name),
				0,
				growing(free, 0),
			},
			past{cores("allocatable", name), 0, growing(requested(0)+free, 0)},
		)
	}
	pool("a-week", 8*day, 30, growing(70, 5))
	pool("just-a-day", day, 30, growing(70, 10))
	pool("too-young", 23*time.Hour, 30, growing(70, 10))
	pool("cycling", 36*time.Hour, 30, func(daysAgo float64) float64 { return 70 - 2*daysAgo + cycle(daysAgo) })
	pool("flat", 2*day, 30, growing(70, 0))
	pool("shrinking", 2*day, 30, growing(70, -5))
	pool("full", time.Hour, 0, growing(100, 0))
	pool("no-nodes", 2*day, 0, growing(0, 0))
	// Each has 5 nodes of 20 cores, and can add 2. The ceiling of the second leaves room for only 10 more cores.
	for name, ceiling := range map[string]float64{"autoscaled": 150, "mixed-sizes": 110} {
		pool(name, 8*day, 30, growing(70, 5))
		history = append(history,
			past{cores("capacity", name), 0, growing(100, 0)}, past{cores("ceiling", name), 0, growing(ceiling, 0)},
			past{fmt.Sprintf(`capacity_pool_nodes{pool=%q,state="schedulable"}`, name), 0, growing(5, 0)},
			past{fmt.Sprintf(`capacity_pool_addable_nodes{pool=%q}`, name), 0, growing(2, 0)})
	}
	// Its peak was 6 hours ago; a higher one, 30 hours ago, is outside the range.
	history = append(
		history,
		past{
			cores("usage", "flat"),
			2 * day,
			func(daysAgo float64) float64 { return 30 + cycle(daysAgo) + 10*math.Floor(daysAgo) },
		},
	)

	v := open(t, startPrometheus(t, map[string][]string{"": {serveHistory(t, end, history...)}}), "cluster", end, nil)
	v.expectAll(t, "Days until full", numbers{
		"a-week: CPU":      30 / 5,
		"autoscaled: CPU":  (30 + 40) / 5,
		"mixed-sizes: CPU": (30 + 10) / 5,
		"just-a-day: CPU":  30 / 10,
		"cycling: CPU":     30 / 2,
		"flat: CPU":        365,
		"shrinking: CPU":   365,
		"full: CPU":        0,
		"too-young: CPU":   math.NaN(),
	})
	v.expectWords(t, "Days until full", words{"flat: CPU": "over a year", "full: CPU": "full"})
	v.expectNumbers(t, "Peak usage", numbers{"flat: CPU peak": 50, "flat: CPU, of requests": 50.0 / 70})
	v.expectWords(t, "Peak usage", words{"full: CPU peak": "unknown"})
}
