package alerts

import (
	"fmt"
	"math"
	"testing"
	"time"
)

const (
	day       = 24 * time.Hour
	fillingUp = "CapacityPoolRequestsFillingUp pool=unpooled resource=cpu"
)

// history gives the share of a node's CPU that is requested, so many days from the start.
type history func(days float64) float64

// follow plays a history hour by hour, through the targets that serve makes of each snapshot.
func (p *prometheus) follow(m machine, h history, until time.Duration, serve func(target) []target) {
	for p.elapsed <= until {
		requests := fmt.Sprintf("cpu=%.0fm", 10000*h(p.elapsed.Hours()/24))
		p.run(p.step, serve(target{pod: "a", snapshot: m.node("n1", light, requesting(requests)).snapshot(p.t)})...)
	}
}

func alone(only target) []target { return []target{only} }

func steady(days float64) float64 { return 0.5 + 0.12*days }

func TestSteadyGrowthFiresOnADayOfHistory(t *testing.T) {
	flat := plain().node("n1", light, requesting("cpu=8")).snapshot(t)
	restarts := 0
	for name, serve := range map[string]func(target) []target{
		"one exporter":    alone,
		"two replicas":    func(a target) []target { return []target{a, {pod: "b", snapshot: a.snapshot}} },
		"another cluster": func(a target) []target { return []target{a, {"west", "a", flat}} },
		"a new pod every hour": func(a target) []target {
			restarts++
			return []target{{pod: fmt.Sprint("a", restarts), snapshot: a.snapshot}}
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPrometheus(t, time.Hour)
			p.follow(plain(), steady, 25*time.Hour, serve)
			p.expectFired()
			p.follow(plain(), steady, 26*time.Hour, serve)
			p.expectFired(fillingUp)
			// 63% is taken after 26 hours, and 37 / 12 is 3.08.
			p.expectDescription(fillingUp, "will fill pool unpooled in 3.1 days")
		})
	}
}

func TestGrowthUnderADailyCycleFiresOnTheThirdDay(t *testing.T) {
	p := newPrometheus(t, time.Hour)
	p.follow(plain(), func(days float64) float64 { return 0.3 + 0.12*days + 0.2*math.Sin(2*math.Pi*days) }, 2*day+6*time.Hour, alone)
	p.expectFiring(fillingUp)
}

func TestWhatIsNoTrendIsSilent(t *testing.T) {
	for name, h := range map[string]history{
		"flat":          func(float64) float64 { return 0.85 },
		"shrinking":     func(days float64) float64 { return 0.85 - 0.2*days },
		"slow growth":   func(days float64) float64 { return 0.5 + 0.05*days },
		"a daily cycle": func(days float64) float64 { return 0.6 + 0.25*math.Sin(2*math.Pi*days) },
		"one big rollout on slow growth": func(days float64) float64 {
			if days < 1.5 {
				return 0.4 + 0.01*days
			}
			return 0.8 + 0.01*days
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPrometheus(t, time.Hour)
			p.follow(plain(), h, 4*day, alone)
			p.expectFired()
		})
	}
}

func TestGrowthOfAManagedPoolIsInfo(t *testing.T) {
	managed := plain()
	managed.labels = "eks.amazonaws.com/nodegroup=web"
	p := newPrometheus(t, time.Hour)
	p.follow(managed, steady, 26*time.Hour, alone)
	p.expectOnlyInfo()
	p.expectDescription("CapacityPoolRequestsFillingUpInfo pool=web resource=cpu severity=info", "in 3.1 days. This is only info")
}

func TestGrowthOfAnAutoscaledPoolIsSilent(t *testing.T) {
	autoscaled := plain()
	autoscaled.labels = karpenter().labels
	p := newPrometheus(t, time.Hour)
	p.follow(autoscaled, steady, 3*day, alone)
	p.expectFired()
}
