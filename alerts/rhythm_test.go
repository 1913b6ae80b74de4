package alerts

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/capacity-exporter/capacity-exporter/collector"
)

const memoryPressure = "CapacityNodeMemoryPressure node=n1 pool=unpooled"

// rhythm is so many minutes on and so many off, over and over.
type rhythm struct{ on, off int }

// play alternates two states for 3 hours, and fails if the alert stops once it has fired.
func (p *prometheus) play(r rhythm, on, off *collector.Snapshot, alert string) {
	p.t.Helper()
	for minute := range 180 {
		now := off
		if minute%(r.on+r.off) < r.on {
			now = on
		}
		p.run(time.Minute, target{pod: "a", snapshot: now})
		_, fired := p.fired[alert]
		_, firing := p.firing()[alert]
		if fired && !firing {
			p.t.Fatalf("%s stopped at minute %d", alert, minute)
		}
	}
}

func pressed(t *testing.T, condition corev1.NodeConditionType) *collector.Snapshot {
	return plain().node("n1", light).under(condition).snapshot(t)
}

func TestDangerThatComesAndGoesFiresWithoutFlapping(t *testing.T) {
	calm := without(t)
	for alert, danger := range map[string]*collector.Snapshot{
		memoryPressure: pressed(t, corev1.NodeMemoryPressure),
		"CapacityNodeDiskPressure node=n1 pool=unpooled":       pressed(t, corev1.NodeDiskPressure),
		"CapacityNodePIDPressure node=n1 pool=unpooled":        pressed(t, corev1.NodePIDPressure),
		"CapacityNodeMemoryNearEviction node=n1 pool=unpooled": plain().node("n1", "cpu=1 memory=10900Mi").snapshot(t),
	} {
		rhythms := []rhythm{{6, 7}}
		if alert == memoryPressure {
			rhythms = append(
				rhythms,
				rhythm{1, 1},
				rhythm{1, 12},
				rhythm{3, 15},
				rhythm{5, 20},
				rhythm{6, 30},
				rhythm{20, 40},
			)
		}
		for _, r := range rhythms {
			t.Run(fmt.Sprint(alert, r), func(t *testing.T) {
				t.Parallel()
				p := newPrometheus(t, time.Minute)
				p.play(r, danger, calm, alert)
				p.expectFiring(alert)
				if p.fired[alert] > 45*time.Minute {
					t.Errorf("fired only after %s", p.fired[alert])
				}
				p.run(45*time.Minute, target{pod: "a", snapshot: calm})
				p.expectFiring()
			})
		}
	}
}

func TestSpikesFarApartWakeNobody(t *testing.T) {
	p := newPrometheus(t, time.Minute)
	p.play(rhythm{6, 54}, pressed(t, corev1.NodeMemoryPressure), without(t), memoryPressure)
	p.expectFired()
}

func TestPressureEndsWithTheNodesService(t *testing.T) {
	for name, after := range map[string]cluster{
		"cordoned": plain().node("n1", light).under(corev1.NodeMemoryPressure).cordoned(),
		"deleted":  plain().node("n2", light),
	} {
		t.Run(name, func(t *testing.T) {
			p := newPrometheus(t, time.Minute)
			p.run(20*time.Minute, target{pod: "a", snapshot: pressed(t, corev1.NodeMemoryPressure)})
			p.expectFiring(memoryPressure)
			p.run(5*time.Minute, target{pod: "a", snapshot: after.snapshot(t)})
			p.expectFiring()

			// Mended and put back, it must not page for its past.
			p.run(5*time.Minute, target{pod: "a", snapshot: plain().node("n1", light).cordoned().snapshot(t)})
			p.run(time.Minute, target{pod: "a", snapshot: without(t)})
			p.expectFiring()
		})
	}
}
