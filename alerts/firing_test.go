package alerts

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func eachFault(t *testing.T, test func(p *prometheus, f fault)) {
	for _, f := range faults(t) {
		t.Run(f.name, func(t *testing.T) {
			t.Parallel()
			test(newPrometheus(t, time.Minute), f)
		})
	}
}

// expectOnTime checks that only this alert has fired, at the very end of its wait, and with its figures.
func (f fault) expectOnTime(p *prometheus, alert string) {
	p.t.Helper()
	p.expectFired(alert)
	if p.fired[alert] != f.after {
		p.t.Errorf("fired after %s, want %s", p.fired[alert], f.after)
	}
	p.expectDescription(alert, f.says)
	p.expectDescription(alert, ". First step: ")
}

// lingers is how long the alert may outlast its cause.
func (f fault) lingers() time.Duration {
	if strings.Contains(f.alert, "Pressure") {
		return 45 * time.Minute
	}
	return 5 * time.Minute
}

func inCluster(name, alert string) string {
	words := append(strings.Fields(alert), "cluster="+name)
	slices.Sort(words[1:])
	return strings.Join(words, " ")
}

func TestFiresAndResolves(t *testing.T) {
	eachFault(t, func(p *prometheus, f fault) {
		p.run(f.after+p.step, target{pod: "a", snapshot: f.over})
		f.expectOnTime(p, f.alert)
		p.run(f.lingers()+p.step, target{pod: "a", snapshot: f.short})
		p.expectFiring()
	})
}

func TestSilentJustShort(t *testing.T) {
	eachFault(t, func(p *prometheus, f fault) {
		p.run(f.after+p.step, target{pod: "a", snapshot: f.short})
		p.expectFired()
	})
}

func TestSilentOnABlip(t *testing.T) {
	eachFault(t, func(p *prometheus, f fault) {
		p.run(3*time.Minute, target{pod: "a", snapshot: f.over})
		p.run(f.after, target{pod: "a", snapshot: f.short})
		p.expectFired()
	})
}

func TestTwoReplicasCountOnce(t *testing.T) {
	eachFault(t, func(p *prometheus, f fault) {
		p.run(f.after+p.step, target{pod: "a", snapshot: f.over}, target{pod: "b", snapshot: f.over})
		f.expectOnTime(p, f.alert)
		p.run(f.after+f.lingers(), target{pod: "a", snapshot: f.short}, target{pod: "b", snapshot: f.short})
		p.expectFiring()
	})
}

func TestRestartKeepsAPendingAlert(t *testing.T) {
	eachFault(t, func(p *prometheus, f fault) {
		p.run(3*time.Minute, target{pod: "a", snapshot: f.over})
		p.run(time.Minute)
		p.run(time.Minute, target{pod: "b"})
		p.run(2*time.Minute, target{pod: "b", snapshot: starting()})
		p.run(f.after+p.step-p.elapsed, target{pod: "b", snapshot: f.over})
		f.expectOnTime(p, f.alert)
	})
}

// The clusters share every name, and one is named so as to break a query that a description pastes it into.
func TestClustersStayApart(t *testing.T) {
	const awkward = `ea"st\`
	eachFault(t, func(p *prometheus, f fault) {
		p.run(f.after+p.step, target{awkward, "a", f.over}, target{"west", "a", f.short}, target{"", "a", f.short})
		f.expectOnTime(p, inCluster(awkward, f.alert))
	})
}
