package alerts

import (
	"testing"
	"time"
)

const exporterDown = "CapacityExporterDown"

func TestExporterDown(t *testing.T) {
	healthy := without(t)
	for name, test := range map[string]struct {
		before, after []target
		want          []string
	}{
		"never scraped":             {want: []string{exporterDown}},
		"never answered":            {after: []target{{"east", "a", nil}}, want: []string{exporterDown + " cluster=east"}},
		"stops answering":           {[]target{{"", "a", healthy}}, []target{{"", "a", nil}}, []string{exporterDown}},
		"both replicas go":          {[]target{{"", "a", healthy}, {"", "b", healthy}}, nil, []string{exporterDown}},
		"one of two replicas stops": {[]target{{"", "a", healthy}, {"", "b", healthy}}, []target{{"", "a", healthy}, {"", "b", nil}}, nil},
		"is replaced":               {[]target{{"", "a", healthy}}, []target{{"", "b", healthy}}, nil},
		"one of two clusters goes": {
			[]target{{"east", "a", healthy}, {"west", "a", healthy}}, []target{{"west", "a", healthy}}, []string{exporterDown + " cluster=east"},
		},
		"one of two replicas loses its sources": {
			nil, []target{{"", "a", healthy}, {"", "b", without(t, "nodes", "node_metrics")}}, nil,
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPrometheus(t, time.Minute)
			p.run(2*time.Minute, test.before...)
			p.run(7*time.Minute, test.after...)
			p.expectFired()
			p.run(time.Hour, test.after...)
			p.expectFired(test.want...)
			p.expectFiring(test.want...)
		})
	}
}

func TestACrashLoopIsNotMissed(t *testing.T) {
	p := newPrometheus(t, time.Minute)
	for range 3 {
		p.run(time.Minute, target{pod: "a", snapshot: starting()})
		p.run(6*time.Minute, target{pod: "a"})
	}
	p.expectFiring("CapacityExporterStale source=nodes", "CapacityExporterStale source=pods",
		"CapacityExporterStale source=loss_simulation", "CapacityExporterStaleInfo severity=info source=quotas")
}
